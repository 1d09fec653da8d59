"""The one retrieval function. Every way into the index goes through `Searcher.search`."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from latechunk_assets.documents.listing import is_below
from latechunk_assets.embedder import Embedder
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.errors import LatechunkError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.chunk_table import ChunkTable
from latechunk_assets.retrieval.copies import Copies, groups_of_copies
from latechunk_assets.retrieval.directory import Directory
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS, Hit, Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions, checked_query
from latechunk_assets.retrieval.ranking import Ranker, Way
from latechunk_assets.retrieval.table_search import search_table
from latechunk_assets.store.lance_table import open_version
from latechunk_assets.store.records import Generation
from latechunk_assets.store.tables import Row

QUERIES_AT_ONCE = 256
FILTERS_KEPT = 16

Others = dict[str, tuple[str, ...]]
"""The copies that each of some documents stands for."""


class Searcher:
    """One generation, searched with its own model, whatever the settings say by now."""

    def __init__(self, project: Project, generation: Generation | None = None) -> None:
        self._project, self._settings = project, project.settings
        self.generation = generation or project.generations.require_searchable()
        self._stored = open_version(project.state, self.generation.vectors)
        self._stale_paths = self.generation.stale_paths
        self.embedder = Embedder(project.state, self.generation.recipe.model, self._settings.model)
        self.directory = Directory(project.state, self.generation)
        self._opening = threading.Lock()
        self._copies = lru_cache(FILTERS_KEPT)(self._copies_among)
        self._view = lru_cache(FILTERS_KEPT)(self._view_of)

    def search(
        self,
        queries: Sequence[str | Query],
        options: SearchOptions,
        way: Way | None = None,
    ) -> Iterator[Hits]:
        """The hits of each query, best first. Evaluations give a `way` in place of the mode."""
        queries = [checked_query(it) if isinstance(it, str) else it for it in queries]
        way = way or options.mode or self._settings.search.mode
        rerank = self._settings.search.rerank if options.rerank is None else options.rerank
        notes = self._project.generations.notes(self.generation)
        if self.generation.vectors.keywords_only:
            if options.mode == "dense":
                raise LatechunkError(f"{notes[0]} A dense search has to wait.")
            way, rerank = "keyword", False
        allowed = self.directory.allowed(options)
        if allowed == frozenset() or not self.generation.chunks:
            yield from (Hits(notes=notes) for _ in queries)
            return
        rerank_by = self._settings if rerank else None
        for query in queries if way == "keyword" else self._embedded(queries):
            with self._opening:
                text = query if isinstance(query, str) else query.text
                ranker, copies = self._view(allowed, self._copies(allowed).telling_words(text))
            found = search_table(ranker, query, way, options.k, rerank_by=rerank_by)
            hits = (self._hit(row, copies, options.neighbours) for row in found.rows)
            yield Hits(hits, weak=found.weak, notes=notes)

    @cached_property
    def _table(self) -> ChunkTable:
        return ChunkTable(self._stored)

    @cached_property
    def _groups_of_copies(self) -> list[list[str]]:
        return groups_of_copies(self._project.state, self.generation)

    def _copies_among(self, allowed: frozenset[str] | None) -> Copies:
        return Copies(self._groups_of_copies, allowed)

    def _view_of(
        self, allowed: frozenset[str] | None, words: frozenset[str]
    ) -> tuple[Ranker, Others]:
        """The index as a filter leaves it, with each group of copies as one document."""
        copies = self._copies(allowed).standing_for(words)
        selection = self._table.select(allowed, {it for own in copies.values() for it in own})
        return Ranker(self._table, selection, self.generation.recipe.embedding.dimensions), copies

    def _embedded(self, queries: Sequence[str | Query]) -> Iterator[Query]:
        for start in range(0, len(queries), QUERIES_AT_ONCE):
            batch = queries[start : start + QUERIES_AT_ONCE]
            texts = [it for it in batch if isinstance(it, str)]
            embedded = iter(self.embedder.queries(texts) if texts else ())
            yield from (next(embedded) if isinstance(it, str) else it for it in batch)

    def _hit(self, row: Row, copies: Others, neighbours: int) -> Hit:
        number, described = row["number"], self.directory.describe(row["doc_id"])
        document = self._table.document_around(number)
        before = range(max(number - neighbours, document.start), number)
        after = range(number + 1, min(number + 1 + neighbours, document.stop))
        return Hit(
            **{name: row[name] for name in CHUNK_COLUMNS if name in row},
            **described._asdict(),
            score=row["score"],
            stale=is_below(described.path, self._stale_paths),
            copies=copies.get(row["doc_id"], ()),
            before=self._chunks(before),
            after=self._chunks(after),
        )

    def _chunks(self, numbers: range) -> tuple[StoredChunk, ...]:
        rows = self._table.read(numbers, CHUNK_COLUMNS).to_pylist() if numbers else ()
        return tuple(StoredChunk(**row) for row in rows)
