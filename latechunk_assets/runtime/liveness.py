"""Tells a working run from one whose process was killed, which Dagster leaves STARTED for ever.

A run holds a lock of its own, which is released however its process ends: by PostgreSQL where
that is Dagster's storage, and else by the system, on a file.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock, Timeout
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from latechunk_assets.runtime.tags import EVALUATE_JOB, UPDATE_JOB, WORK_TAG
from latechunk_assets.store.records import now

LOCK_TAG = "latechunk/lock"
# A run has no lock yet while its process starts, or while it waits for a worker.
TIME_TO_START = timedelta(seconds=90)
_WAITING = [dg.DagsterRunStatus.QUEUED]
_RUNNING = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# With these, PostgreSQL notices within a minute that a machine has gone.
_KEEPALIVES = {"idle": 30, "interval": 10, "count": 3}


@contextmanager
def alive(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    with _lock(instance, run_id, wait=True):
        instance.add_run_tags(run_id, {LOCK_TAG: "held"})
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {LOCK_TAG: "released"})


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    ours = [
        run for run in instance.get_runs(dg.RunsFilter(statuses=_RUNNING)) if WORK_TAG in run.tags
    ]
    holders = [run for run in ours if run.tags.get(LOCK_TAG) == "held"]
    for run in holders:
        with _lock(instance, run.run_id, wait=False) as was_free:
            # It may have ended well since it was listed.
            latest = instance.get_run_by_id(run.run_id) if was_free else None
            if latest and latest.tags[LOCK_TAG] == "held" and not latest.is_finished:
                instance.report_run_failed(run, "The run's process has gone.")
    if ours and not holders and _nothing_has_moved(instance):
        for run in ours:
            instance.report_run_failed(run, "No process has taken up the run.")


def is_busy(instance: dg.DagsterInstance, work: str) -> bool:
    """Whether a run of this kind is waiting or working."""
    fail_dead_runs(instance)
    unfinished = dg.RunsFilter(statuses=_WAITING + _RUNNING, tags={WORK_TAG: work})
    return instance.get_runs_count(unfinished) > 0


def _nothing_has_moved(instance: dg.DagsterInstance) -> bool:
    recent = dg.RunsFilter(
        tags={WORK_TAG: [UPDATE_JOB, EVALUATE_JOB]}, updated_after=now() - TIME_TO_START
    )
    return instance.get_runs_count(recent) == 0


def _lock(instance: dg.DagsterInstance, run_id: str, *, wait: bool) -> AbstractContextManager[bool]:
    """Yields whether the lock was taken."""
    if hasattr(instance.run_storage, "postgres_url"):
        return _advisory_lock(instance.run_storage, run_id, wait)
    return _file_lock(Path(instance.storage_directory()) / "alive" / f"{run_id}.lock", wait)


@contextmanager
def _advisory_lock(storage: Any, name: str, wait: bool) -> Iterator[bool]:
    take = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    with storage.connect() as connection:
        for setting, value in _KEEPALIVES.items():
            connection.execute(text(f"SET tcp_keepalives_{setting} = {value}"))
        reply = connection.scalar(
            text(f"SELECT {take}(hashtextextended(:name, 0))"), {"name": name}
        )
        try:
            yield reply is not False
        finally:
            with suppress(DBAPIError):  # A lost connection has released it already.
                connection.execute(text("SELECT pg_advisory_unlock_all()"))


@contextmanager
def _file_lock(file: Path, wait: bool) -> Iterator[bool]:
    lock = FileLock(file, blocking=wait)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        if lock.is_locked:
            lock.release()
            file.unlink(missing_ok=True)
