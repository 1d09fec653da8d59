"""The first stage: a shard's files become rows of documents. Unchanged files are not opened."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path, PurePosixPath

from latechunk_assets.documents.limits import CANNOT_OPEN
from latechunk_assets.documents.reading import (
    FileReader,
    UnreadableFile,
    holds_many,
    reader_version,
)
from latechunk_assets.documents.source import Listing, list_source
from latechunk_assets.encoding.models import is_folder
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import file_sha256, fingerprint
from latechunk_assets.pipeline.documents import document_row
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.records import Problem, RawReceipt, now, shard_of
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import Row

KEEP_STALE = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class ShardSource:
    """The files that can hold one shard's documents."""

    shard: str
    shard_count: int
    folder: Path
    stamps: Mapping[str, str]
    unlisted: Mapping[str, str]

    @property
    def inputs(self) -> dict[str, str]:
        return {"source": fingerprint(self.stamps, self.unlisted)}

    def is_read_in(self, receipt: RawReceipt | None) -> bool:
        return receipt is not None and receipt.inputs == self.inputs and not _due(receipt.retry_at)

    def documents(self, reader: FileReader, path: str) -> Iterator[Row]:
        for document in reader.read(self.folder / path, path):
            if shard_of(document.doc_id, self.shard_count) == self.shard:
                yield document_row(document, path)


def list_files(project: Project) -> Listing:
    source, model = project.settings.source, project.settings.model.name
    model_folder = [Path(model)] if is_folder(model) else []
    return list_source(
        source.path,
        include=source.include,
        exclude=source.exclude,
        skip=[project.state.folder, project.config_file, *project.label_files, *model_folder],
        follow_outside_links=source.follow_outside_links,
    )


def shard_sources(project: Project, listing: Listing) -> dict[str, ShardSource]:
    shards, root = project.shards, project.settings.source.path
    stamps: dict[str, dict[str, str]] = {shard: {} for shard in shards}
    for file in listing.files:
        stamp = f"{reader_version(file.path)} {file.stamp}"
        for shard in shards if holds_many(file.path) else [shard_of(file.path, len(shards))]:
            stamps[shard][file.path] = stamp
    folder = root if root.is_dir() else root.parent
    return {
        shard: ShardSource(shard, len(shards), folder, stamps[shard], listing.unlisted)
        for shard in shards
    }


def known_files(state: State, receipt: RawReceipt | None) -> dict[str, Row]:
    rows = tables.read_rows(state, receipt.files_table) if receipt else ()
    return {row["path"]: row for row in rows}


def retry_unopened_files(project: Project) -> None:
    """Make the files that the system could not open due for another try at once."""
    for shard in project.shards:
        raw = project.receipts.raw(shard)
        if raw and any(_may_pass(problem.cause) for problem in raw.problems):
            due = raw.model_copy(update={"retry_at": now()})
            project.receipts.save("raw_documents", shard, due)


def ingest(project: Project, source: ShardSource, run_id: str) -> RawReceipt:
    state, previous = project.state, project.receipts.raw(source.shard)
    if previous and source.is_read_in(previous):
        return previous
    earlier = [previous] if previous else _of_other_shard_counts(project)
    known = {path: row for it in earlier for path, row in known_files(state, it).items()}
    scan = _Scan(source, known, trust_known=previous is not None)
    with FileReader() as reader, tempfile.TemporaryFile() as fresh:
        # A file can fail after some of its rows, so they wait here until its fate is known.
        tables.write_parquet(
            fresh, tables.DOCUMENTS, tables.batched(scan.read(reader), tables.DOCUMENTS)
        )
        if previous and not scan.parsed and scan.kept == known.keys():
            table = previous.table
        else:
            ids = tables.scan_parquet(fresh, ["doc_id"], path=scan.parsed)
            parsed_ids = {doc_id for batch in ids for doc_id in batch["doc_id"].to_pylist()}
            kept = (
                batch
                for it in earlier
                for batch in tables.scan(
                    state, it.table, doc_id=scan.kept_ids(state, it, parsed_ids)
                )
            )
            parsed = tables.scan_parquet(fresh, path=scan.parsed)
            table = tables.save_table(state, tables.DOCUMENTS, chain(kept, parsed))

    documents = list(tables.read_rows(state, table, ["doc_id", "version", "path", "line"]))
    _refuse_duplicates(documents)
    files = [scan.files[path] for path in sorted(scan.files)]
    receipt = RawReceipt(
        table=table,
        rows=len(documents),
        documents=fingerprint(sorted(row["version"] for row in documents)),
        inputs=source.inputs,
        run_id=run_id,
        files_table=tables.save_table(state, tables.FILES, tables.batched(files, tables.FILES)),
        files=fingerprint([(row["path"], row["sha256"]) for row in files]),
        problems=scan.problems({row["path"] for row in documents}),
        retry_at=min(filter(None, map(_next_try, files)), default=None),
    )
    project.receipts.save("raw_documents", source.shard, receipt)
    return receipt


class _Scan:
    """Decides, file by file, between the rows that were read before and a new reading."""

    def __init__(self, source: ShardSource, known: Mapping[str, Row], *, trust_known: bool) -> None:
        self._source, self._known, self._trust_known = source, known, trust_known
        out_of_sight = (path for path in known if is_below(path, source.unlisted))
        self.files: dict[str, Row] = {
            path: known[path] | {"retry_at": None} for path in out_of_sight
        }
        self.kept = set(self.files)
        self.parsed: set[str] = set()

    def read(self, reader: FileReader) -> Iterator[Row]:
        with progress(f"Reading {self._source.shard}", len(self._source.stamps), "files") as bar:
            for path, stamp in self._source.stamps.items():
                try:
                    yield from self._read(reader, path, stamp)
                except (UnreadableFile, OSError) as error:
                    self._fail(path, stamp, str(UnreadableFile.because(error)))
                bar.update()

    def kept_ids(self, state: State, receipt: RawReceipt, parsed_ids: set[str]) -> list[str]:
        """The documents to carry over. Stale text gives way to a readable copy."""
        shard, count = self._source.shard, self._source.shard_count
        return [
            row["doc_id"]
            for row in tables.read_rows(state, receipt.table, ["doc_id", "path"], path=self.kept)
            if shard_of(row["doc_id"], count) == shard
            if not (row["doc_id"] in parsed_ids and self.files[row["path"]]["error"])
        ]

    def problems(self, indexed: set[str]) -> tuple[Problem, ...]:
        failed = {path: row["error"] for path, row in self.files.items() if row["error"]}
        if self._source.unlisted:
            indexed |= {str(folder) for path in indexed for folder in PurePosixPath(path).parents}
        return tuple(
            Problem(path=path, cause=cause, stale=path in indexed)
            for path, cause in sorted((failed | dict(self._source.unlisted)).items())
        )

    def _read(self, reader: FileReader, path: str, stamp: str) -> Iterator[Row]:
        known = self._known.get(path) if self._trust_known else None
        try_again = known and (_due(known["retry_at"]) or _may_pass(known["error"]))
        if known and known["stamp"] == stamp and not try_again:
            self.files[path] = known
            self.kept.add(path)
            return
        sha256 = file_sha256(self._source.folder / path)
        same_reader = known and known["stamp"].split()[0] == stamp.split()[0]
        if known and same_reader and known["sha256"] == sha256 and not known["error"]:
            self.kept.add(path)
        else:
            yield from self._source.documents(reader, path)
            self.parsed.add(path)
        self.files[path] = _file_row(path, stamp, sha256)

    def _fail(self, path: str, stamp: str, cause: str) -> None:
        """Keep the last good text for a while. When that ends, the file has had a second try."""
        known = self._known.get(path)
        retry_at = _aware(known["retry_at"]) if known and known["error"] else now() + KEEP_STALE
        if known and retry_at and not _due(retry_at):
            self.kept.add(path)
        sha256 = known["sha256"] if known and path in self.kept else None
        self.files[path] = _file_row(
            path, stamp, sha256, cause, None if _due(retry_at) else retry_at
        )


def is_below(path: str, folders: Collection[str]) -> bool:
    """Whether a path is one of these, or inside one."""
    return bool(folders) and any(str(it) in folders for it in (path, *PurePosixPath(path).parents))


def _of_other_shard_counts(project: Project) -> list[RawReceipt]:
    """Where a new shard finds the text of files that cannot be read just now."""
    live = project.generations.live()
    if live is None or not project.generations.is_whole(live):
        return []
    return [shard.raw_documents for shard in live.shards.values()]


def _refuse_duplicates(documents: list[Row]) -> None:
    """Equal ids fall into one shard, so no shard needs to see the others."""
    places: dict[str, str] = {}
    for row in documents:
        place = row["path"] + (f" line {row['line']}" if row["line"] else "")
        if row["doc_id"] in places:
            raise LatechunkError(
                f"The id {row['doc_id']!r} is used twice: in {places[row['doc_id']]} "
                f"and in {place}. Give one of them another id."
            )
        places[row["doc_id"]] = place


def _file_row(
    path: str,
    stamp: str,
    sha256: str | None,
    error: str | None = None,
    retry_at: datetime | None = None,
) -> Row:
    return {"path": path, "stamp": stamp, "sha256": sha256, "error": error, "retry_at": retry_at}


def _may_pass(cause: str | None) -> bool:
    return cause is not None and cause.startswith(CANNOT_OPEN)


def _next_try(file: Row) -> datetime | None:
    return _aware(file["retry_at"]) or (now() + KEEP_STALE if _may_pass(file["error"]) else None)


def _aware(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=UTC)


def _due(time: datetime | None) -> bool:
    return time is not None and time.replace(tzinfo=UTC) <= now()
