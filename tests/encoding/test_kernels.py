"""Each kernel against plain torch, with every kind of instructions that this processor has."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import prose
from torch.nn import functional
from workbench import Bench

from latechunk_assets.encoding.networks.choosing import load_network
from latechunk_assets.encoding.networks.devices import CPU
from latechunk_assets.encoding.networks.hardware import Arithmetic
from latechunk_assets.encoding.networks.int8 import Int8Linear, as_rows, as_tiles
from latechunk_assets.encoding.networks.kernels.instructions import usable_instructions
from latechunk_assets.encoding.networks.kernels.int8_products import int8_weights
from latechunk_assets.encoding.networks.kernels.linear import add_gated_mlp, project_and_turn
from latechunk_assets.encoding.networks.kernels.tiled_attention import Sight, attend
from latechunk_assets.encoding.networks.lines import lines_of

# The sizes of the tiny model, so that the tests share what is compiled.
WIDTH, INNER_WIDTH, HEADS, TOKENS, EPSILON = 32, 48, 2, 144, 1e-5


@pytest.fixture(scope="module", params=usable_instructions(), ids=lambda it: it.name)
def instructions(request):
    return request.param


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def worst_error(found, expected):
    return ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max()


def rounded(instructions, weight, norm=None):
    return int8_weights(instructions, weight, torch.ones(weight.shape[1]), norm)


def as_words(tiles, dtype):
    """Tiles whose neighbouring channels share a word."""
    return tiles.mT.to(dtype).contiguous().view(torch.int32).mT.contiguous()


@settings(max_examples=20)
@given(seed=st.integers(0, 999), tokens=st.integers(1, 200), outlier=st.sampled_from([1, 30, 3000]))
def test_a_linear_layer_neither_overflows_nor_lets_one_token_spoil_another(
    instructions, seed, tokens, outlier
):
    torch.manual_seed(seed)
    linear, inputs = torch.nn.Linear(192, 24), torch.randn(1, tokens, 192)
    inputs[0, 0] *= outlier
    inputs[0, 1:2] = 0
    # Inputs that follow a row of weights give the largest sums.
    inputs[0, -1] = linear.weight[0].detach() * 50
    with torch.inference_mode():
        found = Int8Linear(linear, torch.ones(192), instructions)(inputs)
        assert worst_error(found, linear(inputs)) < 0.025


@pytest.mark.parametrize("activation", ["gelu", "silu"])
def test_the_gated_mlp(instructions, activation):
    states, norm = torch.randn(TOKENS, WIDTH) * 5 + 2, torch.rand(WIDTH) + 0.5
    inward, outward = torch.randn(2 * INNER_WIDTH, WIDTH) / 3, torch.randn(WIDTH, INNER_WIDTH)
    inward[0] *= 100  # Far out on both sides of the activation.
    inward[1] /= 100
    inner = functional.layer_norm(states, [WIDTH], norm) @ inward.T
    expected = (getattr(functional, activation)(inner[:, ::2]) * inner[:, 1::2]) @ outward.T

    tiles = as_tiles(states, instructions.tile)
    weights = rounded(instructions, inward, norm), rounded(instructions, outward)
    add_gated_mlp(instructions, len(tiles), tiles, EPSILON, activation, *weights)
    assert worst_error(as_rows(tiles) - states, expected) < 0.05


def test_the_projection_with_rotary_positions(instructions):
    states, weight = torch.randn(TOKENS, WIDTH) + 1, torch.randn(3 * WIDTH, WIDTH)
    angles, dtype = torch.rand(TOKENS, WIDTH // HEADS // 2) * 7, instructions.attention_dtype
    plain, value = (functional.layer_norm(states, [WIDTH]) @ weight.T).split(2 * WIDTH, dim=1)
    pairs = torch.view_as_complex(plain.reshape(TOKENS, 2 * HEADS, -1, 2))
    expected = torch.view_as_real(pairs * torch.exp(1j * angles[:, None])).flatten(1)

    tiles, *turns = (as_tiles(it, instructions.tile) for it in (states, angles.cos(), angles.sin()))
    words, values = as_words(tiles.repeat(1, 2, 1), dtype), torch.zeros_like(tiles, dtype=dtype)
    weights = rounded(instructions, weight)
    project_and_turn(instructions, len(tiles), tiles, EPSILON, weights, *turns, words, values)
    assert worst_error(as_rows(words).view(dtype).float(), expected) < 0.02
    assert worst_error(as_rows(values).float(), value) < 0.02


@settings(max_examples=15)
@given(seed=st.integers(0, 999), reach=st.integers(0, 150), spread=st.sampled_from([0.1, 1, 12]))
def test_attention(instructions, seed, reach, spread):
    torch.manual_seed(seed)
    dtype, size, place = instructions.attention_dtype, instructions.tile, torch.arange(TOKENS)
    query, key, value = torch.randn(3, TOKENS, HEADS, WIDTH // HEADS).to(dtype).float()
    query = (query * spread).to(dtype).float()
    segments = torch.randint(4, [TOKENS]).sort().values
    exposure = torch.tensor([0, -2, -torch.inf])[torch.randint(3, [TOKENS])]
    bias = torch.where(segments[:, None] == segments, 0, exposure)
    bias[(place[:, None] - place).abs() > reach] = -torch.inf
    logits = torch.einsum("qhc,khc->hqk", query, key) + bias
    expected = torch.einsum("hqk,khc->qhc", (logits * np.log(2)).softmax(dim=-1), value)

    words = as_words(as_tiles(torch.cat([query, key], dim=1).flatten(1), size), dtype)
    values = as_tiles(value.flatten(1), size).unflatten(1, (HEADS, -1))
    first, end = (place - reach).clamp(min=0), (place + reach + 1).clamp(max=TOKENS)
    sight = Sight(*(it.view(-1, size) for it in (segments.int(), exposure, first.int(), end.int())))
    heard, tiles, words = torch.empty_like(values), len(values), words.unflatten(1, (2 * HEADS, -1))
    attend(instructions, HEADS * tiles, tiles, words, values.to(dtype), sight, heard)
    assert worst_error(as_rows(heard.flatten(1, 2)), expected.flatten(1)) < 0.005


@given(lengths=st.lists(st.integers(1, 900), min_size=1), lanes=st.integers(1, 8))
def test_lines_hold_every_window_once(lengths, lanes):
    lines = list(lines_of(list(map(range, lengths)), 500, lanes))
    assert sorted(number for line in lines for number in line) == list(range(len(lengths)))
    assert all(len(line) == 1 or 0 < sum(lengths[it] for it in line) <= 500 for line in lines)


def test_a_windows_states_depend_on_neither_its_batch_nor_the_cores(
    instructions, tiny_model, monkeypatch
):
    bench, exact = Bench(tiny_model, window=200), Arithmetic(CPU, torch.float32)
    windows = bench.lay_out("focused", prose(0, 12), "A title")[1]
    network = load_network(bench.model, bench.folder, replace(exact, int8=instructions))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    alone = torch.cat([network([window])[0] for window in windows])
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert len(windows) > 2
    assert torch.equal(torch.cat(network(windows)), alone)
    expected = torch.cat(load_network(bench.model, bench.folder, exact)(windows))
    assert functional.cosine_similarity(alone, expected).min() > 0.99
