"""Past evaluations. Their figures are kept for good; a report goes with its generation."""

from collections.abc import Iterable

import pyarrow as pa

from latechunk_assets.store import tables
from latechunk_assets.store.state import State

FOLDER = "evaluations"
REPORTS_FOLDER = "reports"
_FIGURES = (
    "ndcg_at_10", "recall_at_10", "mrr", "missed", "gain", "gain_low", "gain_high", "query_ms"
)  # fmt: skip
SCHEMA = pa.schema(
    {"evaluated_at": pa.timestamp("us"), "generation": pa.int64()}
    | dict.fromkeys(("run_id", "labels", "inputs", "system", "level"), pa.string())
    | dict.fromkeys(("live", "sampled"), pa.bool_())
    | dict.fromkeys(("queries", "tokens_encoded"), pa.int64())
    | dict.fromkeys(_FIGURES, pa.float64())
)


def append_history(state: State, rows: Iterable[tables.Row]) -> None:
    tables.save_table(state, SCHEMA, tables.batched(rows, SCHEMA), FOLDER)


def read_history(state: State) -> pa.Table:
    """Oldest first."""
    names = state.files(FOLDER, ".parquet")
    batches = [batch for name in names for batch in tables.scan(state, name)]
    return pa.Table.from_batches(batches, SCHEMA).sort_by("evaluated_at")


def report_name(generation: int, suffix: str) -> str:
    return f"{REPORTS_FOLDER}/{generation:08}{suffix}"
