"""One generation, open for reading by any number of threads."""

import json
import threading
from collections.abc import Sequence
from dataclasses import replace

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.documents.document import Document
from latechunk_assets.errors import UsageError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS, Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions, check_neighbours, checked_query
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store.document_rows import chunked_documents, document_from
from latechunk_assets.store.records import Generation, Shard, shard_of
from latechunk_assets.store.tables import Row, read_rows

_ANY_QUERY = ["warm up"]
# Threads that arrive together would each load the model.
_LOADING = threading.Lock()


class Snapshot:
    def __init__(self, project: Project, generation: Generation) -> None:
        self.project, self.generation = project, generation
        self.is_warm = False
        self._searcher = Searcher(project, generation)

    def warm_up(self) -> None:
        """Load all that a search needs."""
        if self.is_warm:
            return
        with _LOADING:
            if not self.is_warm:
                vectors = self._searcher.embedder.embed_queries(_ANY_QUERY)
                list(self._searcher.search(_ANY_QUERY, SearchOptions(k=1, mode="hybrid"), vectors))
                self.is_warm = True

    def search(
        self, queries: Sequence[str], options: SearchOptions, vectors: Floats | None = None
    ) -> list[Hits]:
        queries = list(map(checked_query, queries))
        if (options.mode or self.project.settings.search.mode) != "keyword":
            self.warm_up()
        return list(self._searcher.search(queries, options, vectors))

    def embed_query(self, query: str) -> Floats:
        query = checked_query(query)
        self.warm_up()
        vector = self._searcher.embedder.embed_queries([query])[0]
        return unit_length(vector, self.generation.recipe.embedding.dimensions)

    def document(self, doc_id: str) -> Document:
        table = self._shard_of(doc_id).raw_documents.table
        for row in read_rows(self.project.state, table, doc_id=[doc_id]):
            metadata = json.loads(row["metadata"])
            return replace(document_from(row), metadata=metadata, line=row["line"])
        raise UsageError(f"No document has the id {doc_id!r}. Take a hit's doc_id.")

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

    def _shard_of(self, doc_id: str) -> Shard:
        return self.generation.shards[shard_of(doc_id, len(self.generation.shards))]

    def _chunk_row(self, chunk_id: str) -> Row:
        for shard in self.generation.shards.values():
            for row in read_rows(self.project.state, shard.token_spans.table, chunk_id=[chunk_id]):
                return row
        raise UsageError(
            f"No chunk has the id {chunk_id!r}. Its text may have changed: search again."
        )


def stored_chunk(document: Document, row: Row) -> StoredChunk:
    fields: Row = row | {"text": document.text[row["start"] : row["end"]]}
    return StoredChunk(**{name: fields[name] for name in CHUNK_COLUMNS})
