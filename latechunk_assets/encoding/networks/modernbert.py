"""ModernBERT, the architecture of the default models, computed without transformers.

That spares each command seconds of imports, and most passes over memory between the products.
The tests hold it to the library's output, and the int8 form is made from it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, layer_norm, silu

from latechunk_assets.encoding.layouts.windows import Role
from latechunk_assets.encoding.models.profiles import read_json
from latechunk_assets.encoding.networks.attention import Visibility, attend
from latechunk_assets.encoding.networks.hardware import CPU_SLICE_TOKENS, Arithmetic

_WEIGHTS = "model.safetensors"
_ACTIVATIONS: dict[str, Any] = {"gelu": gelu, "silu": silu}
_PLAIN = {"model_type": "modernbert"} | dict.fromkeys(
    ("attention_bias", "mlp_bias", "norm_bias"), False
)


def is_plain_modernbert(folder: Path) -> bool:
    """Whether the model has nothing that this file leaves out."""
    config = read_json(folder / "config.json")
    ropes = config.get("rope_parameters", {}).values()
    return (
        _PLAIN.items() <= config.items()
        and config.get("hidden_activation") in _ACTIVATIONS
        and not config.get("rope_scaling")
        and not config.get("is_causal")
        and all(isinstance(rope, dict) and rope["rope_type"] == "default" for rope in ropes)
        and (folder / _WEIGHTS).is_file()
    )


@dataclass(frozen=True, slots=True)
class Shape:
    """What all layers have in common."""

    heads: int
    head_width: int
    inner_width: int
    activation: str
    epsilon: float

    def angles(self, positions: Tensor, theta: float) -> Tensor:
        """For each token, how far rotary positions turn each pair of a head's channels."""
        exponents = torch.arange(0, self.head_width, 2, device=positions.device) / self.head_width
        return positions.reshape(-1, 1) * (1 / theta**exponents)

    def normed(self, states: Tensor, weight: Tensor | None) -> Tensor:
        if weight is None:
            return states
        return layer_norm(states, weight.shape, weight.float(), eps=self.epsilon)


@dataclass(frozen=True, slots=True)
class Ends:
    """What comes before and after the layers. The states that sum those up are always float32."""

    shape: Shape
    table: Tensor
    first_norm: Tensor
    last_norm: Tensor

    def first(self, ids: Tensor) -> Tensor:
        return self.shape.normed(embedding(ids, self.table).float(), self.first_norm)

    def last(self, states: Tensor) -> Tensor:
        return self.shape.normed(states, self.last_norm)


class ModernBert(nn.Module):
    def __init__(self, folder: Path, arithmetic: Arithmetic) -> None:
        super().__init__()
        config = read_json(folder / "config.json")
        # What has been read of a mapped file stays in memory while any tensor of it is kept.
        # Few rows of the embeddings are ever read, so they get a mapping of their own.
        weights, table = _mapped(folder), _mapped(folder)["embeddings.tok_embeddings"]

        def take(name: str) -> Tensor:
            weight = weights.pop(name)
            return weight.to(arithmetic.device, copy=weight.ndim == 1)

        self.shape = Shape(
            heads=config["num_attention_heads"],
            head_width=config["hidden_size"] // config["num_attention_heads"],
            inner_width=config["intermediate_size"],
            activation=config["hidden_activation"],
            epsilon=float(config["norm_eps"]),
        )
        norms = take("embeddings.norm"), take("final_norm")
        self.ends = Ends(self.shape, table.to(arithmetic.device), *norms)
        self.layers: Any = nn.ModuleList(
            Layer(self.shape, config, number, take, arithmetic.dtype)
            for number in range(config["num_hidden_layers"])
        )

    def forward(self, ids: Tensor, visibility: Visibility, role: Role) -> Tensor:
        states, turns = self.ends.first(ids), {}
        for theta in {layer.theta for layer in self.layers}:
            # As complex factors, rotary positions are applied by one product.
            angles = self.shape.angles(visibility.positions, theta)[:, None, None]
            turns[theta] = torch.complex(angles.cos(), angles.sin())
        for layer in self.layers:
            layer(states, turns[layer.theta], visibility)
        return self.ends.last(states)


class Layer(nn.Module):
    def __init__(
        self,
        shape: Shape,
        config: Mapping[str, Any],
        number: int,
        take_weight: Callable[[str], Tensor],
        dtype: torch.dtype,
    ) -> None:
        super().__init__()

        def take(name: str) -> Tensor:
            return take_weight(f"layers.{number}.{name}")

        self.shape = shape
        self.theta, self.reach = _position_settings(config, number)
        self.attention_norm = take("attn_norm") if number else None
        self.mlp_norm = take("mlp_norm")
        # A head's two halves are the real and imaginary parts. We want them side by side.
        query_key, value = take("attn.Wqkv").split(2 * config["hidden_size"])
        halves = query_key.float().unflatten(0, (2 * shape.heads, 2, -1))
        paired = halves.transpose(1, 2).flatten(end_dim=2)
        paired[: len(value)] *= shape.head_width**-0.5  # Attention's scale.
        self.attention_in = _Linear(torch.cat([paired, value]).to(dtype))
        self.attention_out = _Linear(take("attn.Wo").to(dtype))
        self.mlp_in = _Linear(take("mlp.Wi").to(dtype))
        self.mlp_out = _Linear(take("mlp.Wo").to(dtype))

    def forward(self, states: Tensor, turns: Tensor, visibility: Visibility) -> None:
        """Add this layer's work to `states`."""
        shape, tokens = self.shape, states.flatten(end_dim=1)
        step = CPU_SLICE_TOKENS if states.is_cpu else len(tokens)
        parts = visibility.exposure.new_empty(3, shape.heads, len(tokens), shape.head_width)
        slices = (tokens.split(step), turns.split(step), parts.split(step, dim=2))
        for own, turn, part in zip(*slices, strict=True):
            projected = self.attention_in(shape.normed(own, self.attention_norm))
            projected = projected.float().unflatten(-1, (3, shape.heads, -1))
            torch.view_as_complex(projected[:, :2].unflatten(-1, (-1, 2))).mul_(turn)
            part.copy_(projected.permute(1, 2, 0, 3))
        query, key, value = parts.unflatten(2, states.shape[:2]).transpose(1, 2)
        attended = attend(query, key, value, visibility, reach=self.reach, scale=1).view_as(tokens)

        activate = _ACTIVATIONS[shape.activation]
        for own, heard in zip(tokens.split(step), attended.split(step), strict=True):
            own.add_(self.attention_out(heard))
            inner, gate = self.mlp_in(shape.normed(own, self.mlp_norm)).chunk(2, dim=-1)
            own.add_(self.mlp_out(activate(inner.contiguous()).mul_(gate)))


class _Linear(nn.Linear):
    def __init__(self, weight: Tensor) -> None:
        super().__init__(weight.shape[1], weight.shape[0], bias=False, device="meta")
        self.weight = nn.Parameter(weight, requires_grad=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.to(self.weight.dtype))


def _mapped(folder: Path) -> dict[str, Tensor]:
    stored = load_file(folder / _WEIGHTS)
    return {name.removeprefix("model.").removesuffix(".weight"): it for name, it in stored.items()}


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
