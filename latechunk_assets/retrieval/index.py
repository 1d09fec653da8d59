"""A project's index as applications see it: always the newest generation that can be read."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

from latechunk_assets.arrays import Floats
from latechunk_assets.choices import Mode
from latechunk_assets.config import CONFIG_NAME, load_settings
from latechunk_assets.documents.document import Document
from latechunk_assets.errors import UsageError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.filters import Paths, Where
from latechunk_assets.retrieval.hits import Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.snapshot import Snapshot
from latechunk_assets.terminal import printable

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_RETRIES = 5

log = logging.getLogger("latechunk")


class Options(TypedDict, total=False):
    """The options of `latechunk search`. `mode` and `rerank` default to the project's settings."""

    k: int
    mode: Mode | None
    rerank: bool | None
    paths: Paths | None
    where: Where | None
    neighbours: int


class Index:
    """The index of the project in a folder, or of a `latechunk.toml`. Threads may share it."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        project = Project.open(config_file_at(path))
        self._snapshot = Snapshot(project, project.generations.require_live())
        self._moving = threading.Lock()
        self._is_kept_warm = False
        self._retry_at = 0.0
        self._warnings: set[str] = set()

    @property
    def generation(self) -> int:
        return self.snapshot().generation.number

    def search(self, query: str, **options: Unpack[Options]) -> Hits:
        """The chunks that answer a query, best first."""
        return self.search_many([query], **options)[0]

    def search_many(self, queries: Sequence[str], **options: Unpack[Options]) -> list[Hits]:
        """The hits of each query, all from one generation. Faster than one query at a time."""
        if isinstance(queries, str):
            raise UsageError("search_many takes a list of queries. For one, call search.")
        return self.snapshot().search(queries, search_options(options))

    def read_around(self, chunk_id: str, neighbours: int = 2) -> list[StoredChunk]:
        """A chunk and up to `neighbours` on each side of it, in reading order."""
        return self.snapshot().read_around(chunk_id, neighbours)

    def document(self, doc_id: str) -> Document:
        """A document as it was indexed. A hit's `start` and `end` count into its `text`."""
        return self.snapshot().document(doc_id)

    def lineage(self, chunk_or_doc_id: str) -> dict[str, Any]:
        """The file, settings and run that a chunk or a document came from."""
        from latechunk_assets.store.lineage import lineage  # Searches have no need of DuckDB.

        snapshot = self.snapshot()
        return lineage(snapshot.project.state, snapshot.generation, chunk_or_doc_id)

    def embed_query(self, query: str) -> Floats:
        """The unit-length vector to search this index's vectors with, wherever they are stored."""
        return self.snapshot().embed_query(query)

    @contextmanager
    def kept_warm(self) -> Iterator["Index"]:
        """For servers: load models in the background, so that no call waits for a new one."""
        stopped = threading.Event()
        follower = threading.Thread(target=self._follow, args=[stopped], daemon=True)
        self._is_kept_warm = True
        follower.start()
        try:
            yield self
        finally:
            stopped.set()
            follower.join()
            self._is_kept_warm = False

    def snapshot(self) -> Snapshot:
        """The generation that answers just now."""
        if not self._is_kept_warm:
            self._catch_up()
        return self._snapshot

    def _follow(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            self._catch_up()
            stopped.wait(SECONDS_BETWEEN_LOOKS)

    def _catch_up(self) -> None:
        """One thread opens what is new. The others meanwhile use what is open."""
        if time.monotonic() < self._retry_at or not self._moving.acquire(blocking=False):
            return
        try:
            newest = self._newest()
            if self._is_kept_warm or self._snapshot.is_warm:
                newest.warm_up()
            self._snapshot = newest
        except Exception as error:  # Whatever is wrong with the new one, the old one still works.
            self._retry_at = time.monotonic() + SECONDS_BETWEEN_RETRIES
            self._warn_once(f"Staying on generation {self._snapshot.generation.number}: {error}")
        finally:
            self._moving.release()

    def _newest(self) -> Snapshot:
        current, project = self._snapshot, self._snapshot.project
        try:
            if load_settings(project.config_file) != project.settings:
                project = Project.open(project.config_file)
        except UsageError as error:
            self._warn_once(f"Keeping the last good settings: {error}")
        live = project.generations.require_live()
        is_same = project is current.project and live == current.generation
        return current if is_same else Snapshot(project, live)

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning(printable(message))


def config_file_at(path: str | os.PathLike[str]) -> Path:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on "~docs")
    return file / CONFIG_NAME if file.is_dir() else file


def search_options(options: Options) -> SearchOptions:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(Options.__annotations__)
        raise UsageError(f"A search has no option {unknown[0]}. Choose from {known}.")
    return SearchOptions(**options)
