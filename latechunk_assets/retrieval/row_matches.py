"""Which of a query's words find a figure in a table: by its row's label, or its column's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from latechunk_assets.documents.grid import CELL
from latechunk_assets.retrieval.candidates import Candidate
from latechunk_assets.store.keywords import Word, searchable, terms

_NOTE_MARK = re.compile(r"\[[^][]*\]|\^\S+")


@dataclass(frozen=True, slots=True)
class RowMatches:
    """Each matrix has a row for each candidate, and a column for each word of the query."""

    in_header: NDArray[np.bool_]
    in_label: NDArray[np.bool_]
    """Whether the word is in the longest label that the query gives in full, as "Total assets"."""

    @classmethod
    def of(cls, query: str, words: list[Word], chunks: Sequence[Candidate]) -> "RowMatches":
        asked, headers = _terms(query), [it.table_header for it in chunks]
        of_header = {header: _terms(header) for header in set(headers)}
        labels = [_named_label(it.rows, asked) for it in chunks]
        matrices = (
            [[word.term in own for word in words] for own in found]
            for found in (map(of_header.__getitem__, headers), labels)
        )
        return cls(*(np.array(it, np.bool_).reshape(len(chunks), len(words)) for it in matrices))


def _named_label(text: str, asked: set[str]) -> set[str]:
    rows = (line.removeprefix("| ").partition(CELL) for line in text.splitlines())
    labels = (_terms(_NOTE_MARK.sub("", label)) for label, _, values in rows if values)
    return max((label for label in labels if label <= asked), key=len, default=set())


def _terms(text: str) -> set[str]:
    return terms(searchable(text))
