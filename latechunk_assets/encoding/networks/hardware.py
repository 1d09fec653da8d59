"""In which precision a model runs. Neither that nor the device is part of a vector's identity."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from latechunk_assets.config import Precision
from latechunk_assets.encoding.networks.devices import blaming, choose_device, is_device_failure
from latechunk_assets.encoding.networks.kernels.instructions import (
    Instructions,
    usable_instructions,
)
from latechunk_assets.errors import LatechunkError, UsageError, first_line

# The models whose int8 vectors were measured to pass the rule in docs/speed.md.
SOUND_IN_INT8 = (
    "nomic-ai/modernbert-embed-base",
    "ibm-granite/granite-embedding-small-english-r2",
    "ibm-granite/granite-embedding-english-r2",
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "ibm-granite/granite-embedding-311m-multilingual-r2",
)
# A slice of this many tokens stays in the processor's cache from one step to the next.
CPU_SLICE_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Arithmetic:
    device: torch.device
    dtype: torch.dtype
    int8: Instructions | None = None
    """What multiplies the linear layers in int8, if they are."""

    def __str__(self) -> str:
        precision = "int8" if self.int8 else str(self.dtype).removeprefix("torch.")
        return f"{precision} on {self.device}"


def choose_arithmetic(
    precision: Precision, device_name: str = "auto", model_name: str = ""
) -> Arithmetic:
    """The fastest that is known to be sound. bfloat16 is far slower where it is emulated."""
    device = choose_device(device_name)
    int8 = next(iter(usable_instructions()), None) if device.type == "cpu" else None
    native = torch.bfloat16 if _has_bfloat16(device, int8) else torch.float32
    if precision == "auto":
        return Arithmetic(device, native, int8 if model_name.lower() in SOUND_IN_INT8 else None)
    if precision != "int8":
        return Arithmetic(device, getattr(torch, precision))
    if int8 is None:
        raise UsageError(
            f"int8 runs on x86 processors with AVX2, and the model's device, {device}, is not one. "
            'Set model.precision = "auto".'
        )
    return Arithmetic(device, native, int8)


def _has_bfloat16(device: torch.device, instructions: Instructions | None) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # On a processor, torch reaches the bfloat16 units only through oneDNN.
    has_units = instructions is not None and instructions.attention_dtype == torch.bfloat16
    return has_units and torch.backends.mkldnn.is_available()


def keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc reuses smaller ones without page faults."""
    torch.empty(31 << 20, dtype=torch.uint8)


@contextmanager
def loading(folder: Path, device: torch.device) -> Iterator[None]:
    """A failure is put down to the model's files, unless it is the device's."""
    with blaming(device):
        try:
            yield
        except Exception as error:  # Each file format and each architecture fails in its own way.
            if isinstance(error, LatechunkError) or is_device_failure(error):
                raise
            raise LatechunkError(
                f"Cannot load the model in {folder}: {first_line(error)} "
                "Check that its files are whole."
            ) from error
