"""A chunk's score: how well each token of the query is matched in the chunk, or around it.

A name on the first page counts for all of a document's chunks alike. So the name picks the
document, and the rest of the question picks the chunk. docs/methods.md works an example through.
"""

from collections.abc import Sequence

import numpy as np

from latechunk_assets.arrays import Floats
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.encoding.token_codes import best_matches
from latechunk_assets.retrieval.chunk_table import ChunkTable
from latechunk_assets.retrieval.row_matches import RowMatches
from latechunk_assets.retrieval.word_matches import WordMatches
from latechunk_assets.store.lance_table import KEYWORDS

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
    """For one query. A chunk is read and matched once, however many others it is context for."""

    def __init__(self, table: ChunkTable, query: Query) -> None:
        self._table, self._query = table, query
        self._matches: dict[int, Floats] = {}

    def scores(self, numbers: Sequence[int], cosines: Floats) -> Floats:
        """From about 0 to 1, on one scale for all queries."""
        read = self._table.read(numbers, [KEYWORDS, "text", "table_header"]).to_pydict()
        literal = WordMatches.of(self._query.text, read[KEYWORDS])
        rows = RowMatches.of(self._query.text, literal.words, read["text"], read["table_header"])
        tokens = literal.tokens_of_words(self._query.offsets)
        if not tokens.shape[1]:
            return cosines
        is_rare = literal.held & (literal.held.sum(axis=0) <= FEW)
        matches = self._in_context(numbers, RARE * (is_rare @ tokens))
        matches = np.maximum(matches, NAMED * (literal.named @ tokens))
        matches = np.maximum(matches, HEADED * (rows.in_header @ tokens))
        matches = np.maximum(matches, rows.in_label @ tokens)
        weights = (literal.weights[:, None] * tokens).max(axis=0, initial=PUNCTUATION_WEIGHT)
        scores = (matches * weights).sum(axis=1) / weights.sum()
        if literal.words:
            scores += VERBATIM * (1 - scores) * literal.held.all(axis=1)
            scores += LABELLED * (1 - scores) * np.average(rows.in_label, 1, literal.weights)
        return np.asarray((1 - COSINE_SHARE) * scores + COSINE_SHARE * cosines, np.float32)

    def _in_context(self, numbers: Sequence[int], least: Floats) -> Floats:
        """A row for each chunk, and a column for each token."""
        own = np.array(numbers)[:, None]
        documents = list(map(self._table.document_around, numbers))
        first, last = np.array([(it[0], it[-1]) for it in documents]).T[..., None]
        beside = own + list(LENT)
        beside = np.where((first <= beside) & (beside <= last), beside, own)
        opening = np.minimum(first + np.arange(OPENING_CHUNKS), last)

        needed = np.unique(np.hstack([own, beside, opening]))
        best = self._best_matches(needed.tolist())
        places = needed.searchsorted(own[:, 0])
        best[places] = alone = np.maximum(best[places], least)
        leads = best[needed.searchsorted(beside)] - alone[:, None]
        lent = (leads * np.array(list(LENT.values()))[:, None]).max(axis=1)
        opened = best[needed.searchsorted(opening)].max(axis=1)
        shared = opened - SHORTFALL_SHARE * (STRONG - opened).clip(min=0)
        return np.asarray(np.maximum(alone + lent.clip(min=0), shared))

    def _best_matches(self, numbers: list[int]) -> Floats:
        if new := [number for number in numbers if number not in self._matches]:
            codes = self._table.read(new, ["codes"])["codes"].to_pylist()
            self._matches.update(zip(new, best_matches(self._query.tokens, codes), strict=True))
        return np.stack([self._matches[number] for number in numbers])
