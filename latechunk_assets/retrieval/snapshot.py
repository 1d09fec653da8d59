"""One generation, as far as a scope shows it. Every interface reads the index through this."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.directory import Description
from latechunk_assets.retrieval.filters import Scope
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS, Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions, check_neighbours, checked_query
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store.document_rows import chunked_documents, document_from
from latechunk_assets.store.records import Generation, Problem, Shard, shard_of
from latechunk_assets.store.tables import Row, read_rows

# Threads that arrive together would each load the model.
_LOADING = threading.Lock()


class OpenGeneration:
    """What is costly to load. Any number of threads and scopes share it."""

    def __init__(self, project: Project, generation: Generation) -> None:
        self.project, self.generation = project, generation
        self.searcher = Searcher(project, generation)
        self.is_warm = False

    def warm_up(self) -> None:
        """Load all that a search needs. During the first index, that is no model."""
        if self.is_warm or self.generation.vectors.keywords_only:
            return
        with _LOADING:
            if not self.is_warm:
                queries = self.searcher.embedder.queries(["warm up"])
                list(self.searcher.search(queries, SearchOptions(k=1, mode="hybrid")))
                self.is_warm = True


class Snapshot:
    """What lies outside the scope is refused in the same words as what does not exist."""

    def __init__(self, opened: OpenGeneration, scope: Scope = ()) -> None:
        self.project, self.generation, self.scope = opened.project, opened.generation, scope
        self.warm_up = opened.warm_up
        self._searcher, self._directory = opened.searcher, opened.searcher.directory

    def search(self, queries: Sequence[str | Query], options: SearchOptions) -> list[Hits]:
        queries = [checked_query(it) if isinstance(it, str) else it for it in queries]
        if (options.mode or self.project.settings.search.mode) != "keyword":
            self.warm_up()
        return list(self.search_lazily(queries, options))

    def search_lazily(
        self, queries: Sequence[str | Query], options: SearchOptions
    ) -> Iterator[Hits]:
        """For one thread, since the model is loaded without a lock."""
        notes = self.notes(options)
        for hits in self._searcher.search(queries, self._bound(options)):
            yield Hits(hits, weak=hits.weak, notes=(*hits.notes, *notes))

    def notes(self, options: SearchOptions) -> tuple[str, ...]:
        """Which of a request's filters match nothing."""
        return self._directory.notes(self._bound(options))

    def embed(self, text: str) -> Query:
        text = checked_query(text)
        self._require_finished("vectors")
        self.warm_up()
        return self._searcher.embedder.queries([text])[0]

    def vector(self, query: Query) -> Floats:
        return unit_length(query.vector, self.generation.recipe.embedding.dimensions)

    def document(self, doc_id: str) -> Document:
        table = self._shard_of(doc_id).raw_documents.table
        for row in read_rows(self.project.state, table, doc_id=[doc_id]):
            if self._shows(doc_id):
                metadata = json.loads(row["metadata"])
                return replace(document_from(row), metadata=metadata, line=row["line"])
        raise _no_document(doc_id)

    def describe(self, doc_id: str) -> Description:
        if not self._directory.holds(self.scope, doc_id):
            raise _no_document(doc_id)
        return self._directory.describe(doc_id)

    def file_sha256(self, doc_id: str) -> str | None:
        """Of the file that a document was read from, as it was then."""
        path, table = self.describe(doc_id).path, self._shard_of(doc_id).raw_documents.files_table
        rows = read_rows(self.project.state, table, ["sha256"], path=[path])
        return next((row["sha256"] for row in rows), None)

    def chunk(self, chunk_id: str) -> tuple[Document, StoredChunk]:
        row = self._chunk_row(chunk_id)
        document = self.document(row["doc_id"])
        return document, stored_chunk(document, row)

    def read_around(self, chunk_id: str, neighbours: int) -> list[StoredChunk]:
        check_neighbours(neighbours)
        row = self._chunk_row(chunk_id)
        shard, position = self._shard_of(row["doc_id"]), row["position"]
        [source] = chunked_documents(
            self.project.state, shard.raw_documents, shard.token_spans, [row["doc_id"]]
        )
        near = source.chunk_rows[max(position - neighbours, 0) : position + neighbours + 1]
        return [stored_chunk(source.document, each) for each in near]

    def lineage(self, name: str) -> Row:
        from latechunk_assets.store.lineage import lineage  # Searches have no need of DuckDB.

        self._require_finished("lineage")
        with suppress(UsageError):
            found = lineage(self.project.state, self.generation, name)
            if self._shows(found["document"]["doc_id"]):
                return found
        raise UsageError(f"No document or chunk has the id {name!r}. A hit has both ids.")

    def doc_ids(self, options: SearchOptions) -> list[str]:
        """The documents that a search with these options would look through."""
        return self._directory.column("doc_id", self._bound(options).filters)

    def paths(self) -> list[str]:
        """The file of each document."""
        return self._directory.column("path", self.scope)

    def values(self) -> dict[str, dict[str, int]]:
        """How many documents have each value of metadata, by key."""
        return self._directory.values(self.scope)

    def size(self) -> tuple[int, int]:
        """The numbers of documents and of chunks."""
        if self.scope:
            return self._directory.size(self.scope)
        return self.generation.documents, self.generation.chunks

    def shows_all_of(self, path: str) -> bool:
        """Whether the scope covers a file, with every document that was read from it."""
        return not self.scope or bool(self._directory.covered(self.scope, [path]))

    def problems(self) -> list[Problem]:
        problems = self.generation.problems
        if not self.scope:
            return problems
        covered = self._directory.covered(self.scope, [problem.path for problem in problems])
        return [problem for problem in problems if problem.path in covered]

    def _require_finished(self, needed: str) -> None:
        if self.generation.vectors.keywords_only:
            raise LatechunkError(f"The first index is not finished, so it has no {needed} yet.")

    def _bound(self, options: SearchOptions) -> SearchOptions:
        return replace(options, scope=(*self.scope, *options.scope)) if self.scope else options

    def _shows(self, doc_id: str) -> bool:
        return not self.scope or self._directory.holds(self.scope, doc_id)

    def _shard_of(self, doc_id: str) -> Shard:
        return self.generation.shards[shard_of(doc_id, len(self.generation.shards))]

    def _chunk_row(self, chunk_id: str) -> Row:
        for shard in self.generation.shards.values():
            for row in read_rows(self.project.state, shard.token_spans.table, chunk_id=[chunk_id]):
                if self._shows(row["doc_id"]):
                    return row
        raise UsageError(
            f"No chunk has the id {chunk_id!r}. Its text may have changed: search again."
        )


def _no_document(doc_id: str) -> UsageError:
    return UsageError(f"No document has the id {doc_id!r}. Take a hit's doc_id.")


def stored_chunk(document: Document, row: Row) -> StoredChunk:
    fields: Row = row | {"text": document.text[row["start"] : row["end"]]}
    return StoredChunk(**{name: fields[name] for name in CHUNK_COLUMNS})
