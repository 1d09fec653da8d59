"""Which of a shard's files to read again, and what becomes of those that fail."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from latechunk_assets.documents.limits import CANNOT_OPEN
from latechunk_assets.documents.listing import is_below
from latechunk_assets.documents.reading import (
    FileReader,
    UnreadableFile,
)
from latechunk_assets.fingerprint import file_sha256
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.progress import progress
from latechunk_assets.store import tables
from latechunk_assets.store.records import Problem, RawReceipt, is_due, now, shard_of
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import Row

KEEP_STALE = timedelta(hours=1)


class Scan:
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
        try_again = known and (is_due(known["retry_at"]) or may_pass(known["error"]))
        if known and known["stamp"] == stamp and not try_again:
            self.files[path] = known
            self.kept.add(path)
            return
        same_reader = known and known["stamp"].split()[0] == stamp.split()[0]
        with self._source.on_disk(path) as file:
            sha256 = file_sha256(file)
            if known and same_reader and known["sha256"] == sha256 and not known["error"]:
                self.kept.add(path)
            else:
                yield from self._source.documents(reader, path, file)
                self.parsed.add(path)
        self.files[path] = _file_row(path, stamp, sha256)

    def _fail(self, path: str, stamp: str, cause: str) -> None:
        """Keep the last good text for a while. When that ends, the file has had a second try."""
        known = self._known.get(path)
        retry_at = known["retry_at"] if known and known["error"] else now() + KEEP_STALE
        if known and retry_at and not is_due(retry_at):
            self.kept.add(path)
        sha256 = known["sha256"] if known and path in self.kept else None
        self.files[path] = _file_row(
            path, stamp, sha256, cause, None if is_due(retry_at) else retry_at
        )


def may_pass(cause: str | None) -> bool:
    return cause is not None and cause.startswith(CANNOT_OPEN)


def next_try(file: Row) -> datetime | None:
    return file["retry_at"] or (now() + KEEP_STALE if may_pass(file["error"]) else None)


def _file_row(
    path: str,
    stamp: str,
    sha256: str | None,
    error: str | None = None,
    retry_at: datetime | None = None,
) -> Row:
    return {"path": path, "stamp": stamp, "sha256": sha256, "error": error, "retry_at": retry_at}
