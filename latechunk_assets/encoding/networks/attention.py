"""Attention in torch, for every layout and every architecture.

A token sees its own segment fully, and any other token as much as that token is exposed.
Sliding-window layers work on a band, so they build no N×N mask and do no N×N work.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

PADDING_SEGMENT = -1
# How many queries go together, in a sliding window and without. A processor gains from a narrow
# band and from staying in its cache, and an accelerator from few calls.
CPU_QUERIES, ACCELERATOR_QUERIES = (64, 256), (512, 2048)
CACHED_LOGITS = 600_000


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
    is_uniform: bool = True
    """Whether all tokens are in one segment, and none is padding."""
    _blocks: dict[tuple[int | None, bool], list[Block]] = field(default_factory=dict)

    def blocks(self, reach: int | None, causal: bool = False) -> list[Block]:
        """The attention to compute, where a token sees `reach` tokens to each side, or all."""
        if (reach, causal) not in self._blocks:
            band, full = CPU_QUERIES if self.segments.is_cpu else ACCELERATOR_QUERIES
            step = full if reach is None else band
            starts = range(0, self.segments.shape[1], step)
            self._blocks[reach, causal] = [
                self._block(at, at + step, reach, causal) for at in starts
            ]
        return self._blocks[reach, causal]

    def distances(self, queries: slice, keys: slice) -> Tensor:
        """How far each key is behind each query."""
        return self.positions[:, queries, None] - self.positions[:, None, keys]

    def _block(self, start: int, end: int, reach: int | None, causal: bool) -> Block:
        queries = slice(start, end)
        keys = slice(None) if reach is None else slice(max(0, start - reach), end + reach)
        if reach is None and self.is_uniform and not causal:
            return Block(queries, keys, None)
        same_segment = self.segments[:, queries, None] == self.segments[:, None, keys]
        bias = torch.where(same_segment, 0, self.exposure[:, None, keys])
        if reach is not None:
            bias.masked_fill_(self.distances(queries, keys).abs() > reach, -torch.inf)
        if causal:
            bias.masked_fill_(self.distances(queries, keys) < 0, -torch.inf)
        return Block(queries, keys, bias[:, None])


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    visibility: Visibility,
    *,
    reach: int | None = None,
    scale: float | None = None,
    causal: bool = False,
    slopes: Tensor | None = None,
) -> Tensor:
    """The inputs have heads before tokens, and the output has tokens before heads.

    `slopes` are ALiBi's: what each head takes off a logit for each token of distance.
    """
    batch, heads, length, width = query.shape
    dtype, scale = visibility.exposure.dtype, scale or width**-0.5
    query = query if scale == 1 else query * scale
    if (sharing := heads // key.shape[1]) > 1:
        key, value = (each.repeat_interleave(sharing, dim=1) for each in (key, value))
    kernel: Callable[..., Tensor] = partial(scaled_dot_product_attention, scale=1)
    if query.is_cpu and dtype == torch.bfloat16:
        kernel = _by_products
    query, key, value = (each.to(dtype).contiguous() for each in (query, key, value))
    output = query.new_empty(batch, length, heads, value.shape[-1])
    for block in visibility.blocks(reach, causal):
        bias = block.bias
        if slopes is not None:
            distances = visibility.distances(block.queries, block.keys).abs()[:, None].to(dtype)
            falling = distances * -slopes.to(dtype)[:, None, None]
            bias = falling if bias is None else falling.add_(bias)
        output[:, block.queries] = kernel(
            query[:, :, block.queries], key[:, :, block.keys], value[:, :, block.keys], bias
        ).transpose(1, 2)
    return output


def _by_products(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """Plain products use a processor's bfloat16 units, which the fused kernel hardly does."""
    batch, heads, length, _ = query.shape
    step = max(1, CACHED_LOGITS // (batch * length * key.shape[2]))
    outputs = []
    for own in (slice(first, first + step) for first in range(0, heads, step)):
        logits = query[:, own] @ key[:, own].mT
        if bias is not None:
            logits += bias.expand(-1, heads, -1, -1)[:, own]
        outputs.append(logits.softmax(dim=-1) @ value[:, own])
    return torch.cat(outputs, dim=1) if step < heads else outputs[0]
