"""Follows a project from generation to generation, and keeps the newest that can be read open."""

import gc
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from latechunk_assets.config import load_settings
from latechunk_assets.errors import UsageError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.snapshot import OpenGeneration
from latechunk_assets.store.records import Generation
from latechunk_assets.terminal import printable

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_RETRIES = 5
WARNINGS_REMEMBERED = 1_000

log = logging.getLogger("latechunk")
# So that an `Index` made for one request loads nothing that another has loaded.
_IN_USE: WeakValueDictionary[object, OpenGeneration] = WeakValueDictionary()


class Follower:
    """Threads may share it."""

    def __init__(self, config_file: Path) -> None:
        project = Project.open(config_file)
        self._current = _opened(project, project.generations.require_searchable())
        self._moving = threading.Lock()
        self._is_kept_warm = False
        self._retry_at = 0.0
        self.warn_once = lru_cache(WARNINGS_REMEMBERED)(_warn)

    def current(self) -> OpenGeneration:
        if not self._is_kept_warm:
            self._catch_up()
        return self._current

    @contextmanager
    def kept_warm(self) -> Iterator[None]:
        stopped = threading.Event()
        thread = threading.Thread(target=self._follow, args=[stopped], daemon=True)
        self._is_kept_warm = True
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
            self._is_kept_warm = False

    def _follow(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            self._catch_up()
            stopped.wait(SECONDS_BETWEEN_LOOKS)

    def _catch_up(self) -> None:
        """One thread opens what is new. The others meanwhile use what is open."""
        if time.monotonic() < self._retry_at or not self._moving.acquire(blocking=False):
            return
        try:
            newest = self._newest()
            if self._is_kept_warm or self._current.is_warm:
                newest.warm_up()
            if self._is_kept_warm:
                newest.searcher.directory.load()
            if newest is not self._current:
                self._current = newest
                gc.collect()  # Its caches refer to the old one, which would else stay for long.
        except Exception as error:  # Whatever is wrong with the new one, the old one still works.
            self._retry_at = time.monotonic() + SECONDS_BETWEEN_RETRIES
            self.warn_once(f"Staying on generation {self._current.generation.number}: {error}")
        finally:
            self._moving.release()

    def _newest(self) -> OpenGeneration:
        current, project = self._current, self._current.project
        try:
            if load_settings(project.config_file) != project.settings:
                project = Project.open(project.config_file)
        except UsageError as error:
            self.warn_once(f"Keeping the last good settings: {error}")
        generations, is_same = project.generations, project is current.project
        # Reading one manifest is quicker than checking that a generation is whole.
        if is_same and generations.get(generations.newest_number()) == current.generation:
            return current
        return _opened(project, generations.require_searchable())


def _opened(project: Project, generation: Generation) -> OpenGeneration:
    # What a parent process opened does not survive a fork.
    key = os.getpid(), project.config_file, repr(project.settings), repr(generation)
    return _IN_USE.get(key) or _IN_USE.setdefault(key, OpenGeneration(project, generation))


def _warn(message: str) -> None:
    log.warning(printable(message))
