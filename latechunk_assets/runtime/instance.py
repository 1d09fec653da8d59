"""A project's own Dagster instance: SQLite on one machine, or PostgreSQL and Celery on many."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from sqlalchemy.exc import DatabaseError

from latechunk_assets.errors import LatechunkError, first_line
from latechunk_assets.project import Project
from latechunk_assets.runtime.home import prepare_home, setup_lock
from latechunk_assets.runtime.interrupts import redelivering_interrupts
from latechunk_assets.runtime.liveness import fail_dead_runs
from latechunk_assets.runtime.services import check_services
from latechunk_assets.runtime.tags import register_shards


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    check_services(project)
    home = prepare_home(project)
    try:
        with setup_lock(home):
            instance = dg.DagsterInstance.from_config(str(home))
            register_shards(instance, project.shards)
            fail_dead_runs(instance)
        with instance, redelivering_interrupts():
            yield instance
    except DatabaseError as error:
        remedy = f"Check the free space, or delete {home}, which holds nothing of the index."
        raise LatechunkError(
            f"Dagster cannot use its record of runs: {first_line(error.orig or error)}. "
            + ("Check PostgreSQL." if project.settings.workers.enabled else remedy)
        ) from None
