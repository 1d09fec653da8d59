"""Any other architecture, as transformers has it, with our attention put in by its interface."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModel
from transformers.utils import logging as transformers_logging

from latechunk_assets.encoding.layouts.windows import Role
from latechunk_assets.encoding.models.model_files import Model
from latechunk_assets.encoding.networks.attention import PADDING_SEGMENT, Visibility, attend
from latechunk_assets.encoding.networks.hardware import Arithmetic
from latechunk_assets.errors import UsageError

IMPLEMENTATION = "latechunk"
_OTHER_TERMS = ("softcap", "s_aux", "position_bias", "head_mask")


class _UnknownAttentionError(Exception):
    pass


def load_pretrained(
    auto_class: Any, folder: Path, arithmetic: Arithmetic, *, remote_code: bool = False
) -> Any:
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    network, report = auto_class.from_pretrained(
        folder, dtype=arithmetic.dtype, trust_remote_code=remote_code, output_loading_info=True
    )
    # transformers fills what is missing with random numbers. An embedding needs no pooler.
    missing = [
        it for it in report["missing_keys"] if auto_class is not AutoModel or "pooler" not in it
    ]
    if missing:
        raise UsageError(
            f"The model in {folder} has no weights for {min(missing)}, which a "
            f"{type(network).__name__} needs. Choose another model."
        )
    return network.to(arithmetic.device).eval()


class StockNetwork(nn.Module):
    def __init__(self, model: Model, folder: Path, arithmetic: Arithmetic) -> None:
        super().__init__()
        self._name, profile = model.name, model.profile
        self.stock = load_pretrained(AutoModel, folder, arithmetic, remote_code=profile.remote_code)
        self._adapters = {"query": profile.query_adapter, "document": profile.document_adapter}
        for adapter in sorted(set(filter(None, self._adapters.values()))):
            with warnings.catch_warnings(action="ignore"):  # PEFT warns of a second adapter.
                self.stock.load_adapter(str(folder / adapter), adapter_name=adapter)
        self.eval()
        AttentionInterface.register(IMPLEMENTATION, _attention)
        if self.stock.is_backend_compatible():
            self._take_over_attention(arithmetic)

    def _take_over_attention(self, arithmetic: Arithmetic) -> None:
        """Unless a pass over two tokens shows that the model asks for more than ours does."""
        self.stock.set_attn_implementation(IMPLEMENTATION)
        zeros = torch.zeros(1, 2, dtype=torch.long, device=arithmetic.device)
        try:
            with torch.inference_mode():
                self(zeros, Visibility(zeros, zeros.to(arithmetic.dtype), zeros), "document")
        except _UnknownAttentionError:
            self.stock.set_attn_implementation("eager")  # The one that leaves out no term.

    def forward(self, ids: Tensor, visibility: Visibility, role: Role) -> Tensor:
        self._activate_adapter(role)
        inputs: dict[str, Any]
        if self.stock.config._attn_implementation == IMPLEMENTATION:
            inputs = {"visibility": visibility, "position_ids": self._position_ids(visibility)}
        elif visibility.segments.max() > 0:
            raise UsageError(
                f"{self._name} has attention code of its own, which the focused method cannot "
                'steer. Set embedding.method = "late", or choose another model.'
            )
        else:
            inputs = {"attention_mask": (visibility.segments != PADDING_SEGMENT).long()}
        states: Tensor = self.stock(input_ids=ids, **inputs)[0]
        return states

    def _position_ids(self, visibility: Visibility) -> Tensor:
        """A model with learned positions knows [CLS] only at the start, so each segment restarts.

        Rotary positions are relative, and need no such help.
        """
        table = getattr(getattr(self.stock, "embeddings", None), "position_embeddings", None)
        if table is None:
            return visibility.positions
        segments = visibility.segments
        place = torch.arange(segments.shape[1], device=segments.device)
        opens_segment = segments.diff(prepend=segments[:, :1]) != 0
        first = 0 if table.padding_idx is None else table.padding_idx + 1
        return place - (place * opens_segment).cummax(dim=1).values + int(first)

    def _activate_adapter(self, role: Role) -> None:
        if adapter := self._adapters[role]:
            self.stock.enable_adapters()
            self.stock.set_adapter(adapter)
        elif any(self._adapters.values()):
            self.stock.disable_adapters()


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    visibility: Visibility | None = None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    is_causal: bool | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    has_more_terms = any(others.get(name) is not None for name in _OTHER_TERMS)
    if visibility is None or attention_mask is not None or has_more_terms:
        raise _UnknownAttentionError
    causal = bool(getattr(module, "is_causal", False)) if is_causal is None else is_causal
    # transformers counts the token itself in a sliding window.
    reach = None if sliding_window is None else sliding_window - 1
    return attend(query, key, value, visibility, reach=reach, scale=scaling, causal=causal), None
