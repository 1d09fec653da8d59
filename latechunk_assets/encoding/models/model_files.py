"""A model at one exact revision, and the files that make it up."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.config import Frozen, ModelSettings
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.models.profiles import Profile, choose_profile, declared_profile
from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.fingerprint import file_sha256, fingerprint

ENCODER_VERSION = 2
"""Raise this when the same window would get other vectors, by more than rounding."""
DESCRIPTIONS = ("*.json",)
_WEIGHTS_AND_CODE = ("*.safetensors", "*.py")
_PICKLED_WEIGHTS = "pytorch_model*.bin"
_OTHER_RUNTIMES = ("onnx/*", "openvino/*")


class Model(Frozen):
    name: str
    revision: str
    """A hub commit, or a hash of a folder's files."""
    profile: Profile
    encoder: int = 1
    """The `ENCODER_VERSION` that makes its vectors."""
    reembeddings: int = 0
    """How often the user has asked to encode everything again."""

    def window_key(self, window: Window) -> str:
        """A hash of all that a window's vectors depend on."""
        is_query = window.role == "query"
        adapter = self.profile.query_adapter if is_query else self.profile.document_adapter
        again = f":{self.reembeddings}" if self.reembeddings else ""
        return window.key(f"{self.encoder}:{self.revision}:{adapter}{again}")


@lru_cache(maxsize=16)
def hub_model_folder(name: str, revision: str | None, *, weights: bool) -> Path:
    """The folder that holds a hub model's files. It is named after the commit."""
    folder = _download(name, revision, DESCRIPTIONS, quiet=True)
    if weights:
        is_here = any(folder.glob("*.safetensors")) or any(folder.glob(_PICKLED_WEIGHTS))
        _download(name, folder.name, _WEIGHTS_AND_CODE, quiet=is_here)
        if not any(folder.glob("*.safetensors")):
            _download(name, folder.name, [_PICKLED_WEIGHTS], quiet=is_here)
    return folder


def _download(name: str, revision: str | None, patterns: Sequence[str], *, quiet: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    wanted: dict[str, Any] = {
        "allow_patterns": list(patterns),
        "ignore_patterns": list(_OTHER_RUNTIMES),
    }
    try:
        with disable_progress_bars() if quiet else nullcontext():
            return Path(snapshot_download(name, revision=revision, **wanted))
    except (OSError, HFValidationError) as error:
        at = f" at revision {revision}" if revision else ""
        raise UsageError(
            f"The model {name}{at} is neither a folder nor to be had from the hub "
            f"({type(error).__name__}). Check its name, your connection and your access to it."
        ) from None


def model_files(folder: Path) -> list[Path]:
    """The files of a model folder that can change its vectors."""
    if not (folder / "config.json").is_file():
        raise UsageError(f"{folder} holds no config.json. Point model.name at a model's folder.")
    patterns = (*DESCRIPTIONS, *_WEIGHTS_AND_CODE, _PICKLED_WEIGHTS)
    return sorted(
        file
        for pattern in patterns
        for file in (*folder.glob(pattern), *folder.glob(f"[!.]*/{pattern}"))
        if not file.parent.name.startswith("checkpoint-") or file.parent == folder
    )


def folder_revision(folder: Path) -> str:
    files = model_files(folder)
    return fingerprint({file.relative_to(folder).as_posix(): file_sha256(file) for file in files})


def is_folder(name: str) -> bool:
    """The settings have made every folder's path absolute."""
    return Path(name).is_absolute()


def locate_model(settings: ModelSettings, *, weights: bool) -> tuple[Path, str]:
    """The folder and the revision that the settings name just now."""
    if is_folder(settings.name):
        return Path(settings.name), folder_revision(Path(settings.name))
    folder = hub_model_folder(settings.name, settings.revision, weights=weights)
    return folder, folder.name


def open_model(settings: ModelSettings) -> tuple[Model, Path]:
    """A model and its folder, for use outside a project."""
    folder, revision = locate_model(settings, weights=True)
    profile = choose_profile(settings, declared_profile(settings.name, folder))
    model = Model(name=settings.name, revision=revision, profile=profile, encoder=ENCODER_VERSION)
    return model, folder


@lru_cache(maxsize=4)
def load_tokenizer(folder: Path) -> Tokenizer:
    if not (folder / "tokenizer.json").is_file():
        raise LatechunkError(
            f"{folder} holds no tokenizer.json, which gives each token's place in the text. "
            "Save the model with a fast tokenizer."
        )
    return Tokenizer(folder / "tokenizer.json")
