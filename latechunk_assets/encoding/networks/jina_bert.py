"""The architecture of jina-embeddings-v2: BERT with ALiBi for positions, and a gated MLP.

transformers does not have it, and the models' own code does not run on transformers 5.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import gelu

from latechunk_assets.encoding.layouts.windows import Role
from latechunk_assets.encoding.models.profiles import read_json
from latechunk_assets.encoding.networks.attention import Visibility, attend
from latechunk_assets.encoding.networks.hardware import Arithmetic

# Each part's name in the model's file, and here.
_NAMES = {
    "embeddings.word_embeddings": "words",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "norm",
    "encoder.layer": "layers",
    "attention.self.": "",
    "attention.output.dense": "attention_out",
    "attention.output.LayerNorm": "attention_norm",
    "mlp.gated_layers": "mlp_in",
    "mlp.wo": "mlp_out",
    "mlp.layernorm": "mlp_norm",
}


class JinaBert(nn.Module):
    def __init__(self, folder: Path, arithmetic: Arithmetic) -> None:
        super().__init__()
        config = read_json(folder / "config.json")
        width = config["hidden_size"]
        with torch.device("meta"):
            self.words = nn.Embedding(config["vocab_size"], width)
            self.token_types = nn.Embedding(config["type_vocab_size"], width)
            self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
            self.layers = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))
        self.load_state_dict(_weights(folder), assign=True)
        self.to(arithmetic.device, arithmetic.dtype)
        self._slopes = torch.tensor(
            _slopes(config["num_attention_heads"]), device=arithmetic.device
        )

    def forward(self, ids: Tensor, visibility: Visibility, role: Role) -> Tensor:
        states: Tensor = self.norm(self.words(ids) + self.token_types.weight[0])
        for layer in self.layers:
            states = layer(states, visibility, self._slopes)
        return states


class _Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner_width = config["hidden_size"], config["intermediate_size"]
        self.query, self.key, self.value, self.attention_out = (
            nn.Linear(width, width) for _ in range(4)
        )
        self.mlp_in = nn.Linear(width, 2 * inner_width, bias=False)
        self.mlp_out = nn.Linear(inner_width, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.mlp_norm = nn.LayerNorm(width, config["layer_norm_eps"])

    def forward(self, states: Tensor, visibility: Visibility, slopes: Tensor) -> Any:
        query, key, value = (
            linear(states).unflatten(-1, (len(slopes), -1)).transpose(1, 2)
            for linear in (self.query, self.key, self.value)
        )
        heard = attend(query, key, value, visibility, slopes=slopes).flatten(2)
        states = self.attention_norm(states + self.attention_out(heard))
        inner, gate = self.mlp_in(states).chunk(2, dim=-1)
        return self.mlp_norm(states + self.mlp_out(gelu(inner) * gate))


def _weights(folder: Path) -> dict[str, Tensor]:
    """Without the heads that training used."""
    weights = {}
    for stored, tensor in load_file(folder / "model.safetensors").items():
        name = stored.removeprefix("bert.")
        for theirs, ours in _NAMES.items():
            name = name.replace(theirs, ours)
        if not name.startswith(("pooler.", "cls.", "embeddings.position_ids")):
            weights[name] = tensor
    return weights


def _slopes(heads: int) -> list[float]:
    """A geometric series for the largest power of two, and then the slopes that lie between."""
    most = 2 ** (heads.bit_length() - 1)
    steps = [*range(1, most + 1), *(number + 0.5 for number in range(heads - most))]
    return [2 ** (-8 * step / most) for step in steps]
