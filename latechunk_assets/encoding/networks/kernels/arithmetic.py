"""The sums of products that take most of the time, and the functions between them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from llvmlite import ir

from latechunk_assets.encoding.networks.kernels.compiling import Code, Variable
from latechunk_assets.encoding.networks.kernels.values import INDEX, Array, Index, Value, call

# Adding this to a float rounds it to a whole number, which is then in the lowest bits.
ROUNDER = 1.5 * 2**23
LOG2_E = 1 / math.log(2)
# A power of two this far down vanishes from any sum, and its square is still a normal float.
_LOWEST_EXPONENT = -60


class Sums:
    """Sums of products for a few rows and a whole tile, which stay in the registers."""

    def __init__(self, code: Code, dtype: torch.dtype, starts: Iterable[Value]) -> None:
        add = {torch.int8: _add_bytes, torch.bfloat16: _add_pairs, torch.float32: _add_floats}
        self._add, self._totals = partial(add[dtype], code), list(map(Variable, starts))

    def add(self, own: Value, shared: Iterable[Value]) -> None:
        """Multiply each token's `own` word by each row's `shared` one.

        A word is 32 bits: four int8, two bfloat16 or one float32.
        """
        for total, word in zip(self._totals, shared, strict=True):
            total.value = total.value.map(self._add, own, word)

    def __iter__(self) -> Iterator[Value]:
        return (total.value for total in self._totals)


def _add_bytes(code: Code, total: Any, own: Any, shared: Any) -> Any:
    """With VNNI, `own` is unsigned."""
    builder, places = code.builder, code.instructions.places
    own, shared = (
        builder.bitcast(it, ir.VectorType(ir.IntType(8), 4 * places)) for it in (own, shared)
    )
    if code.instructions.has_vnni:
        return call(builder, f"x86.avx512.vpdpbusd.{32 * places}", total.type, total, own, shared)
    # With the sign moved to one side, two products fit 16 bits, so the sums are those of VNNI.
    halves = ir.VectorType(ir.IntType(16), 2 * places)
    sizes = call(builder, "x86.avx2.psign.b", own.type, shared, shared)
    signed = call(builder, "x86.avx2.psign.b", own.type, own, shared)
    pairs = call(builder, "x86.avx2.pmadd.ub.sw", halves, sizes, signed)
    return builder.add(total, call(builder, "x86.avx2.pmadd.wd", total.type, pairs, halves(1)))


def _add_pairs(code: Code, total: Any, own: Any, shared: Any) -> Any:
    return call(code.builder, "x86.avx512bf16.dpbf16ps.512", total.type, total, own, shared)


def _add_floats(code: Code, total: Any, own: Any, shared: Any) -> Any:
    floats = (code.builder.bitcast(it, total.type) for it in (own, shared))
    return call(code.builder, f"fma.v{total.type.count}f32", total.type, *floats, total)


def in_a_word(dtype: torch.dtype) -> int:
    return torch.int32.itemsize // dtype.itemsize


def as_words(numbers: Sequence[Value], dtype: torch.dtype) -> list[Value]:
    if dtype == torch.float32:
        return [number.bits() for number in numbers]
    halves = [number.bfloat16_bits() for number in numbers]
    return [
        low >> 16 | high & -0x10000 for low, high in zip(halves[::2], halves[1::2], strict=True)
    ]


def exp2(exponent: Value, less: Value) -> Value:
    """2 ** (exponent - less), to four digits. As `less` is whole, it changes none of them."""
    exponent = exponent.at_least(less + _LOWEST_EXPONENT)
    rounder = less * -1 + ROUNDER
    rounded = exponent + rounder
    rest = exponent - (rounded - rounder)
    power = ((rest * 0.05500893 + 0.24221097) * rest + 0.69328293) * rest + 1
    return (power.bits() + (rounded.bits() << 23)).from_bits()


def activated(code: Code, name: str, number: Value) -> Value:
    """SiLU, or GELU in its tanh form, which is within 0.0005 of the exact one."""
    slope = (number * number * 0.044715 + 1) * math.sqrt(8 / math.pi) if name == "gelu" else 1
    falling = (number * -LOG2_E * slope).at_most(-_LOWEST_EXPONENT)
    return number / (exp2(falling, code.each(0)) + 1)


def normalized(
    code: Code, states: Array, tile: Index, epsilon: float | None
) -> Callable[[Value], Value]:
    """Each channel of a layer norm without weights. With no `epsilon`, each channel as it is."""
    if epsilon is None:
        return lambda channel: states[tile, channel]
    width, total, squares = states.item_shape[0], Variable(code.each(0)), Variable(code.each(0))
    for channel in code.range(0, width):
        total.value += states[tile, channel]
    mean = total.value / width
    for channel in code.range(0, width):
        deviation = states[tile, channel] - mean
        squares.value += deviation * deviation
    scale = code.each(1) / (squares.value / width + epsilon).function("sqrt")
    return lambda channel: (states[tile, channel] - mean) * scale


def as_index(word: Value) -> Value:
    return word.cast("sext", INDEX)
