"""Which of a shard's files to read again, and what becomes of those that fail."""

from collections.abc import Generator, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from latechunk_assets.documents.limits import CANNOT_OPEN
from latechunk_assets.documents.listing import is_below
from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.pipeline.raw_documents.readings import Readings
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.progress import progress
from latechunk_assets.store import tables
from latechunk_assets.store.records import Problem, is_due, now, shard_of
from latechunk_assets.store.tables import Row

# How long a file that has become invalid keeps its text. It may only be half saved.
KEEP_STALE = timedelta(hours=1)
BETWEEN_TRIES = timedelta(minutes=15)


class Scan:
    """Decides, file by file, between the rows that were read before and a new reading."""

    def __init__(self, source: ShardSource, known: Mapping[str, Row], *, trust_known: bool) -> None:
        self._source, self._known, self._trust_known = source, known, trust_known
        out_of_sight = (path for path in known if is_below(path, source.unlisted))
        self.files: dict[str, Row] = {
            path: known[path] | {"retry_at": None} for path in out_of_sight
        }
        self.kept = set(self.files)
        """The files whose earlier rows stand."""

    def read(self, readings: Readings) -> Iterator[Row]:
        """The rows of the files that have to be parsed."""
        source = self._source
        bar = progress(f"Reading {source.shard}", len(source.stamps), "files")
        with FileReader() as reader, bar:
            for path, stamp in source.stamps.items():
                try:
                    found = yield from self._read(readings, reader, path, stamp)
                except UnreadableFile as error:
                    found = self._fail(path, str(error))
                listed = {"path": path, "stamp": stamp, "description": source.description_key(path)}
                self.files[path] = dict.fromkeys(tables.FILES.names) | found | listed
                bar.update()

    @property
    def newly_described(self) -> set[str]:
        """The kept files whose date, or whose metadata from the user, has changed."""
        files, known = self.files, self._known
        return {it for it in self.kept if files[it]["description"] != known[it]["description"]}

    def is_stale(self, path: str) -> bool:
        return bool(self.files[path]["error"]) or path not in self._source.stamps

    def problems(self, indexed: set[str]) -> list[Problem]:
        source = self._source
        failed = {path: row["error"] for path, row in self.files.items() if row["error"]}
        if source.unlisted:
            indexed |= {str(folder) for path in indexed for folder in PurePosixPath(path).parents}
        whole = [
            Problem(path=path, cause=cause, stale=path in indexed)
            for path, cause in sorted((failed | dict(source.unlisted)).items())
        ]
        return whole + [
            Problem(path=path, cause=cause, partial=True)
            for path, row in sorted(self.files.items())
            if row["omissions"] and shard_of(path, source.shard_count) == source.shard
            for cause in row["omissions"]
        ]

    def _read(
        self, readings: Readings, reader: FileReader, path: str, stamp: str
    ) -> Generator[Row, None, Row]:
        """Yields the file's new rows, and returns what to record of it."""
        known = self._known.get(path) if self._trust_known else None
        if known and known["stamp"] == stamp and not _needs_another_try(known):
            self.kept.add(path)
            return known
        is_comparable = known and not known["error"] and _reader(known["stamp"]) == _reader(stamp)
        known_sha256 = known["sha256"] if known and is_comparable else None
        reading = readings.read(reader, self._source, path, known_sha256)
        if reading.documents_in is None:
            self.kept.add(path)
            return self._known[path]
        for document in reading.documents_in(self._source.shard):
            yield self._source.row(document, path)
        return {"sha256": reading.sha256, "omissions": reading.omissions}

    def _fail(self, path: str, cause: str) -> Row:
        """A fault of the system keeps the last good text. One of the file keeps it for a while."""
        known = self._known.get(path)
        retry_at = None
        if not may_pass(cause):
            was_invalid = known and known["error"] and not may_pass(known["error"])
            retry_at = known["retry_at"] if known and was_invalid else now() + KEEP_STALE
            retry_at = None if is_due(retry_at) else retry_at
        if known and (may_pass(cause) or retry_at):
            self.kept.add(path)
            return {"error": cause, "retry_at": retry_at, "sha256": known["sha256"]}
        return {"error": cause, "retry_at": retry_at}


def may_pass(cause: str | None) -> bool:
    return cause is not None and cause.startswith(CANNOT_OPEN)


def next_try(file: Row) -> datetime | None:
    if _was_unsteady(file):
        return now()
    return now() + BETWEEN_TRIES if may_pass(file["error"]) else file["retry_at"]


def _needs_another_try(file: Row) -> bool:
    return is_due(file["retry_at"]) or may_pass(file["error"]) or _was_unsteady(file)


def _was_unsteady(file: Row) -> bool:
    return file["sha256"] is None and file["error"] is None


def _reader(stamp: str) -> str:
    return stamp.partition(" ")[0]
