"""Attention for one head and one tile of queries at a time, with no array of logits or masks.

It reads the keys a tile at a time, and rescales its sums when it meets a higher logit. Logits are
in base 2 and the rescaling is by whole powers, so a window's result does not depend on where in
the tiles it lies.
"""

from collections.abc import Iterator
from typing import Generic, NamedTuple

import torch
from torch import Tensor

from latechunk_assets.encoding.networks.kernels.arithmetic import Sums, as_index, as_words, exp2
from latechunk_assets.encoding.networks.kernels.compiling import Code, Kernel, Variable
from latechunk_assets.encoding.networks.kernels.int8_products import Numbers
from latechunk_assets.encoding.networks.kernels.values import WORD, Array, Value

SPANS = 2
"""A token sees two runs of tokens: a closed segment that windows share, and its window's rest."""
_UNSEEN = -1e6


class Sight(NamedTuple, Generic[Numbers]):
    segments: Numbers
    exposure: Numbers
    spans: Numbers
    """By tile, then by span, its start and its end for each token."""
    bounds: Numbers
    """The same for a whole tile."""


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

    for span, key_tile, start, stop in _keys_in_sight(code, sight, tile):
        before = highest.value
        for key in code.range(start, stop, rows):
            products = Sums(code, values.dtype, [code.each(0)] * rows)
            for word in code.range(0, head_width // in_a_word):
                keys = (
                    queries_and_keys[key_tile, head + heads, word, key + row] for row in range(rows)
                )
                products.add(queries_and_keys[tile, head, word], keys)
            for row, product in enumerate(products):
                logits[key + row] = logit = _as_seen(
                    product, sight, tile, span, key_tile, key + row
                )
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


def _keys_in_sight(
    code: Code, sight: Sight[Array], tile: Value
) -> Iterator[tuple[Value, Value, Value, Value]]:
    """A loop over each span's tiles of keys, with the first key and the end in each."""
    rows, size = code.instructions.rows, code.instructions.tile
    for span in code.range(0, SPANS):
        first = as_index(sight.bounds[tile, span, 0]) // rows * rows
        end = (as_index(sight.bounds[tile, span, 1]) + (rows - 1)) // rows * rows
        for key_tile in code.range(first // size, (end + (size - 1)) // size):
            offset = key_tile * size
            yield span, key_tile, (first - offset).at_least(0), (end - offset).at_most(size)


def _as_seen(
    logit: Value, sight: Sight[Array], tile: Value, span: Value, key_tile: Value, key: Value
) -> Value:
    place = (key_tile * sight.segments.item_shape[0] + key).cast("trunc", WORD)
    first, end = sight.spans[tile, span, 0], sight.spans[tile, span, 1]
    is_near = first.compared("<=", place) & end.compared(">", place)
    is_own = sight.segments[tile].compared("==", sight.segments[key_tile, key])
    return logit.where(is_own, logit + sight.exposure[key_tile, key]).where(is_near, _UNSEEN)


def sight_of(segments: Tensor, exposure: Tensor, spans: Tensor, size: int) -> Sight[Tensor]:
    """From numbers for each token. `spans` has the shape (tokens, SPANS, 2)."""
    spans = spans.int().unflatten(0, (-1, size)).movedim(1, -1).contiguous()
    first, end = spans.unbind(dim=2)
    is_empty = first >= end
    highest = end.masked_fill(is_empty, 0).amax(dim=-1, keepdim=True)
    lowest = torch.where(is_empty, highest, first).amin(dim=-1, keepdim=True)
    bounds = torch.cat([lowest, highest], dim=-1)
    return Sight(segments.int().view(-1, size), exposure.view(-1, size), spans, bounds)
