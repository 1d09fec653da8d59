"""Tells a working run from one whose process was killed, which Dagster leaves STARTED for ever.

A run holds a lock of its own, which is released however its process ends: by PostgreSQL where
that is Dagster's storage, and else by the system, on a file.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from socket import gethostname
from typing import Any

import dagster as dg
from filelock import FileLock, Timeout
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from latechunk_assets.runtime.home import is_ours
from latechunk_assets.runtime.tags import POOLS, WORK_TAG
from latechunk_assets.store.records import now

LOCK_TAG = "latechunk/lock"
HOST_TAG = "latechunk/host"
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
        instance.add_run_tags(run_id, {LOCK_TAG: "held", HOST_TAG: gethostname()})
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {LOCK_TAG: "released"})


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """In a host's deployment only what is certain: a run may start slowly there, or far away."""
    is_own = is_ours(instance.root_directory)
    runs = [run for run in instance.get_runs(dg.RunsFilter(statuses=_RUNNING)) if _pools(run)]
    holders = [run for run in runs if run.tags.get(LOCK_TAG) == "held"]
    for run in holders:
        is_in_reach = _has_postgres(instance) or run.tags.get(HOST_TAG) == gethostname()
        if is_own or (is_in_reach and WORK_TAG in run.tags):
            _fail_if_unlocked(instance, run)
    if is_own and runs and not holders and _nothing_has_moved(instance):
        for run in runs:
            instance.report_run_failed(run, "No process has taken up the run.")


def is_busy(instance: dg.DagsterInstance, *pools: str) -> bool:
    """Whether a run in one of these pools is waiting or working."""
    fail_dead_runs(instance)
    unfinished = instance.get_runs(dg.RunsFilter(statuses=_WAITING + _RUNNING))
    return any(_pools(run).intersection(pools) for run in unfinished)


def _pools(run: dg.DagsterRun) -> set[str]:
    """Those of ours. A run that an earlier release began has only its tag."""
    found = run.run_op_concurrency and run.run_op_concurrency.all_pools
    return set(POOLS).intersection(found or (POOLS if WORK_TAG in run.tags else ()))


def _fail_if_unlocked(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    with _lock(instance, run.run_id, wait=False) as was_free:
        # It may have ended well since it was listed.
        latest = instance.get_run_by_id(run.run_id) if was_free else None
        if latest and latest.tags[LOCK_TAG] == "held" and not latest.is_finished:
            instance.report_run_failed(run, "The run's process has gone.")


def _nothing_has_moved(instance: dg.DagsterInstance) -> bool:
    return instance.get_runs_count(dg.RunsFilter(updated_after=now() - TIME_TO_START)) == 0


def _has_postgres(instance: dg.DagsterInstance) -> bool:
    return hasattr(instance.run_storage, "postgres_url")


def _lock(instance: dg.DagsterInstance, run_id: str, *, wait: bool) -> AbstractContextManager[bool]:
    """Yields whether the lock was taken."""
    if _has_postgres(instance):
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
