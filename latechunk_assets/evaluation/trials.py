"""Search for the labelled queries, in the published table or in one made for the trial."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from latechunk_assets.choices import Layout
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.encoding.layouts.head import under_header
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.evaluation.metrics import TOKEN_BUDGETS, Passage
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.pipeline.vector_table import vector_rows
from latechunk_assets.progress import progress
from latechunk_assets.retrieval.chunk_table import ChunkTable
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.ranking import Ranker, Way
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.retrieval.table_search import search_table
from latechunk_assets.store.document_rows import ChunkedDocument
from latechunk_assets.store.keywords import chunk_keywords
from latechunk_assets.store.lance_table import KEYWORDS, scratch_table
from latechunk_assets.store.tables import Row

USUAL_HITS = SearchOptions().k
DEPTH = 100
QUERIES_TIMED = 21

Search = Callable[[Query, Way, int, bool], Iterable[str]]
"""From a query, a way to rank, a number of hits and whether to rerank, to the hits' ids."""


@dataclass(frozen=True, slots=True)
class Searched:
    rankings: dict[str, list[Passage]]
    seconds: float
    """The median, for an embedded query and the usual number of hits."""


class TrialIndex:
    def __init__(
        self, testbed: Testbed, documents: Sequence[ChunkedDocument], search: Search
    ) -> None:
        self._testbed, self._search = testbed, search
        # A query that names another copy is shown that one, which then stands for the rest.
        groups = [(first, *others) for first, others in testbed.copies.items()]
        copies = {doc_id: group for group in groups for doc_id in group}
        self._passages = {
            it.chunk_id: replace(it, copies=copies.get(it.doc_id, ())) for it in passages(documents)
        }
        # Even of the smallest chunks, a ranking must hold all the tokens that coverage counts.
        tokens = median(it.tokens for it in self._passages.values()) if self._passages else 1
        self._depth = max(DEPTH, min(int(2 * max(TOKEN_BUDGETS) / max(tokens, 1)), 1_000))

    @classmethod
    def published(cls, testbed: Testbed) -> "TrialIndex":
        searcher = Searcher(testbed.project, testbed.generation)
        doc_ids = testbed.doc_ids if len(testbed.doc_ids) < testbed.generation.documents else None

        def search(query: Query, way: Way, k: int, rerank: bool) -> Iterator[str]:
            options = SearchOptions(k=k, rerank=rerank, doc_ids=doc_ids)
            asked = query.text if way == "keyword" else query
            return (hit.chunk_id for hit in next(searcher.search([asked], options, way=way)))

        return cls(testbed, testbed.documents, search)

    @classmethod
    def made_of(
        cls,
        testbed: Testbed,
        documents: Sequence[ChunkedDocument],
        layout: Layout,
        *,
        is_baseline: bool = False,
    ) -> "TrialIndex":
        """As `index` would make it. A baseline's keywords are just the text that it embeds."""
        recipe, settings = testbed.generation.recipe, testbed.project.settings
        layouts = testbed.embedder.layouts

        def rows() -> Iterator[Row]:
            for embedded in testbed.embed(testbed.originals(documents), layout):
                plain = _embedded_words(embedded.source, layouts, layout)
                for row in vector_rows(embedded, layouts, recipe):
                    yield row | {KEYWORDS: next(plain)} if is_baseline else row

        dimensions = recipe.embedding.dimensions or recipe.model.profile.dimensions
        table = ChunkTable(scratch_table(rows(), dimensions, recipe.language))
        ranker = Ranker(table, table.select(None), recipe.embedding.dimensions)

        def search(query: Query, way: Way, k: int, rerank: bool) -> Iterator[str]:
            found = search_table(ranker, query, way, k, rerank_by=settings if rerank else None)
            return (row["chunk_id"] for row in found.rows)

        return cls(testbed, documents, search)

    def search(
        self, way: Way, *, rerank: bool = False, queries: Mapping[str, Query] | None = None
    ) -> Searched:
        """The first hits are those that a user gets, though a deeper search has more candidates."""
        queries = self._testbed.queries if queries is None else queries
        rankings = {}
        seconds: list[float] = []
        with progress(f"Searching ({way})", len(queries), "queries") as bar:
            for query_id, query in queries.items():
                ids: list[str] = []
                if way == "hybrid" or rerank or len(seconds) < QUERIES_TIMED:
                    started = time.perf_counter()
                    ids += self._search(query, way, USUAL_HITS, rerank)
                    seconds.append(time.perf_counter() - started)
                ids += self._search(query, way, self._depth, False)
                rankings[query_id] = [self._passages[id_] for id_ in dict.fromkeys(ids)]
                bar.update()
        # The median leaves out the first query, which opens the table and loads the reranker.
        return Searched(rankings, median(seconds))


def _embedded_words(source: ChunkedDocument, layouts: Layouts, layout: Layout) -> Iterator[str]:
    document, chunks = source.document, source.chunks
    heads = layouts.heads(document.title, document.text)
    for chunk in chunks:
        head = heads.above([chunk], is_brief=True, is_alone=len(chunks) == 1)
        text = under_header(chunk.table_header, document.text[chunk.start : chunk.end])
        yield chunk_keywords([head] if layout == "naive+head" else [], text)
