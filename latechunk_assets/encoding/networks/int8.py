"""Linear layers in 8-bit integers, which x86 processors multiply at least twice as fast.

Plain rounding is too coarse: a few channels of a transformer's activations dwarf the rest.
So each channel is levelled against its weights, each block of channels is mixed by a rotation,
and each token gets a scale of its own. The weights undo the first two steps exactly.
"""

from collections.abc import Callable
from functools import partial, reduce

import torch
from torch import Tensor, nn

from latechunk_assets.encoding.networks.prepacking import PrepackedLinear

BLOCK = 32
_TINY = 1e-12
_SIGNS: Tensor = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5)
_HADAMARD = PrepackedLinear(_SIGNS / BLOCK**0.5)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, channel_sizes: Tensor) -> None:
        super().__init__()
        weight_sizes = linear.weight.float().square().mean(dim=0).sqrt()
        self._level = (weight_sizes.clamp(min=1e-5) / channel_sizes.clamp(min=0.05)).sqrt()
        weight = _rotated(linear.weight / self._level)
        # Without VNNI, each two neighbouring products are summed in 16 bits, and must fit.
        pairs = weight[:, ::2] + weight[:, 1::2]
        self._scales = torch.maximum(_largest(pairs), _largest(weight)) / 127
        rounded = weight.div_(self._scales[:, None]).round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zero_points = torch.zeros(linear.out_features, dtype=torch.int64)
        self._bias = None if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        mixed = _rotated(inputs.flatten(end_dim=-2) * self._level)
        steps = _largest(mixed)[:, None] / 127
        # The cast rounds down, and it is three times as fast by way of int16.
        rounded = mixed.div_(steps).add_(128.5).to(torch.int16).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, 128),
            *(self._weight, self._scales, self._zero_points, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        ).mul_(steps)
        if self._bias is not None:
            outputs += self._bias
        return outputs.to(inputs.dtype).view(*inputs.shape[:-1], -1)


@torch.inference_mode()
def quantize(network: nn.Module, first_layer: int, run_sample: Callable[[], object]) -> None:
    """Go over to int8 from one layer on. A pass over a sample shows which channels are large."""
    sizes: dict[str, Tensor] = {}

    def measure(name: str, _: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        # Each token counts alike, though a few have values a thousand times the others'.
        squares = arguments[0].flatten(end_dim=-2).float().square()
        sizes[name] = (squares / (squares.mean(dim=1, keepdim=True) + _TINY)).mean(dim=0).sqrt()

    hooks = [
        layer.register_forward_pre_hook(partial(measure, name))
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and layer.in_features % BLOCK == 0
        if int(next(filter(str.isdigit, name.split(".")), 0)) >= first_layer
    ]
    run_sample()
    for hook in hooks:
        hook.remove()
    for name, channel_sizes in sizes.items():
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        network.set_submodule(name, Int8Linear(linear, channel_sizes))


def _rotated(rows: Tensor) -> Tensor:
    return _HADAMARD.forward(rows.reshape(-1, BLOCK)).view(rows.shape)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(dim=1), -rows.amin(dim=1)).clamp_(min=_TINY)
