"""The folder in which a project's own Dagster instance lives. Nothing here imports Dagster."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from filelock import FileLock
from platformdirs import user_state_path

from latechunk_assets.fingerprint import fingerprint, fingerprint_bytes
from latechunk_assets.project import Project
from latechunk_assets.store.records import now

_SETUP_LOCK = "setup.lock"
_OUR_MARK = "made-by-latechunk"
_RECORD_FOLDERS = ("history", "schedules")
_DATABASES = (
    "history/runs.db",
    "history/runs/index.db",
    "history/runs/.db",
    "schedules/schedules.db",
)
# Dagster uses its home as a glob and in URLs. With these, it would miss its settings.
_NOT_LITERAL = frozenset("[*?%")
# The fingerprints of the dagster.yaml files that earlier releases wrote.
_EARLIER_SETTINGS = {"3b7f81105ea961262ab55d3882bb711a", "fa1288c0d052072c5c7e16a3c7a75e49"}


def home_of(project: Project) -> Path:
    """The folder for DAGSTER_HOME. A user may edit the dagster.yaml in it."""
    home = project.state.local_folder / _kind(project)
    if _NOT_LITERAL.intersection(str(home)):
        return user_state_path("latechunk") / fingerprint(str(home))
    return home


def setup_lock(home: Path) -> FileLock:
    """Two processes that create Dagster's databases at once trip over each other."""
    return FileLock(home / _SETUP_LOCK)


def is_ours(home: str) -> bool:
    """False for the deployment that hosts our assets, which is not ours to manage."""
    return Path(home, _OUR_MARK).exists()


def prepare_home(project: Project) -> Path:
    home = home_of(project)
    home.mkdir(parents=True, exist_ok=True)
    with setup_lock(home):
        (home / _OUR_MARK).touch()
        _write_settings(home / "dagster.yaml", _kind(project))
        if damaged_databases(home):
            _set_record_aside(home)
    return home


def damaged_databases(home: Path) -> list[Path]:
    return [file for name in _DATABASES if (file := home / name).exists() and _is_damaged(file)]


def become(project: Project, module: str, *arguments: str) -> NoReturn:
    """Replace this process with one that runs Dagster or Celery, led to this project."""
    home = prepare_home(project)
    os.environ.update(DAGSTER_HOME=str(home), LATECHUNK_CONFIG=str(project.config_file))
    # Both import from their working folder, and Dagster reads a .env there, so it must be ours.
    os.chdir(home)
    command = [sys.executable, "-m", module, *arguments]
    if sys.platform == "win32":
        # There, exec splits an argument at its spaces, and hands the terminal back at once.
        with subprocess.Popen(command) as child:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child hears Ctrl-C too.
            sys.exit(child.wait())
    # Started in the background, Dagster would inherit deafness to Ctrl-C, and extend it to `kill`.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, command)


class Agreement:
    """A note that Dagster's record has not moved since it was seen to match the index.

    It spares an `index` that has nothing to do the second that Dagster takes to load.
    """

    def __init__(self, home: Path | str) -> None:
        self._file = Path(home, _RECORD_FOLDERS[0], "agreed")

    def holds(self, project: Project) -> bool:
        with suppress(OSError):
            return self._file.read_bytes() == _terms(project)
        return False

    def note(self, project: Project) -> None:
        with suppress(FileNotFoundError):  # The record is in PostgreSQL, where others write too.
            self._file.write_bytes(_terms(project))

    def end(self) -> None:
        self._file.unlink(missing_ok=True)


def _terms(project: Project) -> bytes:
    """They lapse each day, when the index is due its check."""
    generations, today = project.generations.numbers()[-1:], now().date()
    return fingerprint(generations, project.settings, version("latechunk"), today).encode()


def _kind(project: Project) -> str:
    return "dagster-workers" if project.settings.workers.enabled else "dagster"


def _write_settings(file: Path, kind: str) -> None:
    """Replaces a copy that is cut short or from an earlier release, and leaves an edited one."""
    ours = resources.files(__package__).joinpath(f"{kind}.yaml").read_bytes()
    found = file.read_bytes() if file.exists() else b""
    if found != ours and (ours.startswith(found) or fingerprint_bytes(found) in _EARLIER_SETTINGS):
        file.write_bytes(ours)


def _is_damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("SELECT name FROM sqlite_master").fetchall()
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    # The one without a name is for events outside runs. It is made without our lock.
    return database.name != ".db" and not database.stat().st_size


def _set_record_aside(home: Path) -> None:
    """It holds nothing of the index, and the next update writes a new one."""
    aside = home / "damaged"
    shutil.rmtree(aside, ignore_errors=True)
    aside.mkdir()
    for name in _RECORD_FOLDERS:
        with suppress(FileNotFoundError):
            (home / name).rename(aside / name)
