"""The one encoder: windows in, a unit-length vector for each pooled range out."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.config import Precision
from latechunk_assets.encoding.attention import PADDING_SEGMENT, Visibility
from latechunk_assets.encoding.hardware import Arithmetic, choose_arithmetic, loading
from latechunk_assets.encoding.int8 import quantize
from latechunk_assets.encoding.models import Model, load_tokenizer
from latechunk_assets.encoding.modernbert import ModernBert, is_plain_modernbert
from latechunk_assets.encoding.windows import HIDDEN, Segment, Window
from latechunk_assets.errors import LatechunkError

# A processor is fastest while a batch stays in its cache. An accelerator wants all it can get.
CPU_BATCH_TOKENS = 1024
ACCELERATOR_BATCH_TOKENS = 32_768
# A model's large channels are the same for any text. A fixed one keeps the vectors repeatable.
INT8_SAMPLE = (
    "3.2 Results. By March 2019, 14 of the 220 wells (6%) had run dry, and the council asked "
    'why. "We warned them," said one farmer; nobody had listened.\n\nDie Brücke bleibt zu. '
    "Fees are due within thirty days: see total = price * count, or Table B."
)


class Encoder:
    def __init__(self, model: Model, folder: Path, precision: Precision) -> None:
        self._name, self.arithmetic = model.name, choose_arithmetic(precision, model.name)
        with loading(folder):
            self._network = _network(model, folder, self.arithmetic)
        on_cpu = self.arithmetic.device.type == "cpu"
        self._batch_tokens = CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS
        # The active adapter is state, and a server's threads share one encoder.
        self._lock = threading.Lock()
        if (first := self.arithmetic.first_int8_layer) is not None:
            sample = Window.of([Segment(load_tokenizer(folder).model_input(INT8_SAMPLE).ids)])
            quantize(self._network, first, lambda: self._token_states([sample]))

    def encode(self, windows: Sequence[Window]) -> list[Floats]:
        """For each window, in order, one vector for each of its pooled ranges."""
        vectors: dict[int, Floats] = {}
        for batch in self.encode_in_batches(windows):
            vectors |= batch
        return [vectors[number] for number in range(len(windows))]

    def encode_in_batches(self, windows: Sequence[Window]) -> Iterator[dict[int, Floats]]:
        """The vectors of some of the windows at a time, by the windows' numbers."""
        # Windows of like length go together, so that next to nothing is padding.
        order = sorted(range(len(windows)), key=lambda it: (windows[it].role, -len(windows[it])))
        start = 0
        while start < len(order):
            longest = windows[order[start]]
            fitting = order[start : start + max(1, self._batch_tokens // len(longest))]
            numbers = [number for number in fitting if windows[number].role == longest.role]
            if (vectors := self._pooled([windows[number] for number in numbers])) is None:
                continue
            if not all(np.isfinite(each).all() for each in vectors):
                raise LatechunkError(
                    f"{self._name} gave vectors that are not finite. "
                    'Set model.precision = "float32".'
                )
            yield dict(zip(numbers, vectors, strict=True))
            start += len(numbers)

    def _pooled(self, batch: Sequence[Window]) -> list[Floats] | None:
        """None means that the accelerator ran out of memory, and batches are now smaller."""
        try:
            with self._lock, torch.inference_mode():
                return list(map(_pool, batch, self._token_states(batch)))
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise LatechunkError(
                    f"{self.arithmetic.device} has too little free memory for {len(batch[0]):,} "
                    "tokens at once. Free some, or lower model.context."
                ) from None
            self._batch_tokens = len(batch) // 2 * len(batch[0])
            return None

    def _token_states(self, batch: Sequence[Window]) -> Tensor:
        ids = self._padded([window.ids for window in batch], 0)  # No token sees the padding.
        visibility = Visibility(
            self._padded([window.segments for window in batch], PADDING_SEGMENT),
            self._padded([window.exposure for window in batch], HIDDEN).to(self.arithmetic.dtype),
            self._padded([window.positions for window in batch], 0),
        )
        states: Tensor = self._network(ids, visibility, batch[0].role)
        return states

    def _padded(self, rows: Sequence[np.ndarray], value: float) -> Tensor:
        padded = pad_sequence([torch.from_numpy(row) for row in rows], True, value)
        return padded.to(self.arithmetic.device)


def _network(model: Model, folder: Path, arithmetic: Arithmetic) -> nn.Module:
    profile = model.profile
    is_modified = profile.remote_code or profile.query_adapter or profile.document_adapter
    if is_plain_modernbert(folder) and not is_modified:
        return ModernBert(folder, arithmetic)
    from latechunk_assets.encoding.stock import StockNetwork  # Seconds, for transformers.

    return StockNetwork(model, folder, arithmetic)


def _pool(window: Window, states: Tensor) -> Floats:
    means = [states[start:end].float().mean(dim=0) for start, end in window.pools.tolist()]
    return unit_length(torch.stack(means).cpu().numpy())


@lru_cache(maxsize=2)
def load_encoder(model: Model, folder: Path, precision: Precision) -> Encoder:
    """A process loads a model once, however many assets and searches use it."""
    return Encoder(model, folder, precision)
