"""The one retrieval function. Every way into the index goes through `Searcher.search`."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.choices import Mode
from latechunk_assets.documents.listing import is_below
from latechunk_assets.embedder import Embedder
from latechunk_assets.project import Project
from latechunk_assets.retrieval.filters import allowed_documents
from latechunk_assets.retrieval.fusion import fuse, fuse_reranked
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS, Hit, Hits, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions, checked_query
from latechunk_assets.store.lance_table import KEYWORDS, is_among, open_version
from latechunk_assets.store.records import Generation
from latechunk_assets.store.tables import Row

CANDIDATES = 100
RERANKED = 30
# A vector index proposes this many chunks for each one wanted, and true cosines decide.
PROPOSED = 6
_ROW = "_rowid"
QUERIES_AT_ONCE = 256
_COLUMNS = [*CHUNK_COLUMNS, "path", "position", "head"]

Scores = dict[int, float]


class Searcher:
    """One generation, searched with its own model, whatever the settings say by now."""

    def __init__(self, project: Project, generation: Generation | None = None) -> None:
        self._project, self._settings = project, project.settings
        self.generation = generation or project.generations.require_live()
        self._table = open_version(project.state, self.generation.vectors)
        self._stale_paths = {problem.path for problem in self.generation.problems}
        model = self.generation.recipe.model
        self.embedder = Embedder(project.state, model, self._settings.model)

    def search(
        self, queries: Sequence[str], options: SearchOptions, vectors: Floats | None = None
    ) -> Iterator[Hits]:
        """The hits of each query, best first. `vectors` are the queries', if they are known."""
        queries = list(map(checked_query, queries))
        mode = options.mode or self._settings.search.mode
        rerank = self._settings.search.rerank if options.rerank is None else options.rerank
        doc_ids = allowed_documents(self._project.state, self.generation, options)
        if doc_ids == frozenset() or not self.generation.chunks:
            yield from (Hits() for _ in queries)
            return
        where = None if doc_ids is None else is_among("doc_id", doc_ids)
        depth = max(options.k, RERANKED) if rerank else options.k
        for query, vector in zip(queries, self._vectors(queries, mode, vectors), strict=True):
            rows = self._ranked(query, vector, mode, depth, where)
            rows = self._reranked(query, rows) if rerank and rows else rows
            yield Hits(
                (self._hit(it, options.neighbours) for it in rows[: options.k]), weak=not rows
            )

    def _vectors(self, queries: list[str], mode: Mode, known: Floats | None) -> Iterator[Any]:
        dimensions = self.generation.recipe.embedding.dimensions
        if mode == "keyword":
            yield from (None for _ in queries)
        elif known is not None:
            yield from unit_length(known, dimensions)
        else:
            for start in range(0, len(queries), QUERIES_AT_ONCE):
                batch = self.embedder.embed_queries(queries[start : start + QUERIES_AT_ONCE])
                yield from unit_length(batch, dimensions)

    def _ranked(self, query: str, vector: Floats, mode: Mode, depth: int, where: Any) -> list[Row]:
        """Candidates are mere row numbers, and only the best are read in full."""
        if mode == "keyword":
            scores = self._matching(query, depth, where)
        elif mode == "dense":
            scores = self._cosines(vector, self._nearest(vector, PROPOSED * depth, where))
        else:
            scores = self._hybrid(query, vector, max(depth, CANDIDATES), where)
        if not scores:
            return []
        cut = heapq.nlargest(depth, scores.values())[-1]
        best = self._read([number for number, score in scores.items() if score >= cut], _COLUMNS)
        rows = [row | {"score": scores[row[_ROW]]} for row in best.to_pylist()]
        # The id settles ties, so that the order of the rows on disk does not.
        return sorted(rows, key=lambda row: (-row["score"], row["chunk_id"]))[:depth]

    def _hybrid(self, query: str, vector: Floats, depth: int, where: Any) -> Scores:
        with ThreadPoolExecutor(1) as meanwhile:
            nearest = meanwhile.submit(self._nearest, vector, depth, where)
            bm25 = self._matching(query, depth, where)
        if not (cosines := self._cosines(vector, {*bm25, *nearest.result()})):
            return {}
        # A chunk that a full list left out scored at most what its last one did.
        unseen = min(bm25.values()) if len(bm25) == depth else 0
        pairs = [(cosine, bm25.get(number, unseen)) for number, cosine in cosines.items()]
        return dict(zip(cosines, fuse(*np.array(pairs, np.float32).T).tolist(), strict=True))

    def _nearest(self, vector: Floats, count: int, where: Any) -> list[int]:
        query = self._table.search(vector, vector_column_name="vector").distance_type("cosine")
        if where is not None:  # The rows that a filter leaves may lie in any cluster.
            query = query.search_effort(1)
        return list(_run(query.with_row_id(True), ["_distance"], count, where)[_ROW].to_pylist())

    def _cosines(self, vector: Floats, numbers: Collection[int]) -> Scores:
        if not numbers:
            return {}
        found = self._read(numbers, ["vector"])
        vectors = pc.list_flatten(found["vector"]).to_numpy().reshape(len(found), -1)
        # Not a matrix product, in which equal vectors can round differently.
        cosines = (vectors * vector).sum(axis=1)
        return dict(zip(found[_ROW].to_pylist(), cosines.tolist(), strict=True))

    def _matching(self, query: str, count: int, where: Any) -> Scores:
        from lancedb.query import MatchQuery

        # A match query has no syntax, so quotes and operators in it are only text.
        words = MatchQuery(query, KEYWORDS)  # type: ignore[call-arg]
        search = self._table.search(words, query_type="fts").with_row_id(True)
        found = _run(search, ["_score"], count, where)
        return dict(zip(found[_ROW].to_pylist(), found["_score"].to_pylist(), strict=True))

    def _read(self, numbers: Collection[int], columns: list[str]) -> pa.Table:
        return self._table.take_row_ids(list(numbers)).select(columns).with_row_id().to_arrow()

    def _reranked(self, query: str, rows: list[Row]) -> list[Row]:
        from latechunk_assets.retrieval.reranker import load_reranker  # Seconds, for torch.

        reranker = load_reranker(self._settings.search.reranker, self._settings.model.precision)
        # Without the head, a reranker would undo what the context found.
        passages = [f"{row['head']}\n\n{row['text']}" for row in rows[:RERANKED]]
        first_scores = np.array([row["score"] for row in rows], dtype=np.float32)
        scores = fuse_reranked(first_scores, reranker.scores(query, passages))
        rescored = [row | {"score": float(score)} for row, score in zip(rows, scores, strict=True)]
        return sorted(rescored, key=lambda row: -row["score"])

    def _hit(self, row: Row, neighbours: int) -> Hit:
        stale = is_below(row["path"], self._stale_paths)
        hit = Hit(**{name: row[name] for name in CHUNK_COLUMNS}, score=row["score"], stale=stale)
        if not neighbours:
            return hit
        positions = range(row["position"] - neighbours, row["position"] + neighbours + 1)
        where = is_among("doc_id", [hit.doc_id]) & is_among("position", positions)
        found = _run(self._table.search(), CHUNK_COLUMNS, len(positions), where).sort_by("start")
        chunks = [StoredChunk(**each) for each in found.to_pylist()]
        return replace(
            hit,
            before=tuple(chunk for chunk in chunks if chunk.start < hit.start),
            after=tuple(chunk for chunk in chunks if chunk.start > hit.start),
        )


def _run(query: Any, columns: list[str], limit: int, where: Any) -> pa.Table:
    query = query.select(columns).limit(limit)
    return (query if where is None else query.where(where)).to_arrow()
