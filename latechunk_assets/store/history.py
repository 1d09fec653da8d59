"""Past evaluations: the figures of the latest thousand. A report goes with its generation."""

from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from latechunk_assets.store import tables
from latechunk_assets.store.state import State, for_each

FOLDER = "evaluations"
REPORTS_FOLDER = "reports"
MOST_EVALUATIONS = 1_000
MOST_FILES = 16
_FIGURES = (
    "ndcg_at_10", "recall_at_10", "mrr", "success_at_5", "missed", "coverage",
    "gain", "gain_low", "gain_high", "query_ms",
)  # fmt: skip
SCHEMA = pa.schema(
    {"evaluated_at": pa.timestamp("us"), "generation": pa.int64()}
    | dict.fromkeys(("run_id", "labels", "inputs", "chunker", "system", "level"), pa.string())
    | dict.fromkeys(("live", "sampled"), pa.bool_())
    | dict.fromkeys(("queries", "tokens_encoded"), pa.int64())
    | dict.fromkeys(_FIGURES, pa.float64())
)


def append_history(state: State, rows: Iterable[tables.Row]) -> None:
    """Save one evaluation's rows. When files have piled up, the earlier ones become one."""
    files = _read_files(state)
    if len(files) >= MOST_FILES:
        earlier = _in_order(files.values())
        kept = set(sorted({row["evaluated_at"] for row in earlier})[1 - MOST_EVALUATIONS :])
        _save(state, (row for row in earlier if row["evaluated_at"] in kept))
        for_each(state.delete, files)
    _save(state, rows)


def read_history(state: State) -> pa.Table:
    """Oldest first."""
    return pa.Table.from_pylist(_in_order(_read_files(state).values()), SCHEMA)


def report_name(generation: int, suffix: str) -> str:
    return f"{REPORTS_FOLDER}/{generation:08}{suffix}"


def latest_report(state: State) -> str | None:
    """The name of the newest HTML report. It quotes documents, whatever a server's scope."""
    return max(state.files(REPORTS_FOLDER, ".html"), default=None)


def _save(state: State, rows: Iterable[tables.Row]) -> None:
    tables.save_table(state, SCHEMA, tables.batched(rows, SCHEMA), FOLDER)


def _read_files(state: State) -> dict[str, list[tables.Row]]:
    names = state.files(FOLDER, ".parquet")
    contents = for_each(state.read, names)
    if None in contents and names.keys() != state.files(FOLDER, ".parquet").keys():
        return _read_files(state)  # Another process has just joined them.
    return {name: _rows(content or b"") for name, content in zip(names, contents, strict=True)}


def _rows(content: bytes) -> list[tables.Row]:
    with suppress(pa.ArrowInvalid, OSError):  # A file that was cut short costs only its own rows.
        return list(pq.ParquetFile(pa.BufferReader(content)).read().to_pylist())
    return []


def _in_order(files: Iterable[list[tables.Row]]) -> list[tables.Row]:
    """Each row once, although an interrupted join leaves it in two files."""
    rows = {(it["evaluated_at"], it["system"], it["level"]): it for file in files for it in file}
    return sorted(rows.values(), key=lambda row: row["evaluated_at"])
