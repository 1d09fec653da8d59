"""A LanceDB table as files. Looking at them takes a thousandth of the time of importing LanceDB."""

import json
import uuid
from pathlib import Path

from latechunk_assets.store.damage import is_cut
from latechunk_assets.store.records import VectorVersion
from latechunk_assets.store.state import State

LANCE_FOLDER = "lancedb"
_LAST_VERSION = 2**64 - 1


def table_folder(table: str) -> str:
    return f"{LANCE_FOLDER}/{table}.lance"


def tag_file(version: VectorVersion) -> str:
    return f"{table_folder(version.table)}/{_tag(version)}"


def with_sizes(state: State, version: VectorVersion) -> VectorVersion:
    """Record the table's files as they are, now that the version has been written."""
    return version.model_copy(update={"sizes": _sizes(state, version)})


def is_untouched(state: State, version: VectorVersion) -> bool:
    """Whether nothing has been written, lost or cut since this version."""
    return bool(version.sizes) and _sizes(state, version) == version.sizes


def lost_files(state: State, version: VectorVersion) -> list[str]:
    """The recorded files that are missing or cut, whichever version they belong to."""
    folder, sizes = table_folder(version.table), _sizes(state, version)
    if not version.sizes:  # Format 1 recorded none.
        return [] if sizes.get(_tag(version)) else [tag_file(version)]
    return [f"{folder}/{name}" for name, size in version.sizes.items() if sizes.get(name) != size]


def is_readable(state: State, version: VectorVersion) -> bool:
    """Whether every file that this version reads is whole."""
    lost, folder = lost_files(state, version), table_folder(version.table)
    if not lost:
        return True
    if tag_file(version) in lost:
        return False
    number = json.loads(state.read(tag_file(version)) or b"")["version"]
    manifest_file = f"{folder}/_versions/{_LAST_VERSION - number:020}.manifest"
    if manifest_file in lost:
        return False
    # A manifest names the files that it needs. It also quotes its change, with those it gave up.
    manifest = state.read(manifest_file) or b""
    for name in version.sizes:
        if name.startswith(f"_transactions/{number - 1}-") and f"{folder}/{name}" not in lost:
            manifest = manifest.replace(state.read(f"{folder}/{name}") or b"", b"")
    return not any(_is_needed(name.removeprefix(f"{folder}/"), manifest) for name in lost)


def drop_cut_versions(state: State, table: str) -> bool:
    """Lance opens no version of a table while its newest is cut short. Say if there were any."""
    if not isinstance(state.location, Path):
        return False
    cut = list(filter(is_cut, (state.location / table_folder(table) / "_versions").glob("*")))
    for file in cut:
        file.unlink(missing_ok=True)
    return bool(cut)


def _is_needed(name: str, manifest: bytes) -> bool:
    match name.split("/"):
        case ["data", file]:
            return file.encode() in manifest
        case ["_indices", index, *_]:
            return uuid.UUID(index).bytes in manifest
        case ["_transactions" | "_versions" | "_refs", *_]:
            return False
    return True


def _tag(version: VectorVersion) -> str:
    return f"_refs/tags/{version.tag}.json"


def _sizes(state: State, version: VectorVersion) -> dict[str, int]:
    """All but the note of the newest version, which is the one file that Lance overwrites."""
    folder = table_folder(version.table)
    sizes = {name.removeprefix(f"{folder}/"): size for name, size in state.sizes(folder).items()}
    return {name: size for name, size in sizes.items() if not name.endswith("_hint.json")}
