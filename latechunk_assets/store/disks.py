"""What a state on a disk needs beyond an object store's operations."""

import os
from contextlib import suppress
from pathlib import Path


def flush(path: Path) -> None:
    """Return once a file's bytes, or a folder's names, would outlast a power cut."""
    # Windows and some network shares cannot flush a folder, and a file may be another user's.
    excused = [OSError] if path.is_dir() else [FileNotFoundError, PermissionError]
    with suppress(*excused):
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def create_in_place(file: Path, data: bytes) -> bool:
    """Write a file unless it exists. For an instant it is empty, which readers take for damage."""
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        return False
    try:
        file.write_bytes(data)
    except OSError:  # Such as a full disk.
        file.unlink()
        raise
    return True
