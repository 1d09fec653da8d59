from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from latechunk_assets.store import history, tables
from latechunk_assets.store.state import State


@pytest.fixture
def state(tmp_path):
    return State(tmp_path / "state")


def row(number, system="naive"):
    time = datetime(2025, 1, 1) + timedelta(hours=number)
    return {"evaluated_at": time, "generation": number, "system": system, "level": "passage"}


def generations(state):
    return history.read_history(state)["generation"].to_pylist()


def test_files_and_rows_are_bounded_and_the_newest_stay(state, monkeypatch):
    monkeypatch.setattr(history, "MOST_EVALUATIONS", 10)
    monkeypatch.setattr(history, "MOST_FILES", 4)
    for number in range(30):
        history.append_history(state, [row(number), row(number, "hybrid")])
        assert len(state.files(history.FOLDER)) <= 4

    kept = generations(state)
    assert 20 <= len(kept) <= 28
    assert kept == [number for number in range(30) for _ in "ab"][-len(kept) :]


def test_a_damaged_a_repeated_and_an_older_file_cost_nothing_else(state):
    older = pa.schema([history.SCHEMA.field(name) for name in row(0)])
    tables.save_table(state, older, tables.batched([row(1), row(2)], older), history.FOLDER)
    state.write(f"{history.FOLDER}/cut.parquet", b"PAR1")
    history.append_history(state, [row(2)])

    assert generations(state) == [1, 2]
    assert history.read_history(state)["coverage"].to_pylist() == [None, None]
