"""Linear layers whose weights are put in oneDNN's own order once, and not at every product.

The two operators are private to torch, so they are used only once they have been seen to work.
"""

from functools import cache

import torch
from torch import Tensor, nn

from latechunk_assets.encoding.networks.hardware import CPU_SLICE_TOKENS


class PrepackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, CPU_SLICE_TOKENS)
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
        if prepacking_works(linear.weight.dtype):
            network.set_submodule(name, PrepackedLinear(linear.weight, linear.bias))


@cache
def prepacking_works(dtype: torch.dtype) -> bool:
    # It has been measured to gain only on x86.
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    weight, inputs = (torch.arange(rows * 32.0).view(rows, 32) % 7 - 3 for rows in (24, 5))
    try:
        found = PrepackedLinear(weight.to(dtype), weight[:, 0].to(dtype).contiguous())(inputs[None])
        return torch.allclose(found[0].float(), inputs @ weight.T + weight[:, 0], atol=1)
    except Exception:  # A private operator can be missing, or have changed in any way.
        return False
