"""A chunk's score: how well each token of the query is matched in the chunk, or around it.

A name on the first page counts for all of a document's chunks alike. So the name picks the
document, and the rest of the question picks the chunk. docs/methods.md works an example through.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from latechunk_assets.arrays import Floats, Ints
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.retrieval.candidates import Candidate, Candidates
from latechunk_assets.retrieval.chunk_table import ChunkTable, Scores
from latechunk_assets.retrieval.row_matches import RowMatches
from latechunk_assets.retrieval.word_matches import WordMatches

OPENING_CHUNKS = 3
# The opening shares a match this strong in full, and a weaker one less half of its shortfall.
STRONG, SHORTFALL_SHARE = 0.9, 0.5
# How much of its lead over a chunk a neighbour lends it, by how far away it is.
LENT = {-2: 0.4, -1: 0.7, 1: 0.7, 2: 0.4}
# The least match for a word in the chunk's labels, and for one that only a few candidates have.
NAMED, RARE, FEW = 0.8, 0.85, 3
# A chunk that has every word of the query makes up this much of what its score lacks.
VERBATIM = 0.75
# A word in a table's header matches at least this well, and one in a row's whole label fully.
# That row also makes up this much of what its score lacks, times the label's share of the query.
HEADED, LABELLED = 0.85, 0.5
COSINE_SHARE = 0.1
PUNCTUATION_WEIGHT = 0.1


class ContextScorer:
    """For one query."""

    def __init__(self, table: ChunkTable, query: Query) -> None:
        self._table, self._query, self._candidates = table, query, Candidates(table, query)

    def scores(self, chunks: Iterable[int]) -> Scores:
        """From about 0 to 1, on one scale for all queries."""
        if not (numbers := sorted(set(chunks))):
            return {}
        context = _Context.of(self._table, numbers)
        candidates, best = self._candidates.read(numbers, context.numbers.tolist())
        scores = np.array([it.cosine for it in candidates], np.float32)
        if len(self._query.tokens):
            matched = self._matched(candidates, context, best)
            scores = (1 - COSINE_SHARE) * matched + COSINE_SHARE * scores
        return dict(zip(numbers, scores.tolist(), strict=True))

    def _matched(self, candidates: list[Candidate], context: "_Context", best: Floats) -> Floats:
        literal = WordMatches.of(self._query.text, [it.terms for it in candidates])
        rows = RowMatches.of(self._query.text, literal.words, candidates)
        tokens = literal.tokens_of_words(self._query.offsets)
        is_rare = literal.held & (literal.held.sum(axis=0) <= FEW)
        matches = context.matches(best, least=RARE * (is_rare @ tokens))
        matches = np.maximum(matches, NAMED * (literal.named @ tokens))
        matches = np.maximum(matches, HEADED * (rows.in_header @ tokens))
        matches = np.maximum(matches, rows.in_label @ tokens)
        weights = (literal.weights[:, None] * tokens).max(axis=0, initial=PUNCTUATION_WEIGHT)
        scores = (matches * weights).sum(axis=1) / weights.sum()
        if literal.words:
            scores += VERBATIM * (1 - scores) * literal.held.all(axis=1)
            scores += LABELLED * (1 - scores) * np.average(rows.in_label, 1, literal.weights)
        return np.asarray(scores, np.float32)


@dataclass(frozen=True, slots=True)
class _Context:
    """The chunks that bear on some candidates, and for each candidate, its places among those."""

    numbers: Ints
    own: Ints
    beside: Ints
    opening: Ints

    @classmethod
    def of(cls, table: ChunkTable, candidates: list[int]) -> "_Context":
        own = np.array(candidates)[:, None]
        documents = map(table.document_around, candidates)
        first, last = np.array([(it[0], it[-1]) for it in documents]).T[..., None]
        beside = own + list(LENT)
        beside = np.where((first <= beside) & (beside <= last), beside, own)
        opening = np.minimum(first + np.arange(OPENING_CHUNKS), last)
        numbers = np.unique(np.hstack([own, beside, opening]))
        return cls(numbers, *map(numbers.searchsorted, (own[:, 0], beside, opening)))

    def matches(self, best: Floats, least: Floats) -> Floats:
        """A row for each candidate, and a column for each token."""
        best[self.own] = alone = np.maximum(best[self.own], least)
        leads = best[self.beside] - alone[:, None]
        lent = (leads * np.array(list(LENT.values()))[:, None]).max(axis=1)
        opened = best[self.opening].max(axis=1)
        shared = opened - SHORTFALL_SHARE * (STRONG - opened).clip(min=0)
        return np.asarray(np.maximum(alone + lent.clip(min=0), shared))
