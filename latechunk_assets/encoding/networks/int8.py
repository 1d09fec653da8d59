"""Any network's linear layers in int8, and the measuring that rounding them needs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from latechunk_assets.encoding.networks.kernels.instructions import Instructions
from latechunk_assets.encoding.networks.kernels.int8_products import SIZE_STEP, int8_weights
from latechunk_assets.encoding.networks.kernels.linear import add_linear

InputSizes = dict[nn.Module, Tensor]


@contextmanager
def measuring_inputs(network: nn.Module) -> Iterator[InputSizes]:
    """Run the network within this, to learn how large each channel is at each linear layer."""
    sizes: InputSizes = {}

    def measure(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        # Each token counts alike, though a few have values a thousand times the others'.
        squares = arguments[0].flatten(end_dim=-2).float().square()
        shares = squares / squares.mean(dim=1, keepdim=True).clamp(min=1e-12)
        sizes[layer] = shares.mean(dim=0).sqrt()

    linears = (layer for layer in network.modules() if isinstance(layer, nn.Linear))
    hooks = [layer.register_forward_pre_hook(measure) for layer in linears]
    yield sizes
    for hook in hooks:
        hook.remove()


def quantize(network: nn.Module, sizes: InputSizes, instructions: Instructions) -> None:
    for name, layer in list(network.named_modules()):
        fits = isinstance(layer, nn.Linear) and not any(it % SIZE_STEP for it in layer.weight.shape)
        if fits and layer in sizes:
            assert isinstance(layer, nn.Linear)
            network.set_submodule(name, Int8Linear(layer, sizes[layer], instructions))


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, sizes: Tensor, instructions: Instructions) -> None:
        super().__init__()
        self._instructions = instructions
        self._weights = int8_weights(instructions, linear.weight.detach(), sizes)
        has_bias = linear.bias is not None
        self._bias = linear.bias.detach().float() if has_bias else torch.zeros(linear.out_features)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2).float()
        tiles = as_tiles(rows, self._instructions.tile)
        outputs = self._bias[:, None].repeat(len(tiles), 1, self._instructions.tile)
        add_linear(self._instructions, len(tiles), outputs, tiles, self._weights)
        return as_rows(outputs)[: len(rows)].to(inputs.dtype).view(*inputs.shape[:-1], -1)


def as_tiles(rows: Tensor, size: int) -> Tensor:
    """From a row for each token to the kernels' order. Zeros fill up the last tile."""
    return pad(rows, (0, 0, 0, -len(rows) % size)).reshape(-1, size, rows.shape[1]).mT.contiguous()


def as_rows(tiles: Tensor) -> Tensor:
    return tiles.mT.contiguous().flatten(end_dim=1)
