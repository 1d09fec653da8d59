"""The numbers and arrays of a kernel. Python's operators on them write LLVM's instructions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partialmethod
from typing import Any

import torch
from llvmlite import ir

FLOAT, WORD, INDEX = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_STORED = {torch.float32: FLOAT, torch.int32: WORD, torch.bfloat16: ir.IntType(16)}


@dataclass(frozen=True, slots=True)
class Value:
    """One number, or one for each token of a tile. The first kind is spread to meet the second."""

    builder: Any
    registers: tuple[Any, ...]

    def map(self, write: Callable[..., Any], *others: "Number") -> "Value":
        """What `write` makes of each register, and of the same register of the others."""
        values = [self, *(it if isinstance(it, Value) else self._constant(it) for it in others)]
        widest = max(values, key=lambda it: len(it.registers))
        return replace(self, registers=tuple(map(write, *(it._like(widest) for it in values))))

    def _constant(self, number: float) -> "Value":
        return replace(self, registers=(_element(self.registers[0].type)(number),))

    def _like(self, other: "Value") -> tuple[Any, ...]:
        if len(self.registers) == len(other.registers):
            return self.registers
        (number,), places = self.registers, other.registers[0].type.count
        first = self.builder.insert_element(ir.VectorType(number.type, 1)(None), number, WORD(0))
        spread = self.builder.shuffle_vector(first, first, ir.VectorType(WORD, places)(None))
        return (spread,) * len(other.registers)

    @property
    def _is_float(self) -> bool:
        return bool(_element(self.registers[0].type) == FLOAT)

    def _operate(self, on_integers: str, on_floats: str, other: "Number") -> "Value":
        if not self._is_float:
            return self.map(getattr(self.builder, on_integers), other)
        write = getattr(self.builder, on_floats)
        return self.map(lambda a, b: write(a, b, flags=["contract"]), other)

    def __add__(self, other: "Number") -> "Value":
        return self._operate("add", "fadd", other)

    def __sub__(self, other: "Number") -> "Value":
        return self._operate("sub", "fsub", other)

    def __mul__(self, other: "Number") -> "Value":
        return self._operate("mul", "fmul", other)

    __truediv__ = partialmethod(_operate, "", "fdiv")
    __floordiv__ = partialmethod(_operate, "udiv", "")
    __mod__ = partialmethod(_operate, "urem", "")
    __and__ = partialmethod(_operate, "and_", "")
    __or__ = partialmethod(_operate, "or_", "")
    __lshift__ = partialmethod(_operate, "shl", "")
    __rshift__ = partialmethod(_operate, "lshr", "")

    def compared(self, sign: str, other: "Number") -> "Value":
        write = self.builder.fcmp_ordered if self._is_float else self.builder.icmp_signed
        return self.map(lambda a, b: write(sign, a, b), other)

    def where(self, condition: "Value", otherwise: "Number") -> "Value":
        return self.map(lambda a, test, b: self.builder.select(test, a, b), condition, otherwise)

    def at_least(self, other: "Number") -> "Value":
        return self.where(self.compared(">", other), other)

    def at_most(self, other: "Number") -> "Value":
        return self.where(self.compared("<", other), other)

    def function(self, name: str) -> "Value":
        """One of LLVM's functions of a float, such as `sqrt`."""
        return self.map(lambda it: call(self.builder, f"{name}.v{it.type.count}f32", it.type, it))

    def cast(self, how: str, kind: Any) -> "Value":
        return self.map(lambda it: getattr(self.builder, how)(it, _with_element(it.type, kind)))

    def bits(self) -> "Value":
        return self.cast("bitcast", WORD)

    def from_bits(self) -> "Value":
        return self.cast("bitcast", FLOAT)

    def bfloat16_bits(self) -> "Value":
        """A word whose upper half is the nearest bfloat16."""
        return self.bits() + 0x8000


Number = Value | float
Index = Value | int


@dataclass(frozen=True, slots=True)
class Array:
    """Contiguous memory. Every index gives one number; all but the last give a tile's."""

    builder: Any
    address: Any
    dtype: torch.dtype
    item_shape: tuple[int, ...]
    """Its shape without the first axis, whose length a kernel does not know."""
    places: int

    def words(self) -> "Array":
        """The same memory, read 32 bits at a time."""
        *outer, last = self.item_shape
        return replace(
            self, dtype=torch.int32, item_shape=(*outer, last * self.dtype.itemsize // 4)
        )

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> Value:
        kind, addresses = self._addresses(indices)
        loaded = (self.builder.load(it, typ=kind, align=4) for it in addresses)
        return Value(self.builder, tuple(loaded))

    def __setitem__(self, indices: Index | tuple[Index, ...], value: Value) -> None:
        if self.dtype == torch.bfloat16:
            value = (value.bfloat16_bits() >> 16).cast("trunc", _STORED[self.dtype])
        for register, address in zip(value.registers, self._addresses(indices)[1], strict=True):
            self.builder.store(register, address, align=4)

    def prefetch(self, *indices: Index) -> None:
        """Have some numbers brought to the cache. It does no harm if they lie past the end."""
        for address in self._addresses(indices)[1]:
            call(self.builder, "prefetch.p0", ir.VoidType(), address, WORD(0), WORD(3), WORD(1))

    def _addresses(self, indices: Index | tuple[Index, ...]) -> tuple[Any, list[Any]]:
        indices = indices if isinstance(indices, tuple) else (indices,)
        assert len(indices) - len(self.item_shape) in (0, 1), "wrong number of indices"
        offset = Value(self.builder, (INDEX(0),))
        for axis, index in enumerate(indices):
            offset += index * math.prod(self.item_shape[axis:])
        kind, starts = _STORED[self.dtype], range(1)
        if is_tile := len(indices) == len(self.item_shape):
            starts = range(0, self.item_shape[-1], self.places)
        first = self.builder.gep(self.address, offset.registers, source_etype=kind)
        addresses = [self.builder.gep(first, [INDEX(it)], source_etype=kind) for it in starts]
        return ir.VectorType(kind, self.places) if is_tile else kind, addresses


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=kind), arguments)


def _element(kind: Any) -> Any:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def _with_element(kind: Any, element: Any) -> Any:
    return ir.VectorType(element, kind.count) if isinstance(kind, ir.VectorType) else element
