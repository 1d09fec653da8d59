"""Tells a working run from one whose process was killed, which Dagster leaves STARTED for ever.

A run holds a lock on a file of its own, and the system releases it however the process ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from latechunk_assets.defs.jobs import WORK_TAG
from latechunk_assets.store.records import now

# A run has no lock yet while its process starts.
TIME_TO_START = timedelta(seconds=90)
_WAITING = [dg.DagsterRunStatus.QUEUED]
_RUNNING = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


@contextmanager
def alive(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    lock, started = _files(instance, run_id)
    with FileLock(lock):
        started.touch()
        try:
            yield
        finally:
            started.unlink(missing_ok=True)
    lock.unlink(missing_ok=True)


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    for record in instance.get_run_records(dg.RunsFilter(statuses=_RUNNING)):
        if WORK_TAG in record.dagster_run.tags and _is_dead(instance, record):
            instance.report_run_failed(record.dagster_run, "The run's process has gone.")


def is_busy(instance: dg.DagsterInstance, work: str) -> bool:
    """Whether a run of this kind is waiting or working."""
    fail_dead_runs(instance)
    unfinished = dg.RunsFilter(statuses=_WAITING + _RUNNING, tags={WORK_TAG: work})
    return instance.get_runs_count(unfinished) > 0


def _is_dead(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    lock, started = _files(instance, record.dagster_run.run_id)
    try:
        with FileLock(lock, blocking=False):
            is_dead = started.exists() or now() - record.update_timestamp > TIME_TO_START
    except Timeout:
        return False
    started.unlink(missing_ok=True)
    return is_dead


def _files(instance: dg.DagsterInstance, run_id: str) -> tuple[Path, Path]:
    folder = Path(instance.storage_directory()) / "alive"
    return folder / f"{run_id}.lock", folder / f"{run_id}.started"
