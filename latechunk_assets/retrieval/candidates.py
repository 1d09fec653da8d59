"""What scoring needs of a query's candidates. A chunk is read once, however often it is scored."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from latechunk_assets.arrays import Floats
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.encoding.token_codes import best_matches
from latechunk_assets.retrieval.chunk_table import ChunkTable, cosines
from latechunk_assets.store.keywords import Terms
from latechunk_assets.store.lance_table import KEYWORDS


@dataclass(frozen=True, slots=True)
class Candidate:
    cosine: float
    terms: Terms
    table_header: str
    rows: str
    """Its text, if it is part of a table."""


class Candidates:
    def __init__(self, table: ChunkTable, query: Query) -> None:
        self._table, self._query = table, query
        self._known: dict[int, Candidate] = {}
        self._matches: dict[int, Floats] = {}

    def read(self, numbers: Sequence[int], context: list[int]) -> tuple[list[Candidate], Floats]:
        """These candidates, and each query token's best match in each chunk of their context."""
        with ThreadPoolExecutor(1) as meanwhile:
            describing = meanwhile.submit(
                self._describe, [it for it in numbers if it not in self._known]
            )
            self._match([it for it in context if it not in self._matches])
        describing.result()
        return [self._known[it] for it in numbers], np.stack([self._matches[it] for it in context])

    def _describe(self, numbers: list[int]) -> None:
        if not numbers:
            return
        found = self._table.read(numbers, ["vector", KEYWORDS, "table_header"])
        headers = dict(zip(numbers, found["table_header"].to_pylist(), strict=True))
        rows = {}
        if in_tables := list(filter(headers.get, numbers)):
            texts = self._table.read(in_tables, ["text"])["text"].to_pylist()
            rows = dict(zip(in_tables, texts, strict=True))
        near = cosines(found, self._query.vector).tolist()
        for number, cosine, words in zip(numbers, near, found[KEYWORDS].to_pylist(), strict=True):
            header = headers[number] or ""
            self._known[number] = Candidate(cosine, Terms.of(words), header, rows.get(number, ""))

    def _match(self, numbers: list[int]) -> None:
        if numbers:
            codes = self._table.read(numbers, ["codes"])["codes"].to_pylist()
            self._matches.update(zip(numbers, best_matches(self._query.tokens, codes), strict=True))
