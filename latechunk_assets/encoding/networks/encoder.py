"""The one encoder: windows in, a unit-length vector for each pooled range out."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.config import Precision
from latechunk_assets.encoding.layouts.windows import HIDDEN, Segment, Window
from latechunk_assets.encoding.models.model_files import Model, load_tokenizer
from latechunk_assets.encoding.networks.attention import PADDING_SEGMENT, Visibility
from latechunk_assets.encoding.networks.hardware import (
    Arithmetic,
    choose_arithmetic,
    has_onednn,
    keep_freed_memory,
    loading,
)
from latechunk_assets.encoding.networks.int8 import quantize
from latechunk_assets.encoding.networks.lanes import in_lanes, lanes_for
from latechunk_assets.encoding.networks.modernbert import ModernBert, is_plain_modernbert
from latechunk_assets.encoding.networks.prepacking import prepack
from latechunk_assets.errors import LatechunkError

# A processor is fastest while a batch stays in its cache. An accelerator wants all it can get.
CPU_BATCH_TOKENS = 1024
ACCELERATOR_BATCH_TOKENS = 32_768
# oneDNN compiles kernels for each new shape, which a short pass does not repay.
LENGTH_STEP, STEPPED_TOKENS = 16, 2048
# A model's large channels are the same for any text. A fixed one keeps the vectors repeatable.
INT8_SAMPLE = (
    "3.2 Results. By March 2019, 14 of the 220 wells (6%) had run dry, and the council asked "
    'why. "We warned them," said one farmer; nobody had listened.\n\nDie Brücke bleibt zu. '
    "Fees are due within thirty days: see total = price * count, or Table B."
)

Result = TypeVar("Result")
Read = Callable[[Window, Tensor], Result]
"""Takes what is wanted from a window's token states. Several threads may call it at once."""


class Encoder:
    def __init__(
        self, model: Model, folder: Path, precision: Precision, device: str = "auto"
    ) -> None:
        self._model, self.arithmetic = model, choose_arithmetic(precision, device, model.name)
        with loading(folder):
            self._network = _network(model, folder, self.arithmetic)
        on_cpu = self.arithmetic.device.type == "cpu"
        self._is_plain_on_cpu = on_cpu and not _is_modified(model)
        self._batch_tokens = CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS
        # The active adapter is state, and a server's threads share one encoder.
        self._lock = threading.Lock()
        if (first := self.arithmetic.first_int8_layer) is not None:
            sample = Window.of([Segment(load_tokenizer(folder).model_input(INT8_SAMPLE).ids)])
            quantize(self._network, first, lambda: self._token_states([sample]))
        if self._is_plain_on_cpu and has_onednn():
            prepack(self._network)
            keep_freed_memory()

    def encode(self, windows: Sequence[Window]) -> list[Floats]:
        """For each window, in order, one vector for each of its pooled ranges."""
        vectors: dict[int, Floats] = {}
        for batch in self.encode_in_batches(windows, pool):
            vectors |= batch
        return [vectors[number] for number in range(len(windows))]

    def encode_in_batches(
        self, windows: Sequence[Window], read: Read[Result]
    ) -> Iterator[dict[int, Result]]:
        """What `read` makes of some of the windows at a time, by the windows' numbers."""

        def run(numbers: list[int]) -> dict[int, Result]:
            try:
                return dict(
                    zip(numbers, self._read([windows[it] for it in numbers], read), strict=True)
                )
            except torch.OutOfMemoryError:
                self._halve_batches(len(numbers), len(windows[numbers[0]]))
            smaller = map(run, self._batches(windows, numbers))
            return {number: vectors for batch in smaller for number, vectors in batch.items()}

        batches = self._batches(windows, range(len(windows)))
        if self._is_plain_on_cpu and (lanes := lanes_for(windows)) > 1:
            yield from in_lanes(run, batches, lanes)
            return
        for numbers in batches:
            with self._lock:
                vectors = run(numbers)
            yield vectors

    def _batches(self, windows: Sequence[Window], numbers: Iterable[int]) -> Iterator[list[int]]:
        """Windows of like length go together, so that next to nothing is padding."""
        order = sorted(numbers, key=lambda it: (windows[it].role, -len(windows[it])))
        start = 0
        while start < len(order):
            longest = windows[order[start]]
            fitting = order[start : start + max(1, self._batch_tokens // len(longest))]
            yield (batch := [it for it in fitting if windows[it].role == longest.role])
            start += len(batch)

    def _halve_batches(self, windows: int, length: int) -> None:
        if windows == 1:
            raise LatechunkError(
                f"{self.arithmetic.device} has too little free memory for {length:,} "
                "tokens at once. Free some, or lower model.context."
            ) from None
        self._batch_tokens = min(self._batch_tokens, windows // 2 * length)

    @torch.inference_mode()
    def _read(self, batch: Sequence[Window], read: Read[Result]) -> list[Result]:
        states = [own[: len(it)] for it, own in zip(batch, self._token_states(batch), strict=True)]
        if not all(own.float().sum().isfinite() for own in states):
            raise LatechunkError(
                f"{self._model.name} gave vectors that are not finite. "
                'Set model.precision = "float32".'
            )
        return list(map(read, batch, states))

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
        length = max(map(len, rows))
        if length + LENGTH_STEP <= min(STEPPED_TOKENS, self._model.profile.context):
            length += -length % LENGTH_STEP
        padded = np.full((len(rows), length), value, rows[0].dtype)
        for row, target in zip(rows, padded, strict=True):
            target[: len(row)] = row
        return torch.from_numpy(padded).to(self.arithmetic.device)


def _network(model: Model, folder: Path, arithmetic: Arithmetic) -> nn.Module:
    if is_plain_modernbert(folder) and not _is_modified(model):
        return ModernBert(folder, arithmetic)
    from latechunk_assets.encoding.networks.stock import StockNetwork  # Seconds, for transformers.

    return StockNetwork(model, folder, arithmetic)


def _is_modified(model: Model) -> bool:
    """Adapters and a model's own code may keep state, and reach into its layers."""
    profile = model.profile
    return bool(profile.remote_code or profile.query_adapter or profile.document_adapter)


def pool(window: Window, states: Tensor) -> Floats:
    means = [states[start:end].float().mean(dim=0) for start, end in window.pools.tolist()]
    return unit_length(torch.stack(means).cpu().numpy())


@lru_cache(maxsize=2)
def load_encoder(model: Model, folder: Path, precision: Precision, device: str = "auto") -> Encoder:
    """A process loads a model once, however many assets and searches use it."""
    return Encoder(model, folder, precision, device)
