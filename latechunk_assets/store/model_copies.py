"""Private copies of the models that are folders.

A generation keeps the weights that made it while someone overwrites the folder they came from.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path

from latechunk_assets.encoding.models.model_files import Model, folder_revision, model_files
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.state import State

FOLDER = "models"
# Written last, with a fingerprint of the other files' sizes. Format 1 left it empty.
_SEAL = "copied"
_BLOCK_BYTES = 8_000_000


def copy_name(model: Model) -> str:
    return f"{FOLDER}/{model.revision}"


def local_copy(state: State, model: Model) -> Path:
    """A whole copy on this machine's disk, made now if there is none."""
    here, copy = State(state.local_folder), copy_name(model)
    in_bucket = not isinstance(state.location, Path)
    if not (state.exists(f"{copy}/{_SEAL}") if in_bucket else _is_whole(state, copy)):
        _copy_original(state, model)
    if state.location != here.location and not _is_whole(here, copy):
        # A state in a bucket hands the model to machines that have no such folder.
        for name in _sizes(state, copy):
            with state.open(name) as file:
                here.write(name, iter(partial(file.read, _BLOCK_BYTES), b""))
        _seal(here, copy)
    return state.local_folder / copy


def unsound_copies(state: State) -> list[str]:
    """Those that were finished, and whose files are not as their seal says."""
    if state.format == 1 or not isinstance(state.location, Path):
        return []
    copies = (name.removesuffix(f"/{_SEAL}") for name in state.files(FOLDER, f"/{_SEAL}"))
    return [copy for copy in copies if not _is_sealed(state, copy)]


def mend_copies(state: State) -> None:
    for copy in unsound_copies(state):
        if _is_whole(state, copy):
            _seal(state, copy)
        else:
            state.delete_all(copy)


def _copy_original(state: State, model: Model) -> None:
    original, copy = Path(model.name), copy_name(model)
    for file in model_files(original):
        state.write(f"{copy}/{file.relative_to(original).as_posix()}", file)
    if folder_revision(original) != model.revision:
        state.delete_all(copy)
        raise LatechunkError(f"The model in {original} has changed. Run `latechunk index`.")
    _seal(state, copy)


def _is_whole(state: State, copy: str) -> bool:
    """Where the seal cannot say, the files' hashes do."""
    if _is_sealed(state, copy):
        return True
    with suppress(LatechunkError):
        return copy == f"{FOLDER}/{folder_revision(Path(state.path(copy)))}"
    return False


def _is_sealed(state: State, copy: str) -> bool:
    return state.read(f"{copy}/{_SEAL}") == fingerprint(_sizes(state, copy)).encode()


def _seal(state: State, copy: str) -> None:
    state.write(f"{copy}/{_SEAL}", fingerprint(_sizes(state, copy)).encode())


def _sizes(state: State, copy: str) -> dict[str, int]:
    names = state.sizes(copy).items()
    return {name: size for name, size in names if not name.endswith((f"/{_SEAL}", ".pyc"))}
