from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import GRANITE, prose, save_tiny_model
from workbench import ESSAY, Bench, worst_cosine

from latechunk_assets.encoding.networks import encoder as encoder_module
from latechunk_assets.encoding.networks.encoder import Encoder
from latechunk_assets.encoding.networks.hardware import choose_arithmetic
from latechunk_assets.encoding.networks.int8 import Int8Linear
from latechunk_assets.encoding.networks.lanes import lanes_for
from latechunk_assets.errors import LatechunkError, UsageError

on_x86 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 needs AVX2")


@pytest.fixture
def processor(monkeypatch):
    def pretend(*features):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
        monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)

    return pretend


@on_x86
def test_auto_is_the_fastest_precision_that_was_measured_for_the_model(processor, monkeypatch):
    def auto(model):
        chosen = choose_arithmetic("auto", "auto", model)
        return chosen.dtype, chosen.first_int8_layer

    processor("avx2", "avx512_bf16")
    assert auto(GRANITE) == (torch.bfloat16, 0)
    assert auto("another/model") == (torch.bfloat16, None)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    assert auto(GRANITE) == (torch.float32, 0)
    processor("neon")
    assert auto(GRANITE) == (torch.float32, None)
    with pytest.raises(UsageError, match="x86"):
        choose_arithmetic("int8")


@pytest.mark.parametrize("precision", ["bfloat16", pytest.param("int8", marks=on_x86)])
def test_a_faster_precision_stays_close_to_float32_with_a_real_model(precision):
    fast, full = (
        Bench(GRANITE, it).embed("focused", ESSAY[:900])[1] for it in (precision, "float32")
    )
    assert 0.998 < worst_cosine(fast, full) < 1 - 1e-6


@on_x86
@pytest.mark.parametrize("kind", ["modernbert", "xlm-roberta"])
@pytest.mark.parametrize("method", ["focused", "late"])
def test_int8_with_bfloat16_over_a_long_window(tmp_path, processor, kind, method):
    processor("avx2", "avx512_bf16")
    model = save_tiny_model(tmp_path, kind=kind)
    fast, full = (Bench(model, it).embed(method, prose(0, 16))[1] for it in ("int8", "float32"))
    assert worst_cosine(fast, full) > 0.995


@on_x86
@settings(max_examples=30)
@given(seed=st.integers(0, 999), tokens=st.integers(1, 700), outlier=st.sampled_from([1, 30, 3000]))
def test_an_int8_layer_neither_overflows_nor_lets_one_token_spoil_another(seed, tokens, outlier):
    torch.manual_seed(seed)
    linear, inputs = torch.nn.Linear(64, 24), torch.randn(1, tokens, 64)
    inputs[0, 0] *= outlier
    inputs[0, 1:2] = 0
    # Inputs that follow a row of weights give the largest sums.
    inputs[0, -1] = linear.weight[0].detach() * 50
    with torch.inference_mode():
        expected, found = linear(inputs), Int8Linear(linear, torch.ones(64))(inputs)
    assert ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.04


def test_batches_shrink_when_an_accelerator_runs_out_of_memory(tiny_model, monkeypatch):
    monkeypatch.setattr(encoder_module, "CPU_BATCH_TOKENS", 32_768)
    bench = Bench(tiny_model)
    windows, encoder = (
        bench.lay_out("naive", prose(0, 20))[1],
        Encoder(bench.model, bench.folder, "float32"),
    )
    room = {"tokens": 200}

    def allocate(_, arguments):
        if arguments[0].numel() > room["tokens"]:
            raise torch.OutOfMemoryError

    encoder._network.register_forward_pre_hook(allocate)
    found, expected = (np.concatenate(it.encode(windows)) for it in (encoder, bench.encoder))
    assert worst_cosine(found, expected) > 0.9999
    room["tokens"] = 10
    with pytest.raises(LatechunkError, match="too little free memory"):
        encoder.encode(windows)


@pytest.mark.parametrize(
    ("cores", "windows", "lanes"), [(2, 5, 1), (2, 6, 2), (12, 99, 6), (64, 99, 8)]
)
def test_lanes_use_every_core_when_there_is_work_for_them(monkeypatch, cores, windows, lanes):
    monkeypatch.setattr(torch, "get_num_threads", lambda: cores)
    assert lanes_for([range(1_000)] * windows) == lanes


def test_lanes_give_the_same_vectors_and_give_the_cores_back(tiny_model, monkeypatch):
    bench, cores = Bench(tiny_model), torch.get_num_threads()
    windows = bench.lay_out("focused", prose(0, 150))[1]
    found = []
    for lanes in (1, min(2, cores)):
        monkeypatch.setattr(encoder_module, "lanes_for", lambda _, lanes=lanes: lanes)
        found.append(np.concatenate(bench.encoder.encode(windows)))
    assert worst_cosine(*found) > 0.99999
    with ThreadPoolExecutor() as later:
        assert later.submit(torch.get_num_threads).result() == cores
