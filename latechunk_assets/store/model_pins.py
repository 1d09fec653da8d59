"""Holds each model still: a hub model at the commit first seen, a folder as a private copy.

So a stranger's commit re-embeds nothing, and the live generation keeps the weights that made it
while someone overwrites the folder they came from.
"""

from functools import partial
from pathlib import Path
from typing import Any

from latechunk_assets.config import Frozen, ModelSettings
from latechunk_assets.encoding.models.model_files import (
    Model,
    folder_revision,
    hub_model_folder,
    is_folder,
    locate_model,
    model_files,
)
from latechunk_assets.encoding.models.profiles import choose_profile, declared_profile
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.state import State

COPIES_FOLDER = "models"
_COPIED = "copied"
_BLOCK_BYTES = 8_000_000


class Pin(Frozen):
    revision: str
    declared: dict[str, Any]


def resolve_model(state: State, settings: ModelSettings) -> Model:
    """After the first call for a model, this reads one small file and asks no hub."""
    name = settings.name
    stamps = _stamps(Path(name)) if is_folder(name) else None
    pin_name = f"pins/{fingerprint(name, settings.revision, stamps)}.json"
    while (pin := state.load(pin_name, Pin)) is None:
        folder, revision = locate_model(settings, weights=False)
        state.create(pin_name, Pin(revision=revision, declared=declared_profile(name, folder)))
    return Model(name=name, revision=pin.revision, profile=choose_profile(settings, pin.declared))


def model_folder(state: State, model: Model, *, weights: bool) -> Path:
    """A local folder with the model's files at its revision."""
    if not is_folder(model.name):
        return hub_model_folder(model.name, model.revision, weights=weights)
    original, copy = Path(model.name), f"{COPIES_FOLDER}/{model.revision}"
    if not state.exists(f"{copy}/{_COPIED}"):
        for file in model_files(original):
            state.write(f"{copy}/{file.relative_to(original).as_posix()}", file)
        if folder_revision(original) != model.revision:
            state.delete_all(copy)
            raise LatechunkError(f"{original} changed while it was read. Run `latechunk index`.")
        state.write(f"{copy}/{_COPIED}", b"")
    # A state in a bucket hands the model to machines that have no such folder.
    here = State(state.local_folder)
    if not here.exists(f"{copy}/{_COPIED}"):
        for name in sorted(state.files(copy), key=lambda name: name.endswith(_COPIED)):
            with state.open(name) as file:
                here.write(name, iter(partial(file.read, _BLOCK_BYTES), b""))
    return state.local_folder / copy


def _stamps(folder: Path) -> dict[str, tuple[int, int, int]]:
    statuses = {str(file): file.stat() for file in model_files(folder)}
    return {file: (it.st_size, it.st_mtime_ns, it.st_ctime_ns) for file, it in statuses.items()}
