"""Holds each model still: a hub model at the commit first seen, a folder as a private copy.

So a stranger's commit re-embeds nothing.
"""

from pathlib import Path
from typing import Any

from latechunk_assets.config import Frozen, ModelSettings
from latechunk_assets.encoding.models.model_files import (
    ENCODER_VERSION,
    Model,
    hub_model_folder,
    is_folder,
    locate_model,
    model_files,
)
from latechunk_assets.encoding.models.profiles import choose_profile, declared_profile
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.model_copies import local_copy
from latechunk_assets.store.state import State, new_name

# An empty file for each time that all was to be encoded again. No power cut can lower the count.
_REEMBEDDINGS = "pins/reembeddings"


class Pin(Frozen):
    revision: str
    declared: dict[str, Any]


def resolve_model(state: State, settings: ModelSettings) -> Model:
    """After the first call for a model, this asks no hub."""
    name = settings.name
    stamps = _stamps(Path(name)) if is_folder(name) else None
    pin_name = f"pins/{fingerprint(name, settings.revision, stamps)}.json"
    while (pin := state.load(pin_name, Pin)) is None:
        if state.exists(pin_name):  # It is damaged, and the index knows what it said.
            state.save(pin_name, _new_pin(_as_indexed(state, settings)))
        else:
            state.create(pin_name, _new_pin(settings))
    return Model(
        name=name,
        revision=pin.revision,
        profile=choose_profile(settings, pin.declared),
        encoder=ENCODER_VERSION,
        reembeddings=len(state.files(_REEMBEDDINGS)),
    )


def disown_vectors(state: State) -> None:
    """Give every window a new key, so that no later generation has a vector made before now."""
    state.write(new_name(_REEMBEDDINGS, suffix=""), b"")


def model_folder(state: State, model: Model, *, weights: bool) -> Path:
    """A local folder with the model's files at its revision."""
    if is_folder(model.name):
        return local_copy(state, model)
    return hub_model_folder(model.name, model.revision, weights=weights)


def _new_pin(settings: ModelSettings) -> Pin:
    folder, revision = locate_model(settings, weights=False)
    return Pin(revision=revision, declared=declared_profile(settings.name, folder))


def _as_indexed(state: State, settings: ModelSettings) -> ModelSettings:
    live = Generations(state).live()
    if live and live.recipe.model.name == settings.name and not settings.revision:
        return settings.model_copy(update={"revision": live.recipe.model.revision})
    return settings


def _stamps(folder: Path) -> dict[str, tuple[int, int, int]]:
    statuses = {str(file): file.stat() for file in model_files(folder)}
    return {file: (it.st_size, it.st_mtime_ns, it.st_ctime_ns) for file, it in statuses.items()}
