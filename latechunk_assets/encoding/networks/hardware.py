"""Where and in which precision a model runs. Neither is part of a vector's identity."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from latechunk_assets.config import Precision
from latechunk_assets.encoding.networks.devices import choose_device
from latechunk_assets.errors import LatechunkError, UsageError, first_line

# The first layer from which int8 was measured to keep every vector close to float32's.
# The default model turns a few tokens into attention sinks in layer 15. Rounding before that
# now and then changes which ones, and with them a chunk's vector.
INT8_IS_SOUND_FROM = {
    "nomic-ai/modernbert-embed-base": 15,
    "ibm-granite/granite-embedding-small-english-r2": 0,
}
# A tile stays in the processor's cache from one step to the next.
CPU_TILE_TOKENS = 512
_CAPS_BELOW_BFLOAT16 = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI")


@dataclass(frozen=True, slots=True)
class Arithmetic:
    device: torch.device
    dtype: torch.dtype
    first_int8_layer: int | None = None

    def __str__(self) -> str:
        precision = str(self.dtype).removeprefix("torch.")
        return f"{precision if self.first_int8_layer is None else 'int8'} on {self.device}"


def choose_arithmetic(
    precision: Precision, device_name: str = "auto", model_name: str = ""
) -> Arithmetic:
    """The fastest that is known to be sound. bfloat16 is far slower where it is emulated."""
    device = choose_device(device_name)
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    has_int8 = device.type == "cpu" and has_onednn()
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
        has_bfloat16 = bool(features.get("avx512_bf16")) and cap not in _CAPS_BELOW_BFLOAT16
    native = torch.bfloat16 if has_bfloat16 else torch.float32

    if precision == "auto":
        sound_from = INT8_IS_SOUND_FROM.get(model_name.lower()) if has_int8 else None
        return Arithmetic(device, native, sound_from)
    if precision != "int8":
        return Arithmetic(device, getattr(torch, precision))
    if not has_int8:
        raise UsageError('int8 runs on x86 processors with AVX2. Set model.precision = "auto".')
    return Arithmetic(device, native, first_int8_layer=0)


def has_onednn() -> bool:
    """Whether the processor is one that oneDNN's kernels were tried on."""
    return bool(torch.cpu.get_capabilities().get("avx2")) and torch.backends.mkldnn.is_available()


def keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc reuses smaller ones without page faults."""
    torch.empty(31 << 20, dtype=torch.uint8)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file format and each architecture fails in its own way.
        raise LatechunkError(
            f"Cannot load the model in {folder}: {first_line(error)} "
            "Check that its files are whole."
        ) from error
