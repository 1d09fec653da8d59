"""The ways to rank a table's chunks for a query."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from latechunk_assets.arrays import unit_length
from latechunk_assets.choices import Mode
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.retrieval.chunk_table import ChunkTable, Scores, Selection, cosines
from latechunk_assets.retrieval.context_scoring import ContextScorer
from latechunk_assets.retrieval.fusion import fuse
from latechunk_assets.retrieval.word_matches import WordMatches
from latechunk_assets.store.keywords import Terms
from latechunk_assets.store.lance_table import KEYWORDS

Way = Literal[Mode, "fused"]
"""`fused` is a hybrid search without token codes: a baseline, and all that format 1 allows."""

# From each of dense search, keyword search and the best documents.
CANDIDATES = 40
FUSED_CANDIDATES = 100
BEST_DOCUMENTS = 3
# A vector index proposes this many chunks for each one wanted, and true cosines decide.
PROPOSED = 6
# A reply is weak if no hit scores this much in context. Where no codes are read, it is weak if
# no hit has this share of the query's words.
WEAK_SCORE, WEAK_COVERAGE = 0.54, 0.35


@dataclass(frozen=True, slots=True)
class Ranking:
    scores: Scores
    """Of all candidates, in no order."""
    weak: bool


@dataclass(frozen=True, slots=True)
class Ranker:
    table: ChunkTable
    selection: Selection
    dimensions: int | None

    def rank(self, query: Query | str, way: Way, depth: int) -> Ranking:
        """Only a keyword search can do with a query that is not embedded."""
        text = query if isinstance(query, str) else query.text
        if isinstance(query, str) or way == "keyword":
            scores = self.table.matching(text, max(depth, CANDIDATES), self.selection)
            return Ranking(scores, self._lacks_words(text, scores))
        query = replace(query, vector=unit_length(query.vector, self.dimensions))
        has_codes = "codes" in self.table.columns
        if way == "hybrid" and has_codes:
            scores = self._in_context(query, max(depth, CANDIDATES))
            return Ranking(scores, max(scores.values(), default=0) < WEAK_SCORE)
        if way != "dense":
            scores = self._fused(query, max(depth, FUSED_CANDIDATES))
            return Ranking(scores, self._lacks_words(text, scores))
        nearest = self.table.nearest(
            query.vector, max(PROPOSED * depth, CANDIDATES), self.selection
        )
        scores = self._cosines(query, nearest)
        if not (has_codes and scores):
            return Ranking(scores, self._lacks_words(text, scores))
        # A cosine says little about whether a passage answers, so the leaders are scored too.
        in_context = ContextScorer(self.table, query).scores(_best(scores, CANDIDATES))
        return Ranking(scores, max(in_context.values()) < WEAK_SCORE)

    def _in_context(self, query: Query, count: int) -> Scores:
        nearest, bm25 = self._both(query, count)
        scorer = ContextScorer(self.table, query)
        if not (scores := scorer.scores([*nearest, *bm25])):
            return {}
        # The chunk that answers may not say which document it is in, and so be found by neither.
        documents = list(dict.fromkeys(map(self.table.doc_id, _best(scores, len(scores)))))
        within = self.table.nearest_within(documents[:BEST_DOCUMENTS], query.vector, CANDIDATES)
        return scorer.scores([*scores, *within])

    def _fused(self, query: Query, count: int) -> Scores:
        nearest, bm25 = self._both(query, count)
        if not (dense := self._cosines(query, [*nearest, *bm25])):
            return {}
        # A chunk that a full list left out scored at most what its last one did.
        unseen = min(bm25.values()) if len(bm25) == count else 0
        pairs = [(cosine, bm25.get(number, unseen)) for number, cosine in dense.items()]
        return dict(zip(dense, fuse(*np.array(pairs, np.float32).T).tolist(), strict=True))

    def _both(self, query: Query, count: int) -> tuple[list[int], Scores]:
        with ThreadPoolExecutor(1) as meanwhile:
            nearest = meanwhile.submit(self.table.nearest, query.vector, count, self.selection)
            bm25 = self.table.matching(query.text, count, self.selection)
        return nearest.result(), bm25

    def _cosines(self, query: Query, numbers: list[int]) -> Scores:
        if not (numbers := sorted(set(numbers))):
            return {}
        found = cosines(self.table.read(numbers, ["vector"]), query.vector)
        return dict(zip(numbers, found.tolist(), strict=True))

    def _lacks_words(self, query: str, scores: Scores) -> bool:
        if not scores:
            return True
        keywords = self.table.read(_best(scores, CANDIDATES), [KEYWORDS])[KEYWORDS].to_pylist()
        return WordMatches.of(query, list(map(Terms.of, keywords))).best_coverage() < WEAK_COVERAGE


def _best(scores: Scores, count: int) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:count]
