"""Linear layers whose weights are put in oneDNN's own order once, and not at every product."""

import torch
from torch import Tensor, nn

from latechunk_assets.encoding.networks.hardware import CPU_TILE_TOKENS


class PrepackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, CPU_TILE_TOKENS)
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.to(self.weight.dtype), self.weight, self.bias, "none", [], ""
        )
        return outputs


@torch.inference_mode()
def prepack(network: nn.Module) -> None:
    names = [name for name, layer in network.named_modules() if isinstance(layer, nn.Linear)]
    for name in names:
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        network.set_submodule(name, PrepackedLinear(linear.weight, linear.bias))
