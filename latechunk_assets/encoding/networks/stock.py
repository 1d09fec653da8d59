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


def load_pretrained(
    auto_class: Any, folder: Path, arithmetic: Arithmetic, *, remote_code: bool = False
) -> Any:
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    network = auto_class.from_pretrained(
        folder, dtype=arithmetic.dtype, trust_remote_code=remote_code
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
            self.stock.set_attn_implementation(IMPLEMENTATION)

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
    attention_mask: None,
    *,
    visibility: Visibility,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    # transformers counts the token itself in a sliding window.
    reach = None if sliding_window is None else sliding_window - 1
    return attend(query, key, value, visibility, reach, scaling), None
