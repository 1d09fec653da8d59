"""Windows of like length, side by side, for a network that is computed by torch."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from latechunk_assets.encoding.layouts.windows import HIDDEN, Window
from latechunk_assets.encoding.networks.attention import PADDING_SEGMENT, Visibility
from latechunk_assets.encoding.networks.hardware import Arithmetic

# A processor is fastest while a batch stays in its cache. An accelerator wants all it can get.
CPU_BATCH_TOKENS, ACCELERATOR_BATCH_TOKENS = 1024, 32_768
# oneDNN compiles kernels for each new shape, which a short pass does not repay.
LENGTH_STEP, STEPPED_TOKENS = 16, 2048


class PaddedNetwork:
    def __init__(self, module: nn.Module, arithmetic: Arithmetic, context: int) -> None:
        self._module, self._arithmetic, self._context = module, arithmetic, context
        on_cpu = arithmetic.device.type == "cpu"
        self.batch_tokens = CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS

    def batches(self, windows: Sequence[Window], lanes: int) -> Iterator[list[int]]:
        """Windows of like length go together, so that next to nothing is padding."""
        order = sorted(range(len(windows)), key=lambda it: (windows[it].role, -len(windows[it])))
        start = 0
        while start < len(order):
            longest = windows[order[start]]
            fitting = order[start : start + max(1, self.batch_tokens // len(longest))]
            yield (batch := [it for it in fitting if windows[it].role == longest.role])
            start += len(batch)

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        length = max(map(len, windows))
        if length + LENGTH_STEP <= min(STEPPED_TOKENS, self._context):
            length += -length % LENGTH_STEP

        def padded(rows: Sequence[np.ndarray], value: float) -> Tensor:
            block = np.full((len(rows), length), value, rows[0].dtype)
            for row, target in zip(rows, block, strict=True):
                target[: len(row)] = row
            return torch.from_numpy(block).to(self._arithmetic.device)

        visibility = Visibility(
            padded([window.segments for window in windows], PADDING_SEGMENT),
            padded([window.exposure for window in windows], HIDDEN).to(self._arithmetic.dtype),
            padded([window.positions for window in windows], 0),
            is_uniform=all(len(it) == length and not it.segments.any() for it in windows),
        )
        ids = padded([window.ids for window in windows], 0)  # No token sees the padding.
        states = self._module(ids, visibility, windows[0].role)
        return [own[: len(window)] for window, own in zip(windows, states, strict=True)]
