"""Attention for one head and one tile of queries at a time, with no array of logits or masks.

It reads the keys a tile at a time, and rescales its sums when it meets a higher logit. Logits are
in base 2 and the rescaling is by whole powers, so a window's result does not depend on where in
the tiles it lies.
"""

from typing import Generic, NamedTuple

import torch

from latechunk_assets.encoding.networks.kernels.arithmetic import (
    Sums,
    as_index,
    as_words,
    exp2,
    in_a_word,
)
from latechunk_assets.encoding.networks.kernels.compiling import Code, Kernel, Variable
from latechunk_assets.encoding.networks.kernels.int8_products import Numbers
from latechunk_assets.encoding.networks.kernels.values import WORD, Array, Value

_UNSEEN = -1e6


class Sight(NamedTuple, Generic[Numbers]):
    """A number for each token. `first` and `end` never fall from one token to the next."""

    segments: Numbers
    exposure: Numbers
    first: Numbers
    """The first token that it can see."""
    end: Numbers


@Kernel
def attend(
    code: Code,
    task: Value,
    tiles: Value,
    queries_and_keys: Array,
    values: Array,
    sight: Sight[Array],
    heard: Array,
) -> None:
    """Past the tile, the arrays' axes are the head, its channels or words, and the token."""
    head, tile = task // tiles, task % tiles
    rows, size = code.instructions.rows, code.instructions.tile
    heads, head_width, _ = values.item_shape
    logits, mean = code.scratch(size), _WeightedMean(code, values, head)

    first = as_index(sight.first[tile, 0]) // rows * rows
    end = (as_index(sight.end[tile, size - 1]) + (rows - 1)) // rows * rows
    for key_tile in code.range(first // size, (end + (size - 1)) // size):
        start, stop = (first - key_tile * size).at_least(0), (end - key_tile * size).at_most(size)
        highest = Variable(code.each(_UNSEEN))
        for first_key in code.range(start, stop, rows):
            keys = [first_key + row for row in range(rows)]
            products = Sums(code, values.dtype, [code.each(0)] * rows)
            for word in code.range(0, head_width // in_a_word(values.dtype)):
                shared = (queries_and_keys[key_tile, head + heads, word, key] for key in keys)
                products.add(queries_and_keys[tile, head, word], shared)
            for key, product in zip(keys, products, strict=True):
                logits[key] = logit = _as_seen(product, sight, tile, key_tile, key)
                highest.value = highest.value.at_least(logit)
        mean.add(logits, highest.value, key_tile, start, stop)

    share = code.each(1) / mean.total.value
    for channel in code.range(0, head_width):
        heard[tile, head, channel] = mean.sums[channel] * share


def _as_seen(logit: Value, sight: Sight[Array], tile: Value, key_tile: Value, key: Value) -> Value:
    is_own = sight.segments[tile].compared("==", sight.segments[key_tile, key])
    place = (key_tile * sight.first.item_shape[0] + key).cast("trunc", WORD)
    is_near = sight.first[tile].compared("<=", place) & sight.end[tile].compared(">", place)
    return logit.where(is_own, logit + sight.exposure[key_tile, key]).where(is_near, _UNSEEN)


class _WeightedMean:
    """One head's values so far, each weighted by 2 to the power of its logit, less the highest."""

    def __init__(self, code: Code, values: Array, head: Value) -> None:
        self._code, self._values, self._head = code, values, head
        self._width, self._in_a_word = values.item_shape[1], in_a_word(values.dtype)
        self._weights = code.scratch(code.instructions.tile // self._in_a_word, torch.int32)
        self._highest = Variable(code.each(_UNSEEN))
        self.sums, self.total = code.scratch(self._width), Variable(code.each(0))
        for channel in code.range(0, self._width):
            self.sums[channel] = code.each(0)

    def add(
        self, logits: Array, highest: Value, key_tile: Value, start: Value, stop: Value
    ) -> None:
        code, dtype, rows = self._code, self._values.dtype, self._code.instructions.rows
        before = self._highest.value
        self._highest.value = highest = highest.function("ceil").at_least(before)
        fading = exp2(before, highest)
        self.total.value *= fading
        words = start // self._in_a_word, stop // self._in_a_word
        for word in code.range(*words):
            keys = (word * self._in_a_word + member for member in range(self._in_a_word))
            weights = [exp2(logits[key], highest) for key in keys]
            self.total.value += sum(weights[1:], weights[0])
            (self._weights[word],) = as_words(weights, dtype)

        for first in code.range(0, self._width, rows):
            channels = [first + row for row in range(rows)]
            products = Sums(code, dtype, (self.sums[channel] * fading for channel in channels))
            for word in code.range(*words):
                shared = (self._values.words()[key_tile, self._head, it, word] for it in channels)
                products.add(self._weights[word], shared)
            for channel, product in zip(channels, products, strict=True):
                self.sums[channel] = product
