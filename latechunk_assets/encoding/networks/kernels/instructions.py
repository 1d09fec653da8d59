"""What each kind of processor multiplies in one instruction, and how large a tile suits it."""

import os
from dataclasses import dataclass

import torch


@dataclass(frozen=True, slots=True)
class Instructions:
    name: str
    features: tuple[str, ...]
    """In torch's spelling."""
    places: int
    """The 32-bit numbers in a register."""
    registers: int
    """The registers that hold one number for each token of a tile."""
    rows: int
    """The outputs summed at once. With `registers` for each, they fill most of the processor's."""

    @property
    def tile(self) -> int:
        return self.places * self.registers

    @property
    def has_vnni(self) -> bool:
        return any("vnni" in feature for feature in self.features)

    @property
    def attention_dtype(self) -> torch.dtype:
        return torch.bfloat16 if "avx512_bf16" in self.features else torch.float32


_AVX2 = ("avx2", "fma3")
_AVX512 = (*_AVX2, "avx512_f", "avx512_bw", "avx512_dq", "avx512_vl", "avx512_vnni")
# The fastest comes first. The names are those of ONEDNN_MAX_CPU_ISA.
_KINDS = (
    Instructions("AVX512_CORE_BF16", (*_AVX512, "avx512_bf16"), places=16, registers=3, rows=8),
    Instructions("AVX512_CORE_VNNI", _AVX512, places=16, registers=3, rows=8),
    Instructions("AVX2_VNNI", (*_AVX2, "avx_vnni"), places=8, registers=3, rows=4),
    Instructions("AVX2", _AVX2, places=8, registers=2, rows=4),
)
_CAPS = {kind.name: place for place, kind in enumerate(_KINDS)} | {
    "AVX512_CORE": len(_KINDS) - 1,
    "AVX": len(_KINDS),
    "SSE41": len(_KINDS),
}


def usable_instructions() -> list[Instructions]:
    """Those that this processor has, the fastest first. The variable that caps torch caps them."""
    present = torch.cpu.get_capabilities()
    first = _CAPS.get(os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper(), 0)
    return [kind for kind in _KINDS[first:] if all(map(present.get, kind.features))]
