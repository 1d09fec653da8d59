"""The LanceDB table: a row for each chunk, with its vector and its keyword index."""

import os
from collections.abc import Collection, Iterable
from typing import Any

import pyarrow as pa

from latechunk_assets.config import Language
from latechunk_assets.errors import LatechunkError
from latechunk_assets.store import tables
from latechunk_assets.store.generations import LANCE_FOLDER, table_folder, tag_file
from latechunk_assets.store.records import VectorVersion
from latechunk_assets.store.state import State

LANCE_ERRORS = (RuntimeError, OSError, ValueError)
KEYWORDS = "keywords"
# Rows outside the keyword index are still found, by a scan. Up to this size, none are left out.
ALWAYS_REINDEX_ROWS = 50_000
UNINDEXED_ROWS = 5_000
DELETIONS_AT_ONCE = 10_000


def row_schema(dimensions: int) -> pa.Schema:
    text = pa.string()
    added = {"path": text, "text": text, KEYWORDS: text, "head": text, "model": text}
    return pa.schema(
        [*tables.CHUNKS, *added.items(), ("vector", pa.list_(pa.float32(), dimensions))]
    )


def is_among(column: str, values: Iterable[str | int]) -> Any:
    """A filter in which any text stays text."""
    from lancedb.expr import col

    return col(column).isin(list(values))


def open_version(state: State, version: VectorVersion) -> Any:
    """A read-only handle that later writes do not affect."""
    if not state.exists(tag_file(version)):
        raise LatechunkError("The index's vector table is missing. Run `latechunk index`.")
    table = _connect(state).open_table(version.table)
    table.checkout(version.tag)
    return table


def rows_by_version(table: Any) -> dict[str, int]:
    """How many rows the table has for each version of a document."""
    counts = table.search().select(["version"]).limit(None).to_arrow()["version"].value_counts()
    return dict(zip(*(counts.field(part).to_pylist() for part in (0, 1)), strict=True))


class TableWriter:
    """The head of a table, which no reader looks at. It may hold anything after a crash."""

    def __init__(self, state: State, name: str, dimensions: int) -> None:
        self._schema = row_schema(dimensions)
        database = _connect(state)
        if state.files(f"{table_folder(name)}/_versions", ".manifest"):
            self._table = database.open_table(name)
        else:
            self._table = database.create_table(name, schema=self._schema, mode="overwrite")

    def rows_by_version(self) -> dict[str, int]:
        return rows_by_version(self._table)

    def delete(self, versions: Collection[str]) -> None:
        ordered = sorted(versions)
        for start in range(0, len(ordered), DELETIONS_AT_ONCE):
            self._table.delete(is_among("version", ordered[start : start + DELETIONS_AT_ONCE]))

    def add(self, rows: Iterable[tables.Row]) -> None:
        # LanceDB would pull a stream from a thread of its own, and wrap the errors in it.
        for batch in tables.batched(rows, self._schema):
            self._table.add(batch)

    def index_keywords(self, language: Language) -> None:
        from lancedb.index import FTS

        names = [it.name for it in self._table.list_indices() if it.columns == [KEYWORDS]]
        can_wait = names and self._table.count_rows() > ALWAYS_REINDEX_ROWS
        if can_wait and self._table.index_stats(names[0]).num_unindexed_rows <= UNINDEXED_ROWS:
            return
        # ICU finds the words of Chinese, Japanese and Thai, which have no spaces.
        words = FTS(base_tokenizer="icu/split", language=language)
        self._table.create_index(KEYWORDS, config=words, replace=True)

    def tag(self, tag: str) -> None:
        self._table.tags.create(tag, self._table.version)


def _connect(state: State) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "error")
    import lancedb

    return lancedb.connect(state.path(LANCE_FOLDER))
