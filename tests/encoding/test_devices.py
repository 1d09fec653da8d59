"""Machines that we do not have: without oneDNN, or with an accelerator, working or not."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from support import prose, save_tiny_model
from workbench import Bench, worst_cosine

from latechunk_assets.encoding.networks import choosing, devices
from latechunk_assets.encoding.networks.batches import PaddedNetwork
from latechunk_assets.encoding.networks.devices import choose_device
from latechunk_assets.encoding.networks.encoder import Encoder
from latechunk_assets.encoding.networks.prepacking import prepacking_works
from latechunk_assets.errors import LatechunkError, UsageError

WITHOUT_ONEDNN = """
import sys, torch
torch.backends.mkldnn.is_available = lambda: False
torch.backends.mkldnn.enabled = False
torch.ops.mkldnn = torch.ops.onednn = None
from latechunk_assets.config import ModelSettings
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.encoding.networks.encoder import Encoder

model, folder = open_model(ModelSettings(name=sys.argv[1]))
window = Layouts(load_tokenizer(folder), model.profile).query("A tree.")
print(*Encoder(model, folder, "auto").encode([window])[0][0])
assert "llvmlite" not in sys.modules
"""


def test_a_query_needs_neither_onednn_nor_a_compiler(tiny_model):
    bench = Bench(tiny_model)
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_ONEDNN, tiny_model])
    (expected,) = bench.encoder.encode([bench.layouts.query("A tree.")])
    assert worst_cosine([list(map(float, printed.split()))], expected) > 0.9999


@pytest.mark.parametrize(
    "operator", [None, lambda inputs, *_: torch.zeros(1, 5, 24)], ids=["missing", "wrong"]
)
def test_a_private_operator_is_used_only_if_it_works(tiny_model, monkeypatch, request, operator):
    bench = Bench(tiny_model)
    windows = bench.lay_out("focused", prose(0))[1]
    expected = np.concatenate(bench.encoder.encode(windows))
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator, raising=False)
    prepacking_works.cache_clear()
    request.addfinalizer(prepacking_works.cache_clear)
    found = Encoder(bench.model, bench.folder, "float32").encode(windows)
    assert worst_cosine(np.concatenate(found), expected) > 0.9999


@pytest.mark.parametrize("kind", ["modernbert", "xlm-roberta"])
def test_every_tensor_of_a_pass_is_on_the_chosen_device(tmp_path, kind):
    """Meta tensors hold no numbers, so this also fails if a pass waits to fetch one."""
    bench = Bench(save_tiny_model(tmp_path, kind=kind))
    windows = [*bench.lay_out("focused", prose(0, 40))[1], bench.layouts.query("A tree.")]
    encoder = Encoder(bench.model, bench.folder, "bfloat16", "meta")
    found = {}
    for batch in encoder.encode_in_batches(windows, lambda _, it: (it.device.type, *it.shape)):
        found |= batch
    assert found == {number: ("meta", len(it), 32) for number, it in enumerate(windows)}


@pytest.fixture
def one_card(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)


@pytest.mark.parametrize("name", ["cuda:1", "mps"])
def test_a_device_that_is_not_there_is_refused_by_name(one_card, name):
    with pytest.raises(UsageError, match=rf"finds no {name} .*model\.device"):
        choose_device(name)


def test_a_card_that_cannot_compute_is_named_and_auto_does_without(one_card, monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nPages of advice.")

    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(LatechunkError, match=r"^cuda:0 failed \(CUDA error: no kernel.*device"):
        choose_device("cuda:0")
    assert choose_device("auto") == devices.CPU
    assert "cuda failed" in caplog.text


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated")]
)
def test_batches_shrink_when_a_device_runs_out_of_memory(tiny_model, monkeypatch, error):
    bench, room, run = Bench(tiny_model), {"tokens": 200}, PaddedNetwork.__call__
    windows = bench.lay_out("naive", prose(0, 20))[1]
    expected = np.concatenate(bench.encoder.encode(windows))

    def allocating(*arguments):
        if sum(map(len, arguments[-1])) > room["tokens"]:
            raise error
        return run(*arguments)

    monkeypatch.setattr(PaddedNetwork, "__call__", allocating)
    encoder = Encoder(bench.model, bench.folder, "float32", "cpu")
    assert worst_cosine(np.concatenate(encoder.encode(windows)), expected) > 0.9999
    room["tokens"] = 10
    with pytest.raises(LatechunkError, match="cpu has too little free memory"):
        encoder.encode(windows)


def test_a_device_that_fails_while_loading_is_not_mistaken_for_broken_files(
    tiny_model, monkeypatch
):
    def fail(*_):
        raise torch.AcceleratorError("unspecified launch failure")

    bench = Bench(tiny_model)
    monkeypatch.setattr(choosing, "ModernBert", fail)
    with pytest.raises(LatechunkError, match=r"^meta failed \(unspecified"):
        Encoder(bench.model, bench.folder, "auto", "meta").encode([bench.layouts.query("A")])
