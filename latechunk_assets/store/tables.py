"""The immutable Parquet tables that stages hand to each other and that the catalog reads."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from latechunk_assets.store.state import State, new_name

FOLDER = "tables"
BATCH_BYTES = 8_000_000

Row = dict[str, Any]
_TEXT, _NUMBER, _TIME = pa.string(), pa.int32(), pa.timestamp("us")
_HEADING = pa.struct({"start": _NUMBER, "level": _NUMBER, "text": _TEXT, "end": _NUMBER})
_TABLE = pa.struct({"start": _NUMBER, "end": _NUMBER, "header": _TEXT})
_OF_DOCUMENT = {"doc_id": _TEXT, "version": _TEXT}
_SPAN = {"start": _NUMBER, "end": _NUMBER}

FILES = pa.schema(
    {
        "path": _TEXT,
        "stamp": _TEXT,
        "sha256": _TEXT,
        "error": _TEXT,
        "retry_at": pa.timestamp("us", "UTC"),
        "description": _TEXT,
        "omissions": pa.list_(_TEXT),
    }
)
DOCUMENTS = pa.schema(
    _OF_DOCUMENT
    | {"path": _TEXT, "line": _NUMBER, "title": _TEXT, "text": pa.large_string()}
    | {"headings": pa.list_(_HEADING), "page_starts": pa.list_(_NUMBER), "metadata": _TEXT}
    | {"tables": pa.list_(_TABLE), "content": _TEXT}
    | {"own_title": _TEXT, "own_metadata": _TEXT}
)
SECTIONS = pa.schema(_OF_DOCUMENT | {"section": _NUMBER} | _SPAN | {"headings": pa.list_(_TEXT)})
CHUNKS = pa.schema(
    _OF_DOCUMENT
    | {"chunk_id": _TEXT, "position": _NUMBER, "section": _NUMBER}
    | _SPAN
    | {"token_start": _NUMBER, "token_end": _NUMBER, "page": _NUMBER, "headings": pa.list_(_TEXT)}
    | {"page_end": _NUMBER, "table_header": _TEXT}
)
EMBEDDINGS = pa.schema(
    _OF_DOCUMENT
    | {"chunk_id": _TEXT, "window_key": _TEXT, "precision": _TEXT, "device": _TEXT}
    | {"run_id": _TEXT, "embedded_at": _TIME, "reason": _TEXT}
)
# A column that only one kind of table has, in every format of the store.
_SCHEMA_WITH = {"stamp": FILES, "text": DOCUMENTS, "token_start": CHUNKS, "window_key": EMBEDDINGS}


def batched(rows: Iterable[Row], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Group rows into batches of bounded size, however long their text is."""
    pending: list[Row] = []
    size = 0
    for row in rows:
        pending.append(row)
        size += 500 + len(row.get("text", ""))
        if size >= BATCH_BYTES:
            yield pa.RecordBatch.from_pylist(pending, schema)
            pending, size = [], 0
    if pending:
        yield pa.RecordBatch.from_pylist(pending, schema)


def write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            if batch.num_rows:
                writer.write_batch(batch)
    file.seek(0)


def save_table(
    state: State, schema: pa.Schema, batches: Iterable[pa.RecordBatch], folder: str = FOLDER
) -> str:
    """Save a new table, and return its name."""
    name = new_name(folder)
    # A file without a name leaves no text behind if the process is killed.
    with tempfile.TemporaryFile() as scratch:
        write_parquet(scratch, schema, batches)
        state.write(name, scratch)
    return name


def scan_parquet(
    file: IO[bytes], columns: Sequence[str] | None = None, **among: Collection[str]
) -> Iterator[pa.RecordBatch]:
    """Stream a table's rows, or those whose named columns have one of the given values.

    A table of an earlier release gets today's columns, with null in those that it lacks.
    """
    wanted = {column: pa.array(list(values), _TEXT) for column, values in among.items()}
    if not all(map(len, wanted.values())):
        return
    with pq.ParquetFile(file) as parquet:
        stored = parquet.schema_arrow
        schema = next((_SCHEMA_WITH[it] for it in stored.names if it in _SCHEMA_WITH), stored)
        fields = [schema.field(name) for name in columns or schema.names]
        for group in range(parquet.num_row_groups):
            keep = None
            for column, values in wanted.items():
                found = pc.is_in(_read_group(parquet, group, [schema.field(column)])[0], values)
                keep = found if keep is None else pc.and_(keep, found)
            if keep is None or pc.any(keep).as_py():
                rows = _read_group(parquet, group, fields)
                yield from (rows if keep is None else rows.filter(keep)).to_batches()


def _read_group(parquet: pq.ParquetFile, group: int, fields: Sequence[pa.Field]) -> pa.Table:
    rows = parquet.read_row_group(group, [field.name for field in fields])
    columns = [
        rows[it.name] if it.name in rows.column_names else pa.nulls(len(rows), it.type)
        for it in fields
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def scan(
    state: State, name: str, columns: Sequence[str] | None = None, **among: Collection[str]
) -> Iterator[pa.RecordBatch]:
    if all(among.values()):
        with state.open(name) as file:
            yield from scan_parquet(file, columns, **among)


def read_rows(
    state: State, name: str, columns: Sequence[str] | None = None, **among: Collection[str]
) -> Iterator[Row]:
    for batch in scan(state, name, columns, **among):
        yield from batch.to_pylist()


def count_rows(state: State, name: str) -> int:
    with state.open(name) as file:
        return int(pq.read_metadata(file).num_rows)


def distinct(state: State, name: str, column: str) -> set[str]:
    return set(count_values(scan(state, name, [column])))


def count_values(batches: Iterable[pa.RecordBatch]) -> dict[str, int]:
    """How often each value occurs in batches of one column."""
    counts: Counter[str] = Counter()
    for batch in batches:
        found = batch.column(0).value_counts()
        counts.update(dict(zip(*(found.field(part).to_pylist() for part in (0, 1)), strict=True)))
    return dict(counts)


class RowsByDocument:
    """Some documents' rows of a table. They stay in Arrow until a document's are asked for."""

    def __init__(
        self, state: State, name: str, doc_ids: Collection[str], columns: Sequence[str] = ()
    ) -> None:
        self._slices: dict[str, list[pa.RecordBatch]] = defaultdict(list)
        for batch in scan(state, name, ["doc_id", *columns] if columns else None, doc_id=doc_ids):
            runs = pc.run_end_encode(batch["doc_id"])
            start = 0
            for doc_id, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
                self._slices[doc_id].append(batch.slice(start, end - start))
                start = end

    def __getitem__(self, doc_id: str) -> list[Row]:
        return [row for part in self._slices.get(doc_id, ()) for row in part.to_pylist()]
