"""Attention for every layout, put into the stock model through transformers' own interface.

A token sees its own segment fully, and any other token as much as that token is exposed.
Sliding-window layers work on a band, so they build no N×N mask and do no N×N work.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

IMPLEMENTATION = "latechunk"
BAND_QUERIES = 64
FULL_QUERIES = 2048


@dataclass(frozen=True, slots=True)
class Block:
    queries: slice
    keys: slice
    bias: Tensor | None


@dataclass(slots=True)
class Visibility:
    """Who sees whom in one batch. Layers of one kind share its blocks."""

    segments: Tensor
    exposure: Tensor
    positions: Tensor
    _blocks: dict[int | None, list[Block]] = field(default_factory=dict)

    def blocks(self, reach: int | None) -> list[Block]:
        """The attention to compute, where a token sees `reach` tokens to each side, or all."""
        if reach not in self._blocks:
            step = FULL_QUERIES if reach is None else BAND_QUERIES
            starts = range(0, self.segments.shape[1], step)
            self._blocks[reach] = [self._block(start, start + step, reach) for start in starts]
        return self._blocks[reach]

    def _block(self, start: int, end: int, reach: int | None) -> Block:
        queries = slice(start, end)
        keys = slice(None) if reach is None else slice(max(0, start - reach), end + reach)
        if reach is None and not self.segments.any():
            return Block(queries, keys, None)
        same_segment = self.segments[:, queries, None] == self.segments[:, None, keys]
        bias = torch.where(same_segment, 0, self.exposure[:, None, keys])
        if reach is not None:
            distance = self.positions[:, queries, None] - self.positions[:, None, keys]
            bias.masked_fill_(distance.abs() > reach, -torch.inf)
        return Block(queries, keys, bias[:, None])


def attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    visibility: Visibility,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    # transformers counts the token itself in a sliding window.
    reach = None if sliding_window is None else sliding_window - 1
    batch, heads, length, width = query.shape
    output = query.new_empty(batch, length, heads, width)
    for block in visibility.blocks(reach):
        output[:, block.queries] = scaled_dot_product_attention(
            query[:, :, block.queries],
            key[:, :, block.keys],
            value[:, :, block.keys],
            attn_mask=block.bias,
            scale=scaling,
        ).transpose(1, 2)
    return output, None


def use_our_attention(model: Any) -> bool:
    """Switch a model to `attend`, if its code allows that."""
    AttentionInterface.register(IMPLEMENTATION, attend)
    if not model.is_backend_compatible():
        return False
    model.set_attn_implementation(IMPLEMENTATION)
    return bool(model.config._attn_implementation == IMPLEMENTATION)
