"""A ModernBERT's layers as four kernels each, over windows that are laid end to end."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.networks.int8 import InputSizes, as_rows, as_tiles
from latechunk_assets.encoding.networks.kernels.arithmetic import LOG2_E, in_a_word
from latechunk_assets.encoding.networks.kernels.instructions import Instructions
from latechunk_assets.encoding.networks.kernels.int8_products import SIZE_STEP, int8_weights
from latechunk_assets.encoding.networks.kernels.linear import (
    add_gated_mlp,
    add_linear,
    project_and_turn,
)
from latechunk_assets.encoding.networks.kernels.tiled_attention import attend
from latechunk_assets.encoding.networks.lanes import MOST_LANES, in_lanes
from latechunk_assets.encoding.networks.lines import Line, lines_of
from latechunk_assets.encoding.networks.modernbert import Layer, ModernBert


def fits_kernels(network: ModernBert) -> bool:
    shape = network.shape
    return shape.head_width % SIZE_STEP == 0 and shape.inner_width % SIZE_STEP == 0


class Int8ModernBert:
    batch_tokens = 2048

    def __init__(self, network: ModernBert, sizes: InputSizes, instructions: Instructions) -> None:
        self._shape, self._ends, self._instructions = network.shape, network.ends, instructions
        rounded = partial(_Int8Layer, sizes=sizes, instructions=instructions)
        lanes = min(torch.get_num_threads(), MOST_LANES)
        self._layers = list(in_lanes(rounded, network.layers, lanes))

    def batches(self, windows: Sequence[Window], lanes: int) -> Iterator[list[int]]:
        return lines_of(windows, self.batch_tokens, lanes)

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        """Each window's token states."""
        instructions, shape = self._instructions, self._shape
        line = Line(windows, instructions.tile)
        states = as_tiles(self._ends.first(line.ids), line.tile)
        angles = {it.theta: shape.angles(line.positions, it.theta) for it in self._layers}
        turns = {
            theta: (as_tiles(own.cos(), line.tile), as_tiles(own.sin(), line.tile))
            for theta, own in angles.items()
        }
        sights = {reach: line.sight(reach) for reach in {layer.reach for layer in self._layers}}

        tiles, dtype = len(states), instructions.attention_dtype
        by_head = (shape.heads, shape.head_width, line.tile)
        values, heard = torch.empty(tiles, *by_head, dtype=dtype), torch.empty(tiles, *by_head)
        words = (2 * shape.heads, shape.head_width // in_a_word(dtype), line.tile)
        queries_and_keys = torch.empty(tiles, *words, dtype=torch.int32)
        for layer in self._layers:
            project_and_turn(
                instructions,
                tiles,
                states,
                layer.attention_epsilon,
                layer.attention_in,
                *turns[layer.theta],
                queries_and_keys.flatten(1, 2),
                values.flatten(1, 2),
            )
            tasks, sight = shape.heads * tiles, sights[layer.reach]
            attend(instructions, tasks, tiles, queries_and_keys, values, sight, heard)
            add_linear(instructions, tiles, states, heard.flatten(1, 2), layer.attention_out)
            mlp = (shape.epsilon, shape.activation, layer.mlp_in, layer.mlp_out)
            add_gated_mlp(instructions, tiles, states, *mlp)
        rows = self._ends.last(as_rows(states))
        return [rows[place] for place in line.places]


class _Int8Layer:
    def __init__(self, layer: Layer, sizes: InputSizes, instructions: Instructions) -> None:
        self.theta, self.reach = layer.theta, layer.reach
        self.attention_epsilon = None if layer.attention_norm is None else layer.shape.epsilon
        self.attention_in, self.attention_out, self.mlp_in, self.mlp_out = (
            int8_weights(instructions, weight, sizes[linear], norm)
            for linear, weight, norm in (
                (layer.attention_in, layer.attention_in.weight, layer.attention_norm),
                (layer.attention_out, layer.attention_out.weight, None),
                (layer.mlp_in, _gates_between(layer.mlp_in.weight), layer.mlp_norm),
                (layer.mlp_out, layer.mlp_out.weight, None),
            )
        )
        self.attention_in.scales[: layer.attention_in.in_features] *= LOG2_E  # The queries' rows.


def _gates_between(weight: Tensor) -> Tensor:
    return torch.stack(weight.chunk(2), dim=1).flatten(end_dim=1)
