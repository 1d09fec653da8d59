"""A small jina-embeddings-v2 with random weights, and its paper's formulas in plain numpy."""

import json

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from support import save_tiny_model

WIDTH, INNER_WIDTH, HEADS, LAYERS = 96, 64, 12, 2
SLOPES = 2.0 ** -np.array([1, 2, 3, 4, 5, 6, 7, 8, 0.5, 1.5, 2.5, 3.5])


def save_jina_v2(folder):
    save_tiny_model(folder)
    config = {
        "model_type": "bert",
        "auto_map": {"AutoModel": "jinaai/jina-bert-implementation--modeling_bert.JinaBertModel"},
        "position_embedding_type": "alibi",
        "feed_forward_type": "geglu",
        "hidden_size": WIDTH,
        "intermediate_size": INNER_WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": 8192,
        "type_vocab_size": 2,
        "vocab_size": 50368,
    }
    shapes = {"embeddings.LayerNorm": (WIDTH,), "pooler.dense": (WIDTH, WIDTH)}
    unbiased = {"embeddings.word_embeddings": (50368, WIDTH)}
    unbiased["embeddings.token_type_embeddings"] = (2, WIDTH)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        shapes[f"{layer}.attention.output.LayerNorm"] = shapes[f"{layer}.mlp.layernorm"] = (WIDTH,)
        shapes[f"{layer}.mlp.wo"] = (WIDTH, INNER_WIDTH)
        unbiased[f"{layer}.mlp.gated_layers"] = (2 * INNER_WIDTH, WIDTH)
    rng, weights = np.random.default_rng(0), {}
    for name, shape in (shapes | unbiased).items():
        weights[f"{name}.weight"] = rng.standard_normal(shape, np.float32) / 8 + (len(shape) == 1)
        if name in shapes:
            weights[f"{name}.bias"] = rng.standard_normal(shape[0], np.float32) / 20
    (folder / "config.json").write_text(json.dumps(config))
    save_file(weights, folder / "model.safetensors")
    return folder


def jina_v2_states(folder, ids):
    weights = load_file(folder / "model.safetensors")

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(name, x):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["embeddings.word_embeddings.weight"][ids]
    x = norm("embeddings.LayerNorm", x + weights["embeddings.token_type_embeddings.weight"][0])
    distance = abs(np.subtract.outer(range(len(ids)), range(len(ids))))
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = (linear(f"{layer}.attention.self.{it}", x) for it in ("query", "key", "value"))
        heads = [
            softmax(q @ k.T / np.sqrt(WIDTH / HEADS) - slope * distance, axis=1) @ v
            for slope, q, k, v in zip(SLOPES, *(np.hsplit(it, HEADS) for it in parts), strict=True)
        ]
        x = x + linear(f"{layer}.attention.output.dense", np.hstack(heads))
        x = norm(f"{layer}.attention.output.LayerNorm", x)
        a, b = np.hsplit(linear(f"{layer}.mlp.gated_layers", x), 2)
        x = x + linear(f"{layer}.mlp.wo", a * (1 + erf(a / np.sqrt(2))) / 2 * b)
        x = norm(f"{layer}.mlp.layernorm", x)
    return x
