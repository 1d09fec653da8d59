from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import GRANITE, prose, save_tiny_model
from workbench import ESSAY, Bench, worst_cosine

from latechunk_assets.encoding.networks import encoder as encoder_module
from latechunk_assets.encoding.networks import modernbert_int8
from latechunk_assets.encoding.networks.encoder import FEWEST_TOKENS_FOR_INT8, Encoder
from latechunk_assets.encoding.networks.hardware import choose_arithmetic
from latechunk_assets.encoding.networks.kernels.instructions import usable_instructions
from latechunk_assets.encoding.networks.lanes import lanes_for
from latechunk_assets.errors import LatechunkError, UsageError

on_x86 = pytest.mark.skipif(not usable_instructions(), reason="int8 needs AVX2")


def test_auto_is_the_fastest_precision_that_was_measured_for_the_model(monkeypatch):
    def auto(model):
        chosen = choose_arithmetic("auto", "cpu", model)
        return chosen.dtype, chosen.int8 and chosen.int8.name

    def processor(features):
        present = dict.fromkeys(features.split(), True)
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: present)

    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    processor("avx2 fma3 avx512_f avx512_bw avx512_dq avx512_vl avx512_vnni avx512_bf16")
    assert auto(GRANITE) == (torch.bfloat16, "AVX512_CORE_BF16")
    assert auto("another/model") == (torch.bfloat16, None)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    assert auto(GRANITE) == (torch.float32, "AVX2")
    processor("neon")
    assert auto(GRANITE) == (torch.float32, None)
    with pytest.raises(UsageError, match="x86"):
        choose_arithmetic("int8", "cpu")


@pytest.mark.parametrize("precision", ["bfloat16", pytest.param("int8", marks=on_x86)])
def test_a_faster_precision_stays_close_to_float32_with_a_real_model(precision):
    fast, full = (
        Bench(GRANITE, it).embed("focused", ESSAY[:900])[1] for it in (precision, "float32")
    )
    assert 0.998 < worst_cosine(fast, full) < 1 - 1e-6


@on_x86
def test_auto_compiles_nothing_for_queries_or_for_a_few_documents():
    bench = Bench(GRANITE)
    encoder = Encoder(bench.model, bench.folder, "auto", "cpu")
    query, windows = bench.layouts.query("Which trees?"), bench.lay_out("naive", ESSAY)[1]
    (before,) = encoder.encode([query])
    encoder.encode(windows[:1])
    assert not any(arithmetic.int8 for arithmetic in encoder._networks)
    assert "float" in str(encoder.arithmetic)
    encoder.encode(windows * (FEWEST_TOKENS_FOR_INT8 // sum(map(len, windows)) + 1))
    assert np.array_equal(encoder.encode([query])[0], before)
    assert str(encoder.arithmetic) == "int8 on cpu"


def refuse(*_):
    raise OSError("cannot allocate executable memory")


@on_x86
@pytest.mark.parametrize("kernel", [refuse, lambda *_: None], ids=["cannot run", "wrong"])
def test_kernels_that_fail_on_a_machine_are_not_used(tiny_model, monkeypatch, caplog, kernel):
    monkeypatch.setattr(modernbert_int8, "add_gated_mlp", kernel)
    monkeypatch.setattr(encoder_module, "FEWEST_TOKENS_FOR_INT8", 0)
    bench = Bench(tiny_model)
    model, windows = (
        bench.model.model_copy(update={"name": GRANITE}),
        bench.lay_out("naive", ESSAY)[1],
    )
    with pytest.raises(LatechunkError, match=r"^int8 .*model\.precision"):
        Encoder(model, bench.folder, "int8", "cpu").encode(windows)
    encoder = Encoder(model, bench.folder, "auto", "cpu")
    found, expected = (np.concatenate(it.encode(windows)) for it in (encoder, bench.encoder))
    assert worst_cosine(found, expected) > 0.999
    assert not encoder.arithmetic.int8
    assert f"Encoding in {encoder.arithmetic}" in caplog.text


@on_x86
@pytest.mark.parametrize(
    "options",
    [{}, {"kind": "xlm-roberta"}, {"hidden_size": 40, "intermediate_size": 50}],
    ids=["in kernels", "another architecture", "sizes that the kernels do not take"],
)
def test_int8_over_a_long_window(tmp_path, options):
    model = save_tiny_model(tmp_path, **options)
    for method in ("focused", "late"):
        fast, full = (Bench(model, it).embed(method, prose(0, 16))[1] for it in ("int8", "float32"))
        assert 0.995 < worst_cosine(fast, full) < 1 - 1e-6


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
