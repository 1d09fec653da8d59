"""Which of a query's very words each candidate has. Vectors blur names, numbers and codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from latechunk_assets.arrays import Floats
from latechunk_assets.chunking.tokens import TokenOffsets
from latechunk_assets.store.keywords import Terms, Word, query_words

# Words are weighed as if among this many chunks at least, so that a few all alike prove nothing.
FEWEST_CHUNKS = 20
RARITY_POWER, NAME_WEIGHT = 0.75, 1.5
SHORTEST_PREFIX = 5


@dataclass(frozen=True, slots=True)
class WordMatches:
    """Each matrix has a row for each candidate, and a column for each word of the query."""

    words: list[Word]
    held: NDArray[np.bool_]
    named: NDArray[np.bool_]
    """Whether the word is in the file's name, the title or the headings."""

    @classmethod
    def of(cls, query: str, chunks: Sequence[Terms]) -> "WordMatches":
        words = query_words(query)
        asked, shape = [word.term for word in words], (len(chunks), len(words))
        held = [[term in own.all for term in asked] for own in chunks]
        labels = [own.of_labels for own in chunks]
        named = {own: _named(asked, own) for own in set(labels)}
        matrices = (held, [named[own] for own in labels])
        return cls(words, *(np.array(it, np.bool_).reshape(shape) for it in matrices))

    @property
    def weights(self) -> Floats:
        """By each word's inverse frequency among the candidates. Other chunks have no say."""
        # A name stands over all of a document's chunks, and is no commoner for that.
        holding = (self.held & ~self.named).sum(axis=0)
        rarity = np.log((max(len(self.held), FEWEST_CHUNKS) + 1) / (holding + 0.5))
        emphasis = np.where(self.named.any(axis=0), NAME_WEIGHT, 1)
        return np.asarray(emphasis * rarity**RARITY_POWER, np.float32)

    def best_coverage(self) -> float:
        """The largest share of the query, by weight, that one candidate has."""
        return float((self.held @ self.weights).max() / self.weights.sum()) if self.held.size else 0

    def tokens_of_words(self, tokens: TokenOffsets) -> NDArray[np.bool_]:
        """A row for each word, marking its tokens."""
        marks = np.zeros((len(self.words), len(tokens)), np.bool_)
        for row, word in zip(marks, self.words, strict=True):
            row[slice(*tokens.overlapping(word.start, word.end))] = True
        return marks


def _named(asked: list[str], labels: frozenset[str]) -> list[bool]:
    """A file's name often runs words together, as in COCACOLA_2017."""
    padded = ["", *asked, ""]
    return [
        not labels.isdisjoint((term, before + term, term + after))
        or (len(term) >= SHORTEST_PREFIX and any(it.startswith(term) for it in labels))
        for before, term, after in zip(padded, asked, padded[2:], strict=False)
    ]
