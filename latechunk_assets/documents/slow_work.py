"""What a reader can ask for when each page takes seconds, as in OCR."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_REPORT: ContextVar[Callable[[int, int], None] | None] = ContextVar("report", default=None)
_FOLDER: ContextVar[Path | None] = ContextVar("folder", default=None)


def report_progress(done: int, total: int) -> None:
    """Show the user how many pages are done, and start the time limit afresh."""
    if report := _REPORT.get():
        report(done, total)


def kept_folder() -> Path | None:
    """Where to keep results for the next reading of the same bytes. It may not exist yet."""
    return _FOLDER.get()


@contextmanager
def supporting(report: Callable[[int, int], None], folder: Path | None) -> Iterator[None]:
    """Answer the two functions above while one file is read."""
    earlier_report, earlier_folder = _REPORT.set(report), _FOLDER.set(folder)
    try:
        yield
    finally:
        _REPORT.reset(earlier_report)
        _FOLDER.reset(earlier_folder)
