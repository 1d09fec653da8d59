"""Kernels that are built around int8 products. A task is one tile."""

from latechunk_assets.encoding.networks.kernels.arithmetic import (
    activated,
    as_words,
    in_a_word,
    normalized,
)
from latechunk_assets.encoding.networks.kernels.compiling import Code, Kernel
from latechunk_assets.encoding.networks.kernels.int8_products import Int8Product, Int8Weights
from latechunk_assets.encoding.networks.kernels.values import Array, Value


@Kernel
def add_linear(
    code: Code, tile: Value, states: Array, inputs: Array, weights: Int8Weights[Array]
) -> None:
    _add(Int8Product(code, weights, lambda channel: inputs[tile, channel]), states, tile)


@Kernel
def add_gated_mlp(
    code: Code,
    tile: Value,
    states: Array,
    epsilon: float,
    activation: str,
    inward: Int8Weights[Array],
    outward: Int8Weights[Array],
) -> None:
    """Each row of `inward` that is activated is followed by its gate."""
    inner_width = 4 * outward.words.item_shape[0]
    inner = code.scratch(inner_width)
    product = Int8Product(code, inward, normalized(code, states, tile, epsilon))
    for first, outputs in product.outputs(0, 2 * inner_width):
        for pair, (number, gate) in enumerate(zip(outputs[::2], outputs[1::2], strict=True)):
            inner[first // 2 + pair] = activated(code, activation, number) * gate
    _add(Int8Product(code, outward, inner.__getitem__), states, tile)


@Kernel
def project_and_turn(
    code: Code,
    tile: Value,
    states: Array,
    epsilon: float | None,
    weights: Int8Weights[Array],
    cosines: Array,
    sines: Array,
    queries_and_keys: Array,
    values: Array,
) -> None:
    """Attention's inputs, with rotary positions. Each two neighbouring channels turn together."""
    width, pairs = states.item_shape[0], cosines.item_shape[0]
    product = Int8Product(code, weights, normalized(code, states, tile, epsilon))
    for first, outputs in product.outputs(0, 2 * width):
        turned, first_pair = [], first // 2 % pairs
        for pair, (x, y) in enumerate(zip(outputs[::2], outputs[1::2], strict=True)):
            cosine, sine = cosines[tile, first_pair + pair], sines[tile, first_pair + pair]
            turned += [x * cosine - y * sine, y * cosine + x * sine]
        first_word = first // in_a_word(values.dtype)
        for place, word in enumerate(as_words(turned, values.dtype)):
            queries_and_keys[tile, first_word + place] = word
    for first, outputs in product.outputs(2 * width, 3 * width):
        for row, output in enumerate(outputs):
            values[tile, first - 2 * width + row] = output


def _add(product: Int8Product, states: Array, tile: Value) -> None:
    for first, outputs in product.outputs(0, states.item_shape[0]):
        for row, output in enumerate(outputs):
            states[tile, first + row] += output
            states.prefetch(tile, first + (row + len(outputs)))
