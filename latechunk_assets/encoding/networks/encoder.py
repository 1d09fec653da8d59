"""The one encoder: windows in, and what the caller reads from their token states out."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.config import Precision
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.models.model_files import Model
from latechunk_assets.encoding.networks.choosing import Int8Error, Network, load_network
from latechunk_assets.encoding.networks.devices import attention_for, blaming, is_out_of_memory
from latechunk_assets.encoding.networks.hardware import Arithmetic, choose_arithmetic
from latechunk_assets.encoding.networks.lanes import in_lanes, lanes_for
from latechunk_assets.errors import LatechunkError

# Fewer tokens than this are done in floats before the weights could be rounded and compiled for.
FEWEST_TOKENS_FOR_INT8 = 3_000

Result = TypeVar("Result")
Read = Callable[[Window, Tensor], Result]
"""Takes what is wanted from a window's token states. Several threads may call it at once."""


class Encoder:
    def __init__(
        self, model: Model, folder: Path, precision: Precision, device: str = "auto"
    ) -> None:
        self._model, self._folder = model, folder
        self._fastest = choose_arithmetic(precision, device, model.name)
        self._floats = replace(self._fastest, int8=None)
        self.arithmetic = self._fastest
        """That in which documents were last encoded."""
        self._is_auto = precision == "auto"
        self._tokens_until_int8 = FEWEST_TOKENS_FOR_INT8 if self._is_auto else 0
        self._networks: dict[Arithmetic, Network] = {}
        # The active adapter is state, and a server's threads share one encoder.
        self._lock = threading.Lock()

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
        if not windows:
            return
        arithmetic, network = self._network_for(windows)

        def run(numbers: list[int]) -> dict[int, Result]:
            batch = [windows[number] for number in numbers]
            with blaming(arithmetic.device), attention_for(arithmetic.device):
                try:
                    return dict(zip(numbers, self._read(network, batch, read), strict=True))
                except RuntimeError as error:
                    if not is_out_of_memory(error) or len(batch) == 1:
                        raise
            half = len(batch) // 2
            network.batch_tokens = min(network.batch_tokens, half * len(batch[0]))
            return run(numbers[:half]) | run(numbers[half:])

        can_share = arithmetic.device.type == "cpu" and not self._model.profile.is_modified
        lanes = lanes_for(windows) if can_share else 1
        batches = network.batches(windows, lanes)
        if lanes > 1:
            yield from in_lanes(run, batches, lanes)
            return
        for numbers in batches:
            with self._lock:
                results = run(numbers)
            yield results

    def _network_for(self, windows: Sequence[Window]) -> tuple[Arithmetic, Network]:
        """Queries stay in floats: each of their tokens is scored, and they must not wait."""
        with self._lock:
            tokens = sum(len(window) for window in windows if window.role == "document")
            if not tokens:
                return self._floats, self._loaded(self._floats)
            self._tokens_until_int8 -= tokens
            self.arithmetic = self._fastest if self._tokens_until_int8 <= 0 else self._floats
            try:
                self._loaded(self.arithmetic)
            except Int8Error as error:
                if not self._is_auto:
                    raise LatechunkError(f'{error}. Set model.precision = "auto".') from error
                logging.getLogger("latechunk").warning("%s. Encoding in %s.", error, self._floats)
                self.arithmetic = self._fastest = self._floats
            return self.arithmetic, self._loaded(self.arithmetic)

    def _loaded(self, arithmetic: Arithmetic) -> Network:
        if arithmetic not in self._networks:
            if arithmetic.int8:
                self._networks.clear()  # A process that indexes seldom needs floats again.
            self._networks[arithmetic] = load_network(self._model, self._folder, arithmetic)
        return self._networks[arithmetic]

    @torch.inference_mode()
    def _read(self, network: Network, batch: Sequence[Window], read: Read[Result]) -> list[Result]:
        states = network(batch)
        # One number for the whole batch, since each that is fetched makes an accelerator wait.
        total = torch.stack([own.sum(dtype=torch.float32) for own in states]).sum()
        if not total.is_meta and not total.isfinite():
            raise LatechunkError(
                f"{self._model.name} gave vectors that are not finite. "
                'Set model.precision = "float32".'
            )
        if self._model.profile.centred:
            states = [own - own.mean(dim=1, keepdim=True) for own in states]
        return list(map(read, batch, states))


def pool(window: Window, states: Tensor) -> Floats:
    means = [states[start:end].float().mean(dim=0) for start, end in window.pools.tolist()]
    return unit_length(torch.stack(means).cpu().numpy())


@lru_cache(maxsize=2)
def load_encoder(model: Model, folder: Path, precision: Precision, device: str = "auto") -> Encoder:
    """A process loads a model once, however many assets and searches use it."""
    return Encoder(model, folder, precision, device)
