"""A LanceDB table, with its chunks numbered in reading order, one document after another."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from latechunk_assets.arrays import Floats, Ints
from latechunk_assets.store.keywords import searchable
from latechunk_assets.store.lance_table import KEYWORDS, is_among

# LanceDB is slow to apply a long list of ids. Where this share of the chunks passes a filter,
# it is first asked for somewhat more than enough without one.
BROAD, SURPLUS = 0.05, 1.5
_ROW = "_rowid"

Scores = dict[int, float]
"""By the chunks' numbers."""


@dataclass(frozen=True)
class Selection:
    """The documents to search."""

    doc_ids: NDArray[np.object_]
    passes: NDArray[np.bool_]
    share: float
    """Of all chunks."""

    @cached_property
    def where(self) -> Any:
        if self.passes.mean() <= 0.5:
            return is_among("doc_id", self.doc_ids[self.passes])
        return ~is_among("doc_id", self.doc_ids[~self.passes])


class ChunkTable:
    """Knowing where each chunk lies spares a search any lookup for neighbours and openings."""

    def __init__(self, table: Any) -> None:
        self._table, self.columns = table, frozenset(table.schema.names)
        """A table of format 1 has no `codes`, `page_end` or `table_header`."""
        rows = (
            table.search().select(["doc_id", "position"]).with_row_id(True).limit(None).to_arrow()
        )
        documents = pc.dictionary_encode(rows["doc_id"].combine_chunks())
        order = np.lexsort((rows["position"].to_numpy(), documents.indices.to_numpy()))
        self.doc_ids = documents.dictionary.to_numpy(zero_copy_only=False)
        self.document_of: Ints = documents.indices.to_numpy()[order]
        """The number of each chunk's document."""
        self._bounds = self.document_of.searchsorted(np.arange(len(self.doc_ids) + 1))
        self._row_ids = rows[_ROW].to_numpy()[order]
        self._by_row_id = self._row_ids.argsort(kind="stable")

    def __len__(self) -> int:
        return len(self._row_ids)

    def doc_id(self, number: int) -> str:
        return str(self.doc_ids[self.document_of[number]])

    def document_around(self, number: int) -> range:
        """The numbers of all chunks of this one's document."""
        document = self.document_of[number]
        return range(self._bounds[document], self._bounds[document + 1])

    def select(self, doc_ids: Collection[str] | None, without: Collection[str] = ()) -> Selection:
        passes = np.ones(len(self.doc_ids), np.bool_) if doc_ids is None else self._among(doc_ids)
        if without:
            passes &= ~self._among(without)
        return Selection(
            self.doc_ids, passes, np.diff(self._bounds)[passes].sum() / max(len(self), 1)
        )

    def nearest(self, vector: Floats, count: int, selection: Selection) -> list[int]:
        """As a large table's index sees it, which is roughly."""

        def search(is_filtered: bool) -> Any:
            # The rows that a filter leaves may lie in any cluster.
            return (
                self._by_cosine(vector).search_effort(1) if is_filtered else self._by_cosine(vector)
            )

        return list(self._selected(search, "_distance", count, selection))

    def nearest_within(self, doc_ids: Iterable[str], vector: Floats, count: int) -> list[int]:
        search = self._by_cosine(vector).bypass_vector_index().where(is_among("doc_id", doc_ids))
        return list(self._run(search, "_distance", count))

    def matching(self, query: str, count: int, selection: Selection) -> Scores:
        """By BM25."""
        from lancedb.query import MatchQuery

        # A match query has no syntax, so quotes and operators in it are only text.
        words = MatchQuery(searchable(query), KEYWORDS)  # type: ignore[call-arg]
        return self._selected(
            lambda _: self._table.search(words, query_type="fts"), "_score", count, selection
        )

    def read(self, numbers: Sequence[int], columns: Iterable[str]) -> pa.Table:
        """These chunks, in this order, with those of the columns that the table has."""
        row_ids = self._row_ids[list(numbers)]
        taken = self._table.take_row_ids(row_ids.tolist()).select(
            [it for it in columns if it in self.columns]
        )
        rows = taken.with_row_id().to_arrow()
        return rows.take(pc.index_in(pa.array(row_ids), rows[_ROW])).drop_columns(_ROW)

    def _among(self, doc_ids: Collection[str]) -> NDArray[np.bool_]:
        return np.fromiter(map(doc_ids.__contains__, self.doc_ids), np.bool_, len(self.doc_ids))

    def _by_cosine(self, vector: Floats) -> Any:
        return self._table.search(vector, vector_column_name="vector").distance_type("cosine")

    def _selected(
        self, search: Callable[[bool], Any], column: str, count: int, selection: Selection
    ) -> Scores:
        if not selection.share:
            return {}
        if selection.share == 1:
            return self._run(search(False), column, count)
        if selection.share >= BROAD:
            asked = ceil(count * SURPLUS / selection.share)
            found = self._run(search(False), column, asked)
            passing = [it for it in found if selection.passes[self.document_of[it]]]
            if len(passing) >= count or len(found) < asked:
                return {number: found[number] for number in passing[:count]}
        return self._run(search(True).where(selection.where), column, count)

    def _run(self, search: Any, column: str, count: int) -> Scores:
        found = search.select([column]).with_row_id(True).limit(count).to_arrow()
        places = self._row_ids.searchsorted(found[_ROW].to_numpy(), sorter=self._by_row_id)
        return dict(zip(self._by_row_id[places].tolist(), found[column].to_pylist(), strict=True))


def cosines(rows: pa.Table, vector: Floats) -> Floats:
    stored = pc.list_flatten(rows["vector"]).to_numpy().reshape(len(rows), -1)
    # Not a matrix product, in which equal vectors can round differently.
    return np.asarray((stored * vector).sum(axis=1))
