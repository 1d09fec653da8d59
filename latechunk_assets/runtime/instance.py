"""A project's own Dagster instance: SQLite on one machine, or PostgreSQL and Celery on many."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import NoReturn

import dagster as dg
from filelock import FileLock
from platformdirs import user_state_path
from sqlalchemy.exc import DatabaseError

from latechunk_assets.errors import LatechunkError, UsageError, first_line, needs_extra
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.runtime.interrupts import redelivering_interrupts
from latechunk_assets.runtime.liveness import fail_dead_runs
from latechunk_assets.runtime.tags import register_shards

SERVICES = {"LATECHUNK_POSTGRES_URL": "postgresql", "LATECHUNK_REDIS_URL": "redis"}
_SETUP_LOCK = "setup.lock"
# Dagster uses its home as a glob and in URLs. With these, it would miss its settings.
_NOT_LITERAL = frozenset("[*?%")


def prepare_home(project: Project) -> Path:
    """The folder for DAGSTER_HOME. A user may edit the dagster.yaml in it."""
    name = "dagster-workers" if project.settings.workers.enabled else "dagster"
    if project.settings.workers.enabled:
        _check_services()
    home = project.state.local_folder / name
    if _NOT_LITERAL.intersection(str(home)):
        home = user_state_path("latechunk") / fingerprint(str(home))
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / _SETUP_LOCK):
        settings = home / "dagster.yaml"
        if not settings.exists() or not settings.stat().st_size:
            settings.write_bytes(resources.files(__package__).joinpath(f"{name}.yaml").read_bytes())
    return home


def become(project: Project, module: str, *arguments: str) -> NoReturn:
    """Replace this process with Dagster's or Celery's own command, led to this project."""
    home = prepare_home(project)
    os.environ.update(DAGSTER_HOME=str(home), LATECHUNK_CONFIG=str(project.config_file))
    # Both import from their working folder, and Dagster reads a .env there, so it must be ours.
    os.chdir(home)
    # Started in the background, Dagster would inherit deafness to Ctrl-C, and extend it to `kill`.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    python = [sys.executable, "-W", "ignore:Function `dev_command`"]
    os.execv(sys.executable, [*python, "-m", module, *arguments])


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    home = prepare_home(project)
    try:
        # Two processes that create Dagster's databases at once trip over each other.
        with FileLock(home / _SETUP_LOCK):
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


def _check_services() -> None:
    """Their own clients would retry for minutes, or quote a password."""
    with needs_extra("distributed"):
        import dagster_celery  # noqa: F401
        import dagster_postgres  # noqa: F401
        import psycopg2
        import redis

    connect = {
        "postgresql": lambda url: psycopg2.connect(url, connect_timeout=10).close(),
        "redis": lambda url: redis.from_url(url, socket_connect_timeout=10).ping(),
    }
    for variable, scheme in SERVICES.items():
        url = os.environ.get(variable, "")
        wrong = UsageError(f"workers.enabled needs {variable}, set to a valid {scheme}:// URL.")
        if not url.startswith(scheme):
            raise wrong
        try:
            connect[scheme](url)
        except (psycopg2.OperationalError, redis.RedisError) as error:
            raise LatechunkError(
                f"Cannot use the server at {variable}: {first_line(error).rstrip('.')}. Check both."
            ) from None
        except (psycopg2.Error, ValueError):
            raise wrong from None
