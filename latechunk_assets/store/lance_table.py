"""The LanceDB table: a row for each chunk, with its vector, its token codes and its keywords."""

import os
import uuid
from collections.abc import Collection, Iterable
from datetime import timedelta
from itertools import islice
from typing import Any

import pyarrow as pa

from latechunk_assets.config import Language
from latechunk_assets.errors import LatechunkError
from latechunk_assets.store import tables
from latechunk_assets.store.lance_files import (
    LANCE_FOLDER,
    drop_cut_versions,
    table_folder,
    tag_file,
)
from latechunk_assets.store.records import VectorVersion
from latechunk_assets.store.state import State

LANCE_ERRORS = (RuntimeError, OSError, ValueError)
KEYWORDS = "keywords"
LONGEST_WORD_BYTES = 200
# A smaller table is searched exactly, and its keyword index is made anew at each write.
LARGE_TABLE_ROWS = 20_000
# Rows outside a large table's indices are found by a scan, while they and their files are few.
UNINDEXED_ROWS = 1_000
ROWS_IN_A_SMALL_FILE = 4_096
UNINDEXED_WRITES = 25
DELETIONS_AT_ONCE = 10_000
# A search pays for each file that it takes rows from. This many batches hold about 500 MB.
BATCHES_IN_A_FILE = 8
# Earlier generations read a table's earlier versions. Retention deletes whole tables.
_NEVER = timedelta(days=36_500)


def row_schema(dimensions: int | None) -> pa.Schema:
    """Without dimensions, that of a table which is searched by keyword alone."""
    text = pa.string()
    added = {"path": text, "text": text, KEYWORDS: text, "head": text, "model": text}
    if dimensions:
        added |= {"vector": pa.list_(pa.float32(), dimensions), "codes": pa.binary()}
    return pa.schema([*tables.CHUNKS, *added.items()])


def is_among(column: str, values: Iterable[str | int]) -> Any:
    """A filter in which any text stays text."""
    from lancedb.expr import col

    return col(column).isin(list(values))


def open_version(state: State, version: VectorVersion) -> Any:
    """A read-only handle that later writes do not affect."""
    if not state.exists(tag_file(version)):
        raise LatechunkError("The index's vector table is missing. Run `latechunk index`.")
    try:
        table = _connect(state).open_table(version.table)
    except LANCE_ERRORS:
        drop_cut_versions(state, version.table)
        table = _connect(state).open_table(version.table)
    table.checkout(version.tag)
    return table


def index_copies(state: State, version: VectorVersion) -> int:
    files = state.files(f"{table_folder(version.table)}/_indices")
    return len({name.rpartition("/")[0] for name in files})


def rows_by_version(table: Any) -> dict[str, int]:
    """How many rows the table has for each version of a document."""
    return tables.count_values(table.search().select(["version"]).limit(None).to_batches(65_536))


class TableWriter:
    """The head of a table, which no reader looks at. It may hold anything after a crash."""

    def __init__(self, table: Any) -> None:
        self._table, self._schema = table, table.schema

    @classmethod
    def open(cls, state: State, name: str, dimensions: int | None) -> "TableWriter":
        database = _connect(state)
        if state.files(f"{table_folder(name)}/_versions", ".manifest"):
            return cls(database.open_table(name))
        return cls(database.create_table(name, schema=row_schema(dimensions), mode="overwrite"))

    def rows_by_version(self) -> dict[str, int]:
        return rows_by_version(self._table)

    def delete(self, versions: Collection[str]) -> None:
        ordered = sorted(versions)
        for start in range(0, len(ordered), DELETIONS_AT_ONCE):
            self._table.delete(is_among("version", ordered[start : start + DELETIONS_AT_ONCE]))

    def add(self, rows: Iterable[tables.Row]) -> None:
        # LanceDB would pull a stream from a thread of its own, and wrap the errors in it.
        batches = tables.batched(rows, self._schema)
        while several := list(islice(batches, BATCHES_IN_A_FILE)):
            self._table.add(pa.Table.from_batches(several))
            del several  # Before the next are made.

    def update_indices(self, language: Language, writes: int) -> None:
        from lancedb.index import FTS, BTree, IvfRq

        table, rows = self._table, self._table.count_rows()
        # ICU finds the words of Chinese, Japanese and Thai, which have no spaces.
        # Its stop words are those of all languages at once, "care" and "will" among them.
        words = FTS(
            base_tokenizer="icu/split",
            language=language,
            remove_stop_words=False,
            max_token_length=LONGEST_WORD_BYTES,
        )
        wanted: dict[str, Any] = {KEYWORDS: words}
        if is_large := rows > LARGE_TABLE_ROWS and "vector" in self._schema.names:
            # Two bits a dimension are enough to propose candidates. One loses neighbours.
            clusters = IvfRq(distance_type="cosine", num_bits=2, sample_rate=64, max_iterations=20)
            wanted |= {"vector": clusters, "doc_id": BTree()}
        names = {index.columns[0]: index.name for index in table.list_indices()}
        unindexed = table.index_stats(names[KEYWORDS]).num_unindexed_rows if names else rows
        if not is_large or names.keys() != wanted.keys() or unindexed > rows // 2:
            for column in names.keys() - wanted.keys():
                table.drop_index(names[column])
            for column, config in wanted.items():
                table.create_index(column, config=config, replace=True)
        elif unindexed > UNINDEXED_ROWS or writes % UNINDEXED_WRITES == 0:
            table.optimize(
                cleanup_older_than=_NEVER,
                compaction_options={"target_rows_per_fragment": ROWS_IN_A_SMALL_FILE},
            )

    def tag(self, tag: str) -> None:
        self._table.tags.create(tag, self._table.version)


def scratch_table(rows: Iterable[tables.Row], dimensions: int, language: Language) -> Any:
    """A table in memory, in which a trial's chunks are searched as published ones are."""
    table = (
        _lancedb()
        .connect("memory://")
        .create_table(uuid.uuid4().hex, schema=row_schema(dimensions))
    )
    writer = TableWriter(table)
    writer.add(rows)
    writer.update_indices(language, writes=1)
    return table


def _connect(state: State) -> Any:
    options = dict(state.place.lance_options)
    return _lancedb().connect(state.path(LANCE_FOLDER), storage_options=options)


def _lancedb() -> Any:
    os.environ.setdefault("LANCEDB_LOG", "error")
    import lancedb

    return lancedb
