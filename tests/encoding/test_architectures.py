"""A model is computed rightly or refused."""

import json

import numpy as np
import pytest
import torch
from jina_v2 import jina_v2_states, save_jina_v2
from safetensors.torch import load_file, save_file
from support import prose, save_tiny_model
from transformers import AutoModel
from workbench import ESSAY, Bench, worst_cosine

from latechunk_assets.arrays import unit_length
from latechunk_assets.config import ModelSettings
from latechunk_assets.encoding.models.profiles import choose_profile
from latechunk_assets.encoding.networks.encoder import Encoder
from latechunk_assets.errors import UsageError

GROUPED = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
BANDED = GROUPED | {"sliding_window": 9}


def token_states(bench, windows):
    found = {}
    for batch in bench.encoder.encode_in_batches(windows, lambda _, it: it.float().numpy()):
        found |= batch
    return np.concatenate([found[number] for number in range(len(windows))])


def uneven_windows(bench):
    """Short enough to share a batch, with padding."""
    return [bench.layouts.query(ESSAY[:length]) for length in (1500, 300, 20)]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("llama", GROUPED),
        ("llama", GROUPED | {"is_causal": False}),
        ("mistral", BANDED),
        ("gemma3_text", BANDED | {"use_bidirectional_attention": True}),
        ("gemma2", BANDED | {"attn_logit_softcapping": 0.1}),
        ("bert", {"is_decoder": True}),
        ("mpnet", {}),
    ],
    ids=["causal", "made bidirectional", "causal band", "band", "capped", "decoder", "own bias"],
)
def test_every_token_equals_stock_transformers(tmp_path, kind, options):
    bench = Bench(save_tiny_model(tmp_path, kind=kind, **options))
    stock, windows = (
        AutoModel.from_pretrained(tmp_path, attn_implementation="eager"),
        uneven_windows(bench),
    )
    with torch.no_grad():
        expected = torch.cat([stock(torch.from_numpy(it.ids)[None])[0][0] for it in windows])
    assert worst_cosine(token_states(bench, windows), expected.numpy()) > 0.9999


def test_focused_is_refused_where_it_would_drop_a_term_of_the_models_attention(tmp_path):
    with pytest.raises(UsageError, match="focused method cannot"):
        Bench(save_tiny_model(tmp_path, kind="gemma2", **GROUPED)).embed("focused", ESSAY)


def test_missing_weights_are_not_made_up(tmp_path):
    file = save_tiny_model(tmp_path, kind="bert") / "model.safetensors"
    weights = {name: it.clone() for name, it in load_file(file).items() if "position" not in name}
    save_file(weights, file)
    with pytest.raises(UsageError, match=r"no weights for embeddings\.position_embeddings"):
        Bench(tmp_path).embed("naive", "A tree.")


def test_a_model_with_a_decoder_is_refused(tmp_path):
    config = save_tiny_model(tmp_path) / "config.json"
    config.write_text(json.dumps({"model_type": "t5", "is_encoder_decoder": True}))
    with pytest.raises(UsageError, match="has a decoder"):
        Bench(tmp_path)


@pytest.fixture(scope="module")
def jina_v2(tmp_path_factory):
    return save_jina_v2(tmp_path_factory.mktemp("jina"))


@pytest.mark.parametrize(("precision", "cosine"), [("float32", 0.99999), ("bfloat16", 0.999)])
def test_jina_v2_equals_its_formulas_and_needs_no_remote_code(jina_v2, precision, cosine):
    bench = Bench(jina_v2, precision)
    windows = uneven_windows(bench)
    expected = np.concatenate([jina_v2_states(jina_v2, window.ids) for window in windows])
    assert worst_cosine(token_states(bench, windows), expected) > cosine


def test_focused_steers_jina_v2(jina_v2):
    apart, together = Bench(jina_v2, damping=1e4, head_tokens=0), Bench(jina_v2)
    naive = apart.embed("naive", prose(0, 8))[1]
    assert worst_cosine(apart.embed("focused", prose(0, 8))[1], naive) > 0.99999
    assert worst_cosine(together.embed("focused", prose(0, 8))[1], naive) < 0.9999


def test_nomic_gets_its_layer_norm_before_its_vectors_are_cut(tmp_path):
    file = save_tiny_model(tmp_path, kind="nomic_bert") / "model.safetensors"
    weights = load_file(file)
    save_file({name: it + (it.ndim == 1) / 2 for name, it in weights.items()}, file)
    bench, settings = Bench(tmp_path), ModelSettings(name="nomic-ai/nomic-embed-text-v1.5")
    nomic = bench.model.model_copy(update={"profile": choose_profile(settings, {"dimensions": 32})})
    windows = [bench.layouts.query("A tree.")]
    (plain,), (found,) = (
        it.encode(windows) for it in (bench.encoder, Encoder(nomic, tmp_path, "float32"))
    )
    expected = torch.nn.functional.layer_norm(torch.from_numpy(plain), [32]).numpy()
    assert unit_length(found, 16) == pytest.approx(unit_length(expected, 16), abs=1e-5)
    assert worst_cosine(found, plain) < 0.99
