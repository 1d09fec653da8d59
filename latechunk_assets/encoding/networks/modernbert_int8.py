"""A ModernBERT's layers as four kernels each, over windows that are laid end to end."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.networks.int8 import InputSizes, as_rows, as_tiles
from latechunk_assets.encoding.networks.kernels.arithmetic import LOG2_E
from latechunk_assets.encoding.networks.kernels.instructions import Instructions
from latechunk_assets.encoding.networks.kernels.int8_products import SIZE_STEP, int8_weights
from latechunk_assets.encoding.networks.kernels.linear import (
    add_gated_mlp,
    add_linear,
    project_and_turn,
)
from latechunk_assets.encoding.networks.kernels.tiled_attention import Sight, attend
from latechunk_assets.encoding.networks.modernbert import Layer, ModernBert


def fits_kernels(network: ModernBert) -> bool:
    shape = network.shape
    return shape.head_width % SIZE_STEP == 0 and shape.inner_width % SIZE_STEP == 0


class Int8ModernBert:
    def __init__(self, network: ModernBert, sizes: InputSizes, instructions: Instructions) -> None:
        self._shape, self._ends, self._instructions = network.shape, network.ends, instructions
        self._layers = [_Int8Layer(layer, sizes, instructions) for layer in network.layers]

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        """Each window's token states."""
        instructions, shape = self._instructions, self._shape
        line = _Line(windows, instructions.tile)
        states = as_tiles(self._ends.first(line.joined([it.ids for it in windows])), line.tile)
        positions = line.joined([it.positions for it in windows])
        angles = {it.theta: shape.angles(positions, it.theta) for it in self._layers}
        turns = {
            theta: (as_tiles(own.cos(), line.tile), as_tiles(own.sin(), line.tile))
            for theta, own in angles.items()
        }
        sights = {reach: line.sight(reach) for reach in {layer.reach for layer in self._layers}}

        tiles, dtype = len(states), instructions.attention_dtype
        by_head = (shape.heads, shape.head_width, line.tile)
        values, heard = torch.empty(tiles, *by_head, dtype=dtype), torch.empty(tiles, *by_head)
        words = (2 * shape.heads, shape.head_width * dtype.itemsize // 4, line.tile)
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


class _Line:
    """Windows end to end. Each starts at an even place, since bfloat16 is summed in pairs."""

    def __init__(self, windows: Sequence[Window], tile: int) -> None:
        self._windows, self.tile = windows, tile
        ends = np.cumsum([0, *(len(it) + len(it) % 2 for it in windows)]).tolist()
        self.places = [slice(at, at + len(it)) for at, it in zip(ends, windows, strict=False)]
        self._length = ends[-1] + -ends[-1] % tile

    def joined(self, rows: Sequence[np.ndarray], between: np.ndarray | int = 0) -> Tensor:
        joined = np.full(self._length, between, rows[0].dtype)
        for place, row in zip(self.places, rows, strict=True):
            joined[place] = row
        return torch.from_numpy(joined)

    def sight(self, reach: int | None) -> Sight[Tensor]:
        """A token sees only within its window, and one between windows sees only itself."""
        firsts, ends = [], []
        for window, place in zip(self._windows, self.places, strict=True):
            positions, far = window.positions, np.inf if reach is None else reach
            firsts.append(place.start + positions.searchsorted(positions - far))
            ends.append(place.start + positions.searchsorted(positions + far, side="right"))
        itself = np.arange(self._length)
        numbers = (
            self.joined([it.segments for it in self._windows]).int(),
            self.joined([it.exposure for it in self._windows]) * LOG2_E,
            self.joined(firsts, itself).int(),
            self.joined(ends, itself + 1).int(),
        )
        return Sight(*(each.view(-1, self.tile) for each in numbers))
