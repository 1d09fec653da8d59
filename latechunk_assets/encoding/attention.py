"""Attention for every layout and every architecture.

A token sees its own segment fully, and any other token as much as that token is exposed.
Sliding-window layers work on a band, so they build no N×N mask and do no N×N work.
"""

from dataclasses import dataclass, field
from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import linear, scaled_dot_product_attention

PADDING_SEGMENT = -1
# A processor gains from a narrow band, and an accelerator from few calls.
CPU_BAND_QUERIES, ACCELERATOR_BAND_QUERIES = 64, 512
FULL_QUERIES = 2048
BFLOAT16_QUERIES = 256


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
    """Its type is the one that attention is computed in."""
    positions: Tensor
    _blocks: dict[int | None, list[Block]] = field(default_factory=dict)

    def blocks(self, reach: int | None) -> list[Block]:
        """The attention to compute, where a token sees `reach` tokens to each side, or all."""
        if reach not in self._blocks:
            band = CPU_BAND_QUERIES if self.segments.is_cpu else ACCELERATOR_BAND_QUERIES
            step = FULL_QUERIES if reach is None else band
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
    query: Tensor,
    key: Tensor,
    value: Tensor,
    visibility: Visibility,
    reach: int | None,
    scale: float | None = None,
) -> Tensor:
    """The inputs have heads before tokens, and the output has tokens before heads."""
    batch, heads, length, width = query.shape
    output = query.new_empty(batch, length, heads, width)
    query, key, value = (each.to(visibility.exposure.dtype) for each in (query, key, value))
    by_head = query.is_cpu and query.dtype == torch.bfloat16 and length > 2 * BFLOAT16_QUERIES
    kernel = _by_head if by_head and reach is None else scaled_dot_product_attention
    for block in visibility.blocks(reach):
        output[:, block.queries] = kernel(
            query[:, :, block.queries],
            key[:, :, block.keys],
            value[:, :, block.keys],
            block.bias,
            scale=scale or width**-0.5,
        ).transpose(1, 2)
    return output


def _by_head(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, *, scale: float
) -> Tensor:
    """Plain products use a processor's bfloat16 units, which the fused kernel hardly does."""
    query, key, value = (query * scale).contiguous(), key.contiguous(), value.contiguous()
    output = torch.empty_like(query)
    batch, heads, length, _ = query.shape
    for row, head, start in product(range(batch), range(heads), range(0, length, BFLOAT16_QUERIES)):
        queries = slice(start, start + BFLOAT16_QUERIES)
        logits = linear(query[row, head, queries], key[row, head])
        if bias is not None:
            logits += bias[row, 0, queries]
        output[row, head, queries] = logits.softmax(dim=-1) @ value[row, head]
    return output
