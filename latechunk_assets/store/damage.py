"""Tells the files that a power cut has left empty or cut short, by how each kind should end."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from latechunk_assets.store.state import State

_ENDINGS = {".parquet": b"PAR1", ".manifest": b"LANC", ".html": b"</html>"}
_TAIL_BYTES = 16
# For more, one listing of their folder is quicker than asking for each.
_FEW_FILES = 3


def is_cut(file: Path) -> bool:
    """A file that is missing is not cut, and nor is one of a kind that has no fixed ending."""
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif ending := _ENDINGS.get(file.suffix):
            with file.open("rb") as stream:
                size = stream.seek(0, os.SEEK_END)
                stream.seek(max(size - _TAIL_BYTES, 0))
                return size < _TAIL_BYTES or not stream.read().rstrip().endswith(ending)
    except ValueError:
        return True
    except FileNotFoundError:
        pass
    return False


def lost(state: State, names: Collection[str]) -> set[str]:
    """Those of one folder's files that are missing or cut. A bucket shows no object in part."""
    if isinstance(folder := state.location, Path):
        return {it for it in names if not (folder / it).is_file() or is_cut(folder / it)}
    if len(names) <= _FEW_FILES:
        return {name for name in names if not state.exists(name)}
    return set(names) - state.files(next(iter(names)).partition("/")[0]).keys()
