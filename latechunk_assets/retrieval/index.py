"""A project's index as applications see it: always the newest generation that can be read."""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from latechunk_assets.arrays import Floats
from latechunk_assets.choices import Mode
from latechunk_assets.config import CONFIG_NAME
from latechunk_assets.documents.document import Document
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.filters import Filter, Paths, Where, narrowed
from latechunk_assets.retrieval.following import Follower
from latechunk_assets.retrieval.hits import Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.snapshot import Snapshot


class Options(TypedDict, total=False):
    """The options of `latechunk search`. `mode` and `rerank` default to the project's settings."""

    k: int
    mode: Mode | None
    rerank: bool | None
    paths: Paths | None
    where: Where | None
    neighbours: int


class Index:
    """The index of the project in a folder, or of a `latechunk.toml`. Threads may share it.

    `paths` and `where` are its scope: no call returns anything from other documents.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        paths: Paths | None = None,
        where: Where | None = None,
    ) -> None:
        self._scope = narrowed((), Filter.of(paths, where))
        self._follower = Follower(config_file_at(path))

    def within(self, *, paths: Paths | None = None, where: Where | None = None) -> Self:
        """This index with a narrower scope. It loads nothing, so each request can have its own."""
        narrower = copy.copy(self)
        narrower._scope = narrowed(self._scope, Filter.of(paths, where))
        return narrower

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
        found = self.snapshot().search(queries, search_options(options))
        for note in found[0].notes if found else ():
            self._follower.warn_once(note)
        return found

    def read_around(self, chunk_id: str, neighbours: int = 2) -> list[StoredChunk]:
        """A chunk and up to `neighbours` on each side of it, in reading order."""
        return self.snapshot().read_around(chunk_id, neighbours)

    def document(self, doc_id: str) -> Document:
        """A document as it was indexed. A hit's `start` and `end` count into its `text`."""
        return self.snapshot().document(doc_id)

    def lineage(self, chunk_or_doc_id: str) -> dict[str, Any]:
        """The file, settings and run that a chunk or a document came from."""
        return self.snapshot().lineage(chunk_or_doc_id)

    def embed_query(self, query: str) -> Floats:
        """The unit-length vector to search this index's vectors with, wherever they are stored."""
        snapshot = self.snapshot()
        return snapshot.vector(snapshot.embed(query))

    @contextmanager
    def kept_warm(self) -> Iterator[Self]:
        """For servers: load models in the background, so that no call waits for a new one."""
        with self._follower.kept_warm():
            yield self

    def snapshot(self) -> Snapshot:
        """The generation that answers just now."""
        return Snapshot(self._follower.current(), self._scope)


def config_file_at(path: str | os.PathLike[str]) -> Path:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on "~docs")
    return file / CONFIG_NAME if file.is_dir() else file


def search_options(options: Options) -> SearchOptions:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(Options.__annotations__)
        raise UsageError(f"A search has no option {unknown[0]}. Choose from {known}.")
    return SearchOptions(**options)
