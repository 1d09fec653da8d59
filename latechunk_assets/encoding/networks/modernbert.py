"""ModernBERT, the architecture of the default models, computed without transformers.

That spares each command seconds of imports, and most passes over memory between the products.
The tests hold it to the library's output.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, layer_norm

from latechunk_assets.encoding.layouts.windows import Role
from latechunk_assets.encoding.networks.attention import Visibility, attend
from latechunk_assets.encoding.networks.hardware import CPU_TILE_TOKENS, Arithmetic

_WEIGHTS = "model.safetensors"
_PLAIN = {"model_type": "modernbert", "hidden_activation": "gelu"} | dict.fromkeys(
    ("attention_bias", "mlp_bias", "norm_bias"), False
)


def is_plain_modernbert(folder: Path) -> bool:
    """Whether the model has nothing that this file leaves out."""
    config = _config(folder)
    ropes = config.get("rope_parameters", {}).values()
    return (
        _PLAIN.items() <= config.items()
        and not config.get("rope_scaling")
        and all(isinstance(rope, dict) and rope["rope_type"] == "default" for rope in ropes)
        and (folder / _WEIGHTS).is_file()
    )


class ModernBert(nn.Module):
    def __init__(self, folder: Path, arithmetic: Arithmetic) -> None:
        super().__init__()
        config = _config(folder)
        self._weights = {
            name.removeprefix("model."): tensor.to(arithmetic.device)
            for name, tensor in load_file(folder / _WEIGHTS).items()
        }
        self._epsilon = config["norm_eps"]
        self._head_width = config["hidden_size"] // config["num_attention_heads"]
        self.layers: Any = nn.ModuleList(
            _Layer(config, number, self._weights, arithmetic.dtype)
            for number in range(config["num_hidden_layers"])
        )

    def forward(self, ids: Tensor, visibility: Visibility, role: Role) -> Tensor:
        # Whatever the type of the products, the states that sum them up are float32.
        tokens = embedding(ids, self._weights["embeddings.tok_embeddings.weight"]).float()
        states = _normed(tokens, self._weights["embeddings.norm.weight"], self._epsilon)
        thetas = {layer.theta for layer in self.layers}
        turns = {theta: self._turns(visibility.positions, theta) for theta in thetas}
        for layer in self.layers:
            layer(states, turns[layer.theta], visibility)
        return _normed(states, self._weights["final_norm.weight"], self._epsilon)

    def _turns(self, positions: Tensor, theta: float) -> Tensor:
        """Rotary positions as complex factors, so that applying them is one product."""
        exponents = torch.arange(0, self._head_width, 2, device=positions.device) / self._head_width
        angles = positions.reshape(-1, 1, 1, 1) * (1 / theta**exponents)
        return torch.complex(angles.cos(), angles.sin())


class _Layer(nn.Module):
    def __init__(
        self, config: Mapping[str, Any], number: int, weights: dict[str, Tensor], dtype: torch.dtype
    ) -> None:
        super().__init__()

        def take(name: str) -> Tensor:
            return weights.pop(f"layers.{number}.{name}.weight")

        self.theta, self._reach = _position_settings(config, number)
        self._heads, self._epsilon = config["num_attention_heads"], config["norm_eps"]
        self._attention_norm = take("attn_norm") if number else None
        self._mlp_norm = take("mlp_norm")
        # A head's two halves are the real and imaginary parts. Torch wants them side by side.
        query_key, value = take("attn.Wqkv").split(2 * config["hidden_size"])
        halves = query_key.float().unflatten(0, (2 * self._heads, 2, -1))
        paired = halves.transpose(1, 2).flatten(end_dim=2)
        paired[: len(value)] *= (len(value) // self._heads) ** -0.5  # Attention's scale.
        self.attention_in = _Linear(torch.cat([paired, value]).to(dtype))
        self.attention_out = _Linear(take("attn.Wo").to(dtype))
        self.mlp_in = _Linear(take("mlp.Wi").to(dtype))
        self.mlp_out = _Linear(take("mlp.Wo").to(dtype))

    def forward(self, states: Tensor, turns: Tensor, visibility: Visibility) -> None:
        """Add this layer's work to `states`."""
        tokens = states.flatten(end_dim=1)
        step = CPU_TILE_TOKENS if states.is_cpu else len(tokens)
        parts = visibility.exposure.new_empty(3, self._heads, len(tokens), 2 * turns.shape[-1])
        tiles = (tokens.split(step), turns.split(step), parts.split(step, dim=2))
        for tile, turn, part in zip(*tiles, strict=True):
            projected = self.attention_in(_normed(tile, self._attention_norm, self._epsilon))
            projected = projected.float().unflatten(-1, (3, self._heads, -1))
            torch.view_as_complex(projected[:, :2].unflatten(-1, (-1, 2))).mul_(turn)
            part.copy_(projected.permute(1, 2, 0, 3))
        query, key, value = parts.unflatten(2, states.shape[:2]).transpose(1, 2)
        attended = attend(query, key, value, visibility, self._reach, scale=1)

        for tile, heard in zip(
            tokens.split(step), attended.view_as(tokens).split(step), strict=True
        ):
            tile.add_(self.attention_out(heard))
            inner, gate = self.mlp_in(_normed(tile, self._mlp_norm, self._epsilon)).chunk(2, dim=-1)
            tile.add_(self.mlp_out(gelu(inner.contiguous()).mul_(gate)))


class _Linear(nn.Linear):
    def __init__(self, weight: Tensor) -> None:
        super().__init__(weight.shape[1], weight.shape[0], bias=False, device="meta")
        self.weight = nn.Parameter(weight, requires_grad=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.to(self.weight.dtype))


def _position_settings(config: Mapping[str, Any], layer: int) -> tuple[float, int | None]:
    """A layer's rotary base and its reach. transformers 4 and 5 name them differently."""
    if kinds := config.get("layer_types"):
        is_global = kinds[layer] == "full_attention"
    else:
        is_global = layer % config["global_attn_every_n_layers"] == 0
    if ropes := config.get("rope_parameters"):
        theta = ropes["full_attention" if is_global else "sliding_attention"]["rope_theta"]
    else:
        theta = (not is_global and config["local_rope_theta"]) or config["global_rope_theta"]
    return theta, None if is_global else config["local_attention"] // 2


def _normed(states: Tensor, weight: Tensor | None, epsilon: float) -> Tensor:
    if weight is None:
        return states
    return layer_norm(states, weight.shape, weight.float(), eps=epsilon)


def _config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    return config
