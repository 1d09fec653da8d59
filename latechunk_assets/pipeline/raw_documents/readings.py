"""Reads files, so that the text and the hash on record are of the same bytes."""

import pickle
import shutil
import tempfile
import weakref
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.reading import FileReader, UnreadableFile, holds_many
from latechunk_assets.fingerprint import file_sha256
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.store.records import shard_of
from latechunk_assets.store.state import OCR_FOLDER, State
from latechunk_assets.store.tables import BATCH_BYTES

TRIES = 3
UNSTEADY = "it kept changing while it was read, and will be read again"

DocumentsIn = Callable[[str], Iterable[Document]]


@dataclass(frozen=True, slots=True)
class Reading:
    sha256: str | None
    """None if the file would not hold still."""
    documents_in: DocumentsIn | None = None
    """Those of a shard. None if the bytes were known, and so were not parsed."""
    omissions: Sequence[str] = ()


class Readings:
    """One run's. A file with rows in every shard is parsed once, and waits here for the others."""

    def __init__(self, state: State) -> None:
        self._ocr_folder = state.local_folder / OCR_FOLDER
        self._shared: dict[str, Reading | UnreadableFile] = {}
        # A file without a name leaves no text behind if the process is killed.
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def read(
        self, reader: FileReader, source: ShardSource, path: str, known_sha256: str | None = None
    ) -> Reading:
        """Raises `UnreadableFile`."""
        found = self._shared.get(path)
        is_enough = isinstance(found, Reading) and (
            found.documents_in or found.sha256 == known_sha256
        )
        if not (found and (is_enough or isinstance(found, UnreadableFile))):
            try:
                found = self._read_steadily(reader, source, path, known_sha256)
            except (UnreadableFile, OSError) as error:
                found = UnreadableFile.because(error)
        if holds_many(path):
            self._shared[path] = found
        if isinstance(found, UnreadableFile):
            raise found
        return found

    def _read_steadily(
        self, reader: FileReader, source: ShardSource, path: str, known_sha256: str | None
    ) -> Reading:
        outcome: Reading | UnreadableFile
        with source.on_disk(path) as file:
            for _ in range(TRIES):
                times, sha256 = _times(file), file_sha256(file)
                if sha256 == known_sha256:
                    return Reading(sha256)
                try:
                    outcome = self._parse(reader, file, path, sha256, source.shard_count)
                except UnreadableFile as error:
                    outcome = error
                # The times show a file that was put back, and the hash one on a coarse clock.
                if (file_sha256(file), _times(file)) == (sha256, times):
                    break
                shutil.rmtree(self._ocr_folder / sha256, ignore_errors=True)
                if isinstance(outcome, Reading):
                    outcome = replace(outcome, sha256=None, omissions=[UNSTEADY])
        if isinstance(outcome, UnreadableFile):
            raise outcome
        return outcome

    def _parse(
        self, reader: FileReader, file: Path, path: str, sha256: str, shard_count: int
    ) -> Reading:
        omissions: list[str] = []
        documents = reader.read(file, path, omissions.append, self._ocr_folder / sha256)
        if holds_many(path):
            return Reading(sha256, self._deal_out(documents, shard_count), omissions)
        whole = list(documents)
        return Reading(sha256, lambda shard: whole, omissions)

    def _deal_out(self, documents: Iterable[Document], shard_count: int) -> DocumentsIn:
        spool = self._spool
        places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for batch in _by_shard(documents, shard_count):
            for shard, own in batch.items():
                packed = zlib.compress(pickle.dumps(own), level=1)
                places[shard].append((spool.seek(0, 2), spool.write(packed)))

        def documents_in(shard: str) -> Iterator[Document]:
            for start, size in places[shard]:
                spool.seek(start)
                yield from pickle.loads(zlib.decompress(spool.read(size)))

        return documents_in


def _by_shard(documents: Iterable[Document], count: int) -> Iterator[dict[str, list[Document]]]:
    batch, size = defaultdict(list), 0
    for document in documents:
        batch[shard_of(document.doc_id, count)].append(document)
        size += 500 + len(document.text)
        if size >= BATCH_BYTES:
            yield batch
            batch, size = defaultdict(list), 0
    yield batch


def _times(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_ctime_ns
