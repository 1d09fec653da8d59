"""Keeps Dagster's record of runs from growing for ever. Dagster itself expires only ticks."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.instance.utils import RUNLESS_RUN_ID
from dagster._core.storage.dagster_run import FINISHED_STATUSES
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    SqlEventLogStorageTable,
)
from sqlalchemy import select

from latechunk_assets.store.records import now

KEEP_RUNS = timedelta(days=30)
# Above the runs of one update on workers, at the most shards.
MOST_RUNS = 10_000
DELETED_AT_ONCE = 200


def forget_old_runs(instance: dg.DagsterInstance) -> None:
    """If an asset's last entry goes too, the next look at the index enters it again."""
    finished = dg.RunsFilter(statuses=FINISHED_STATUSES)
    surplus, cutoff = instance.get_runs_count(finished) - MOST_RUNS, now() - KEEP_RUNS
    oldest = instance.get_run_records(finished, limit=1, order_by="id", ascending=True)
    if not oldest or (surplus <= 0 and oldest[0].update_timestamp >= cutoff):
        return
    oldest = instance.get_run_records(finished, DELETED_AT_ONCE, order_by="id", ascending=True)
    expired = [it for at, it in enumerate(oldest) if at < surplus or it.update_timestamp < cutoff]
    storage: Any = instance.event_log_storage
    for record in expired:
        instance.delete_run(record.dagster_run.run_id)
        if hasattr(storage, "path_for_shard"):  # SQLite has a file for each run, and leaves it.
            Path(storage.path_for_shard(record.dagster_run.run_id)).unlink(missing_ok=True)
    _forget_other_events(storage, max(cutoff, expired[-1].update_timestamp))


def _forget_other_events(storage: Any, before: datetime) -> None:
    """Those outside runs, and the results of checks, which Dagster has no call to delete."""
    events, tags, checks = SqlEventLogStorageTable, AssetEventTagsTable, AssetCheckExecutionsTable
    before = before.replace(tzinfo=None)
    is_old = (events.c.run_id == RUNLESS_RUN_ID) & (events.c.timestamp < before)
    with storage.index_connection() as connection:
        connection.execute(
            tags.delete().where(tags.c.event_id.in_(select(events.c.id).where(is_old)))
        )
        connection.execute(events.delete().where(is_old))
        connection.execute(checks.delete().where(checks.c.create_timestamp < before))
    with storage.run_connection(RUNLESS_RUN_ID) as connection:
        connection.execute(events.delete().where(is_old))
