"""Attention for one head and one tile of queries at a time, with no array of logits or masks.

It reads the keys a tile at a time, and rescales its sums when it meets a higher logit. Logits are
in base 2 and the rescaling is by whole powers, so a window's result does not depend on where in
the tiles it lies.
"""

from typing import Generic, NamedTuple

import torch

from latechunk_assets.encoding.networks.kernels.arithmetic import Sums, as_index, as_words, exp2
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
    head, tile, size = task // tiles, task % tiles, code.instructions.tile
    rows, (heads, head_width, _) = code.instructions.rows, values.item_shape
    in_a_word = torch.int32.itemsize // values.dtype.itemsize
    logits, weights = code.scratch(size), code.scratch(size // in_a_word, torch.int32)
    sums = code.scratch(head_width)
    for channel in code.range(0, head_width):
        sums[channel] = code.each(0)
    highest, total = Variable(code.each(_UNSEEN)), Variable(code.each(0))

    first = as_index(sight.first[tile, 0]) // rows * rows
    end = (as_index(sight.end[tile, size - 1]) + (rows - 1)) // rows * rows
    for key_tile in code.range(first // size, (end + (size - 1)) // size):
        start, stop = (first - key_tile * size).at_least(0), (end - key_tile * size).at_most(size)
        before = highest.value
        for key in code.range(start, stop, rows):
            products = Sums(code, values.dtype, [code.each(0)] * rows)
            for word in code.range(0, head_width // in_a_word):
                keys = (
                    queries_and_keys[key_tile, head + heads, word, key + row] for row in range(rows)
                )
                products.add(queries_and_keys[tile, head, word], keys)
            for row, product in enumerate(products):
                logits[key + row] = logit = _as_seen(product, sight, tile, key_tile, key + row)
                highest.value = highest.value.at_least(logit)

        highest.value = top = highest.value.function("ceil")
        fading = exp2(before, top)
        total.value *= fading
        for key in code.range(start, stop, in_a_word):
            powers = [exp2(logits[key + member], top) for member in range(in_a_word)]
            total.value += sum(powers[1:], powers[0])
            (weights[key // in_a_word],) = as_words(powers, values.dtype)

        for channel in code.range(0, head_width, rows):
            products = Sums(
                code, values.dtype, (sums[channel + row] * fading for row in range(rows))
            )
            for word in code.range(start // in_a_word, stop // in_a_word):
                shared = (
                    values.words()[key_tile, head, channel + row, word] for row in range(rows)
                )
                products.add(weights[word], shared)
            for row, product in enumerate(products):
                sums[channel + row] = product

    share = code.each(1) / total.value
    for channel in code.range(0, head_width):
        heard[tile, head, channel] = sums[channel] * share


def _as_seen(logit: Value, sight: Sight[Array], tile: Value, key_tile: Value, key: Value) -> Value:
    is_own = sight.segments[tile].compared("==", sight.segments[key_tile, key])
    place = (key_tile * sight.first.item_shape[0] + key).cast("trunc", WORD)
    is_near = sight.first[tile].compared("<=", place) & sight.end[tile].compared(">", place)
    return logit.where(is_own, logit + sight.exposure[key_tile, key]).where(is_near, _UNSEEN)
