"""Finds the damage that lies outside the live generation, and clears it away."""

from pathlib import Path

from latechunk_assets.store import model_copies
from latechunk_assets.store.damage import is_cut
from latechunk_assets.store.generations import FOLDER as MANIFESTS_FOLDER
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.state import State


def damage_found(state: State) -> list[str]:
    files = [*state.damaged_stamps(), *_cut_files(state), *model_copies.unsound_copies(state)]
    return [
        *(f"generation {number} is damaged" for number in Generations(state).broken()),
        *(f"{state.path(name)} is damaged" for name in files),
    ]


def clear_damage(state: State) -> None:
    """What goes here can be made again, or could not be read anyway."""
    generations = Generations(state)
    live = generations.live()
    if live is None or live.damaged:
        return  # A damaged manifest holds its number until there is a higher one.
    for number in generations.broken():
        if number < live.number:
            generations.delete(number)
    for name in _cut_files(state):
        state.delete(name)
    model_copies.mend_copies(state)
    if state.damaged_stamps():
        state.stamp()


def _cut_files(state: State) -> list[str]:
    if not isinstance(folder := state.location, Path):
        return []
    apart = (f"{MANIFESTS_FOLDER}/", f"{model_copies.FOLDER}/")
    return [it for it in state.own_files() if not it.startswith(apart) and is_cut(folder / it)]
