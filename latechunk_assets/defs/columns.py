"""Each stage's columns, where they come from, and a preview of its rows."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import dagster as dg
import pyarrow as pa

from latechunk_assets.runtime.verdicts import table
from latechunk_assets.store import tables
from latechunk_assets.store.records import Stage
from latechunk_assets.store.state import State

ROWS_IN_A_PREVIEW = 5
SCHEMAS: dict[Stage, pa.Schema] = {
    "raw_documents": tables.DOCUMENTS,
    "sections": tables.SECTIONS,
    "token_spans": tables.CHUNKS,
    "late_chunked_vectors": tables.EMBEDDINGS,
}
_MEANINGS = {
    "doc_id": "The file's path, or the id of a row in it",
    "version": "A fingerprint of the document",
    "start": "An offset in the document's text, in characters",
    "token_start": "An offset in the document's text, in the model's tokens",
    "position": "The chunk's number within its document",
    "window_key": "Where the cache keeps the vectors of the text that was encoded with the chunk",
    "reason": "Why the chunk was last embedded",
}
_TEXT, _HEADINGS = ("raw_documents", "text"), ("raw_documents", "headings")
_SECTION = [("sections", "start"), ("sections", "end")]
_SPAN = [("token_spans", "start"), ("token_spans", "end")]
# The columns that are computed, and those that they are computed from.
_SOURCES: dict[str, dict[str, list[tuple[str, str]]]] = {
    "sections": {"start": [_TEXT, _HEADINGS], "end": [_TEXT, _HEADINGS], "headings": [_HEADINGS]},
    "token_spans": {
        **{column: [_TEXT, *_SECTION] for column in ("start", "end", "token_start", "token_end")},
        "page": [("raw_documents", "page_starts")],
        "headings": [("sections", "headings")],
    },
    "late_chunked_vectors": {
        "chunk_id": [("token_spans", "chunk_id")],
        "window_key": [_TEXT, ("raw_documents", "title"), *_SPAN],
    },
    "vector_table": {"text": [_TEXT, *_SPAN], "vector": [("late_chunked_vectors", "window_key")]},
}


def describe(asset: str, schema: pa.Schema) -> dict[str, Any]:
    columns = [dg.TableColumn(it.name, str(it.type), _MEANINGS.get(it.name)) for it in schema]
    described: dict[str, Any] = {"dagster/column_schema": dg.TableSchema(columns)}
    if asset in _SOURCES:
        described["dagster/column_lineage"] = _lineage(_SOURCES[asset])
    return described


def preview(state: State, stage: Stage, name: str) -> dict[str, Any]:
    """Ids and numbers only: Dagster's record would keep a deleted document's words."""
    shown = [
        field.name
        for field in SCHEMAS[stage]
        if field.name in ("doc_id", "chunk_id", "path", "reason") or pa.types.is_integer(field.type)
    ]
    first = islice(tables.scan(state, name, shown), 1)
    rows = [row for batch in first for row in batch[:ROWS_IN_A_PREVIEW].to_pylist()]
    return {"preview": table(rows)} if rows else {}


def _lineage(sources: Mapping[str, list[tuple[str, str]]]) -> dg.TableColumnLineage:
    return dg.TableColumnLineage(
        {
            column: [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in parents]
            for column, parents in sources.items()
        }
    )
