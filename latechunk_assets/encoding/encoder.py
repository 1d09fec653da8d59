"""The one encoder: windows in, a unit-length vector for each pooled range out."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.config import Precision
from latechunk_assets.encoding.attention import Visibility, use_our_attention
from latechunk_assets.encoding.hardware import load_network
from latechunk_assets.encoding.models import Model
from latechunk_assets.encoding.windows import HIDDEN, Role, Window
from latechunk_assets.errors import LatechunkError, UsageError

# A processor is fastest while a batch stays in its cache. An accelerator wants all it can get.
CPU_BATCH_TOKENS = 1024
ACCELERATOR_BATCH_TOKENS = 32_768
PADDING_SEGMENT = -1


class Encoder:
    def __init__(self, model: Model, folder: Path, precision: Precision) -> None:
        self._name, profile = model.name, model.profile
        self._network = load_network(AutoModel, folder, precision, remote_code=profile.remote_code)
        self._adapters = {"query": profile.query_adapter, "document": profile.document_adapter}
        for adapter in sorted(set(filter(None, self._adapters.values()))):
            with warnings.catch_warnings(action="ignore"):  # PEFT warns of a second adapter.
                self._network.load_adapter(str(folder / adapter), adapter_name=adapter)
        self._network.eval()
        self._has_our_attention = use_our_attention(self._network)
        on_cpu = self._network.device.type == "cpu"
        self._batch_tokens = CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS
        # The active adapter is state, and a server's threads share one encoder.
        self._lock = threading.Lock()

    def encode(self, windows: Sequence[Window]) -> list[Floats]:
        """For each window, in order, one vector for each of its pooled ranges."""
        vectors: dict[int, Floats] = {}
        for batch in self.encode_in_batches(windows):
            vectors |= batch
        return [vectors[number] for number in range(len(windows))]

    def encode_in_batches(self, windows: Sequence[Window]) -> Iterator[dict[int, Floats]]:
        """The vectors of some of the windows at a time, by the windows' numbers."""
        for numbers in self._batches(windows):
            batch = [windows[number] for number in numbers]
            with self._lock, torch.inference_mode():
                vectors = list(map(_pool, batch, self._token_states(batch)))
            if not all(np.isfinite(each).all() for each in vectors):
                raise LatechunkError(
                    f"{self._name} gave vectors that are not finite. "
                    'Set model.precision = "float32".'
                )
            yield dict(zip(numbers, vectors, strict=True))

    def _batches(self, windows: Sequence[Window]) -> Iterator[list[int]]:
        """Windows of like length, longest first, up to the token budget with their padding."""
        for role in ("document", "query"):
            order = [number for number, window in enumerate(windows) if window.role == role]
            order.sort(key=lambda number: -len(windows[number]))
            start = 0
            while start < len(order):
                size = max(1, self._batch_tokens // len(windows[order[start]]))
                yield order[start : start + size]
                start += size

    def _token_states(self, batch: Sequence[Window]) -> Tensor:
        self._activate_adapter(batch[0].role)
        ids = self._padded([window.ids for window in batch], 0)  # No token sees the padding.
        segments = self._padded([window.segments for window in batch], PADDING_SEGMENT)
        inputs: dict[str, Any] = {}
        if self._has_our_attention:
            exposure = self._padded([window.exposure for window in batch], HIDDEN)
            positions = self._padded([window.positions for window in batch], 0)
            inputs["visibility"] = Visibility(segments, exposure.to(self._network.dtype), positions)
            inputs["position_ids"] = self._position_ids(segments, positions)
        elif segments.max() > 0:
            raise UsageError(
                f"{self._name} has attention code of its own, which the focused method cannot "
                'steer. Set embedding.method = "late", or choose another model.'
            )
        else:
            inputs["attention_mask"] = (segments != PADDING_SEGMENT).long()
        states: Tensor = self._network(input_ids=ids, **inputs)[0]
        return states

    def _position_ids(self, segments: Tensor, positions: Tensor) -> Tensor:
        """A model with learned positions knows [CLS] only at the start, so each segment restarts.

        Rotary positions are relative, and need no such help.
        """
        table = getattr(getattr(self._network, "embeddings", None), "position_embeddings", None)
        if table is None:
            return positions
        place = torch.arange(segments.shape[1], device=segments.device)
        opens_segment = segments.diff(prepend=segments[:, :1]) != 0
        first = 0 if table.padding_idx is None else table.padding_idx + 1
        return place - (place * opens_segment).cummax(dim=1).values + int(first)

    def _activate_adapter(self, role: Role) -> None:
        if adapter := self._adapters[role]:
            self._network.enable_adapters()
            self._network.set_adapter(adapter)
        elif any(self._adapters.values()):
            self._network.disable_adapters()

    def _padded(self, rows: Sequence[np.ndarray], value: float) -> Tensor:
        padded = pad_sequence([torch.from_numpy(row) for row in rows], True, value)
        return padded.to(self._network.device)


def _pool(window: Window, states: Tensor) -> Floats:
    means = [states[start:end].float().mean(dim=0) for start, end in window.pools.tolist()]
    return unit_length(torch.stack(means).cpu().numpy())


@lru_cache(maxsize=2)
def load_encoder(model: Model, folder: Path, precision: Precision) -> Encoder:
    """A process loads a model once, however many assets and searches use it."""
    return Encoder(model, folder, precision)
