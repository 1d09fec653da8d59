"""A linear layer in 8-bit integers, which x86 processors multiply up to four times as fast.

Plain rounding is too coarse: a few channels of a transformer's activations dwarf the rest.
So each channel is levelled against its weights, each block of channels is mixed by a rotation,
and each token gets a scale of its own. The weights undo the first two steps exactly.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from latechunk_assets.encoding.networks.kernels.arithmetic import ROUNDER, Sums
from latechunk_assets.encoding.networks.kernels.compiling import Code, Variable
from latechunk_assets.encoding.networks.kernels.instructions import Instructions
from latechunk_assets.encoding.networks.kernels.values import FLOAT, Array, Value

SIZE_STEP = 8
"""A layer's inputs and outputs must each be a multiple of this."""
_LARGEST_BLOCK = 64
_MIXED_AT_ONCE = 8
_WORDS_AHEAD = 128
_TINY = 1e-12

Numbers = TypeVar("Numbers", Tensor, Array)


class Int8Weights(NamedTuple, Generic[Numbers]):
    levels: Numbers
    """The factor for each input."""
    words: Numbers
    """By group of rows, then by four inputs, then by row: the order in which they are read."""
    scales: Numbers
    starts: Numbers
    """For each row, what undoes the 128 that makes the inputs unsigned."""


def int8_weights(
    instructions: Instructions, weight: Tensor, sizes: Tensor, norm: Tensor | None = None
) -> Int8Weights[Tensor]:
    """`sizes` are those of typical inputs. `norm` is a factor that the inputs still lack."""
    weight, inputs = weight.float(), weight.shape[1]
    weight_sizes = weight.square().mean(dim=0).sqrt()
    levels = (weight_sizes.clamp(min=1e-5) / sizes.clamp(min=0.05)).sqrt()
    block = math.gcd(inputs, _LARGEST_BLOCK)
    mixed = ((weight / levels).view(-1, block) @ _hadamard(block)).view(weight.shape)
    steps = torch.maximum(mixed.amax(dim=1), -mixed.amin(dim=1)).clamp_(min=_TINY) / 127
    rounded = mixed.div_(steps[:, None]).round_()
    words = rounded.to(torch.int8).view(torch.int32).unflatten(0, (-1, instructions.rows))
    return Int8Weights(
        levels=levels if norm is None else levels * norm,
        words=words.mT.contiguous(),
        scales=steps / block,
        starts=rounded.sum(dim=1).int() * -_zero(instructions),
    )


@cache
def _hadamard(size: int) -> Tensor:
    return reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * int(math.log2(size)))


def _zero(instructions: Instructions) -> int:
    return 128 if instructions.has_vnni else 0


class Int8Product:
    """A tile's inputs, rounded to int8 and ready to be multiplied by their weights."""

    def __init__(
        self, code: Code, weights: Int8Weights[Array], inputs: Callable[[Value], Value]
    ) -> None:
        self._code, self._weights, self._depth = code, weights, weights.words.item_shape[0]
        mixed, largest = _mixed(code, 4 * self._depth, lambda it: inputs(it) * weights.levels[it])
        self._words, self._step = code.scratch(self._depth, torch.int32), largest / 127
        per_step, rounder = code.each(1) / self._step, ROUNDER + _zero(code.instructions)
        for word in code.range(0, self._depth):
            a, b, c, d = ((mixed[word * 4 + it] * per_step + rounder).bits() for it in range(4))
            self._words[word] = a & 0xFF | (b & 0xFF) << 8 | (c & 0xFF) << 16 | d << 24

    def outputs(self, start: int, end: int) -> Iterator[tuple[Value, list[Value]]]:
        """A loop over some rows of the weights: the number of a row, and outputs from there on."""
        code, weights, rows = self._code, self._weights, self._code.instructions.rows
        for group in code.range(start // rows, end // rows):
            first = group * rows
            starts = (code.each(0).bits() + weights.starts[first + row] for row in range(rows))
            sums = Sums(code, torch.int8, starts)
            for word in code.range(0, self._depth):
                weights.words.prefetch(group, word + _WORDS_AHEAD, 0)
                sums.add(self._words[word], (weights.words[group, word, it] for it in range(rows)))
            floats = (total.cast("sitofp", FLOAT) * self._step for total in sums)
            yield first, [it * weights.scales[first + row] for row, it in enumerate(floats)]


def _mixed(code: Code, width: int, inputs: Callable[[Value], Value]) -> tuple[Array, Value]:
    """A Hadamard transform of each block of channels, and each token's largest result."""
    block, mixed = math.gcd(width, _LARGEST_BLOCK), code.scratch(width)
    largest, distance = Variable(code.each(_TINY)), 1
    while distance < block:
        count = min(_MIXED_AT_ONCE, block // distance)
        for group in code.range(0, width // count):
            first = group // distance * (distance * count) + group % distance
            channels = [first + distance * member for member in range(count)]
            results = _butterflies([inputs(channel) for channel in channels])
            for channel, result in zip(channels, results, strict=True):
                mixed[channel] = result
                if distance * count == block:
                    largest.value = largest.value.at_least(result.function("fabs"))
        inputs, distance = mixed.__getitem__, distance * count
    return mixed, largest.value


def _butterflies(numbers: list[Value]) -> list[Value]:
    if len(numbers) == 1:
        return numbers
    half = len(numbers) // 2
    pairs = list(zip(_butterflies(numbers[:half]), _butterflies(numbers[half:]), strict=True))
    return [a + b for a, b in pairs] + [a - b for a, b in pairs]
