import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from support import GRANITE, prose, save_tiny_model
from transformers import AutoModel
from workbench import ESSAY, Bench, worst_cosine

from latechunk_assets.documents.document import Heading
from latechunk_assets.encoding.networks.attention import CPU_QUERIES, Visibility
from latechunk_assets.errors import UsageError


@pytest.fixture(
    scope="module", params=["modernbert", "nomic_bert", "jina_embeddings_v3", "xlm-roberta"]
)
def architecture(request, tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"), kind=request.param)


def assert_late_is_the_textbook_method(bench, title=""):
    chunks, vectors = bench.embed("late", ESSAY, title)
    prefix = bench.model.profile.document_prompt + (f"{title}\n\n" if title else "")
    states, offsets = bench.stock_states(prefix + ESSAY)
    starts, ends = (offsets - len(prefix)).T
    expected = [states[(ends > it.start) & (starts < it.end)].mean(axis=0) for it in chunks]
    assert worst_cosine(vectors, expected) > 0.9999


@pytest.mark.parametrize("title", ["", "On trees"])
def test_late_equals_stock_transformers(architecture, title):
    assert_late_is_the_textbook_method(Bench(architecture), title)


@pytest.mark.parametrize(
    "options",
    [
        {"layer_types": ["sliding_attention", "full_attention", "full_attention"]},
        {"local_attention": 6, "norm_eps": 0.1, "global_rope_theta": 50, "local_rope_theta": 3},
        {"hidden_activation": "silu"},
        {"norm_bias": True, "mlp_bias": True, "attention_bias": True},
        {"rope_scaling": {"rope_type": "linear", "factor": 4.0}},
    ],
    ids=str,
)
def test_every_kind_of_modernbert_equals_stock_transformers(tmp_path, options):
    assert_late_is_the_textbook_method(Bench(save_tiny_model(tmp_path, **options)))


def test_late_equals_stock_transformers_with_a_real_model():
    assert_late_is_the_textbook_method(Bench(GRANITE))


def test_naive_equals_sentence_transformers_and_ignores_the_title():
    chunks, vectors = Bench(GRANITE).embed("naive", ESSAY, "A title")
    peer = SentenceTransformer(GRANITE, model_kwargs={"dtype": torch.float32})
    assert worst_cosine(vectors, peer.encode([ESSAY[it.start : it.end] for it in chunks])) > 0.9999


def test_naive_pools_the_prompt_and_text_tokenized_together(architecture):
    bench = Bench(architecture)
    chunks, vectors = bench.embed("naive", ESSAY)
    texts = [f"passage: {ESSAY[it.start : it.end]}" for it in chunks[:3]]
    expected = [bench.stock_states(text)[0].mean(axis=0) for text in texts]
    assert worst_cosine(vectors[:3], expected) > 0.9999


def test_focused_with_no_head_and_full_damping_is_naive(architecture):
    bench = Bench(architecture, damping=1e4, head_tokens=0)
    assert worst_cosine(bench.embed("focused", ESSAY)[1], bench.embed("naive", ESSAY)[1]) > 0.9999


def test_focused_chunks_feel_their_title_and_their_neighbours(tiny_model):
    bench, text = Bench(tiny_model), prose(0, 8)
    plain = bench.embed("focused", text)[1]
    assert not np.allclose(plain[-1], bench.embed("focused", text, "Acme")[1][-1], atol=1e-5)
    assert not np.allclose(plain[0], bench.embed("focused", text + " More.")[1][0], atol=1e-6)


def test_the_head_reaches_every_window(tiny_model):
    bench = Bench(tiny_model, window=256)
    first = "Opening words. " + prose(0, 20) + "\n\n"
    text = first + "Payment\n" + prose(1, 20)
    _, windows = bench.lay_out("focused", text, "Acme deal", (Heading(len(first), 1, "Payment"),))
    heads = [bench.read(window).partition("[SEP]")[0] for window in windows]
    assert len(heads) > 5
    assert all("Acme deal\nOpening words." in head for head in heads)
    assert "Payment" in heads[-1]
    assert "Payment" not in heads[0]


def test_late_windows_overlap_and_each_has_its_prompt_and_title(tiny_model):
    bench = Bench(tiny_model, context=1024)
    chunks, windows = bench.lay_out("late", prose(0, 80), "Acme", size=32)
    assert len(windows) > 3
    assert sum(len(window.pools) for window in windows) == len(chunks)
    assert all(bench.read(window).startswith("[CLS]passage: Acme\n\n") for window in windows)
    assert all(window.pools[0, 0] > 20 for window in windows[1:])


@pytest.mark.parametrize("method", ["focused", "late", "naive", "naive+head"])
@settings(max_examples=25)
@given(parts=st.lists(st.text(min_size=1, max_size=60), min_size=1, max_size=60), title=st.text())
def test_every_chunk_gets_a_unit_vector_within_the_context(tiny_model, method, parts, title):
    bench, text = Bench(tiny_model, context=256), "x " + ". ".join(parts)
    chunks, windows = bench.lay_out(method, text, title * 20, size=74)
    vectors = np.concatenate(bench.encoder.encode(windows))
    assert max(window.positions[-1] for window in windows) < 256
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(len(chunks)), abs=1e-4)


def test_sliding_layers_work_on_a_band():
    one_segment = torch.zeros(1, 8192, dtype=torch.long)
    visibility = Visibility(one_segment, torch.zeros(1, 8192), torch.arange(8192)[None])
    assert max(block.bias.numel() for block in visibility.blocks(64)) == CPU_QUERIES[0] * 192
    assert all(block.bias is None for block in visibility.blocks(None))


def test_queries_and_documents_each_get_their_adapter(tmp_path):
    from peft import LoraConfig, get_peft_model

    save_tiny_model(tmp_path, kind="jina_embeddings_v3")
    adapted = {}
    for name in ("asking", "telling"):
        lora = LoraConfig(r=2, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
        adapted[name] = get_peft_model(AutoModel.from_pretrained(tmp_path), lora).eval()
        adapted[name].save_pretrained(tmp_path / name)
    bench = Bench(tmp_path, query_adapter="asking", document_adapter="telling")
    windows = [bench.layouts.query("A tree."), *bench.lay_out("naive", "A tree.")[1]]
    expected = [
        bench.stock_states(f"{prompt}: A tree.", adapted[name])[0].mean(axis=0)
        for prompt, name in (("query", "asking"), ("passage", "telling"))
    ]
    assert worst_cosine(np.concatenate(bench.encoder.encode(windows)), expected) > 0.9999


REMOTE_CODE = """
import torch
from transformers import PreTrainedConfig, PreTrainedModel

class OwnConfig(PreTrainedConfig):
    model_type = "own"

class OwnModel(PreTrainedModel):
    config_class = OwnConfig

    def __init__(self, config):
        super().__init__(config)
        self.table = torch.nn.Embedding(config.vocab_size, config.hidden_size)
        self.post_init()

    def forward(self, input_ids, attention_mask):
        return (self.table(input_ids) * attention_mask[..., None],)
"""


def test_remote_code_runs_only_when_it_is_turned_on(tmp_path):
    from safetensors.torch import save_file

    save_tiny_model(tmp_path)
    (tmp_path / "own.py").write_text(REMOTE_CODE)
    save_file({"table.weight": torch.randn(50368, 8)}, tmp_path / "model.safetensors")
    config = {"model_type": "own", "vocab_size": 50368, "hidden_size": 8}
    config["auto_map"] = {"AutoConfig": "own.OwnConfig", "AutoModel": "own.OwnModel"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UsageError, match="trust_remote_code"):
        Bench(tmp_path)
    bench = Bench(tmp_path, trust_remote_code=True)
    chunks, vectors = bench.embed("late", ESSAY)
    assert vectors.shape == (len(chunks), 8)
    with pytest.raises(UsageError, match="focused method cannot"):
        bench.embed("focused", ESSAY)
