"""Files and folders that an export makes."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from latechunk_assets.errors import LatechunkError, UsageError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields where to write a file or folder, which takes the place of `path` once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    _discard(partial)
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise LatechunkError(f"Cannot write {path}: {error.strerror}. Choose another.") from None
    finally:
        _discard(partial)


def plain_name(name: str) -> str:
    """For a name that becomes a folder, or a part of a URL."""
    if not re.fullmatch(r"\w[\w.-]{0,62}", name):
        raise UsageError(
            f"{name!r} cannot be the name. Use up to 63 letters, digits, underscores, "
            "and dots or hyphens after the first."
        )
    return name


def _discard(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
