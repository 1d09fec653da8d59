"""Windows of like length, side by side, for a network that is computed by torch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from latechunk_assets.encoding.layouts.windows import HIDDEN, Window
from latechunk_assets.encoding.networks.attention import PADDING_SEGMENT, Visibility
from latechunk_assets.encoding.networks.hardware import Arithmetic

# oneDNN compiles kernels for each new shape, which a short pass does not repay.
LENGTH_STEP, STEPPED_TOKENS = 16, 2048


def run_padded(
    network: nn.Module, arithmetic: Arithmetic, context: int, windows: Sequence[Window]
) -> list[Tensor]:
    """Each window's token states."""
    length = max(map(len, windows))
    if length + LENGTH_STEP <= min(STEPPED_TOKENS, context):
        length += -length % LENGTH_STEP

    def padded(rows: Sequence[np.ndarray], value: float) -> Tensor:
        block = np.full((len(rows), length), value, rows[0].dtype)
        for row, target in zip(rows, block, strict=True):
            target[: len(row)] = row
        return torch.from_numpy(block).to(arithmetic.device)

    visibility = Visibility(
        padded([window.segments for window in windows], PADDING_SEGMENT),
        padded([window.exposure for window in windows], HIDDEN).to(arithmetic.dtype),
        padded([window.positions for window in windows], 0),
        is_uniform=all(len(it) == length and not it.segments.any() for it in windows),
    )
    ids = padded([window.ids for window in windows], 0)  # No token sees the padding.
    states = network(ids, visibility, windows[0].role)
    return [own[: len(window)] for window, own in zip(windows, states, strict=True)]
