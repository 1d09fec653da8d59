"""Windows laid end to end, for the kernels. Those with the same closed segment share it."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.networks.kernels.arithmetic import LOG2_E
from latechunk_assets.encoding.networks.kernels.tiled_attention import SPANS, Sight, sight_of


def lines_of(windows: Sequence[Window], most_tokens: int, lanes: int) -> Iterator[list[int]]:
    """Neighbours go together. The last lines are short, so that all lanes finish at once."""
    line: list[int] = []
    tokens, left = 0, sum(map(len, windows))
    for number in sorted(range(len(windows)), key=lambda it: -(len(windows[it]) // most_tokens)):
        share = left if lanes == 1 else left // (2 * lanes)
        if line and tokens + len(windows[number]) > min(most_tokens, share):
            yield line
            line, tokens, left = [], 0, left - tokens
        line.append(number)
        tokens += len(windows[number])
    yield line


class Line:
    def __init__(self, windows: Sequence[Window], tile: int) -> None:
        self._windows, self.tile, self._length = windows, tile, 0
        keys = [
            (it.ids[: it.closed].tobytes(), it.exposure[: it.closed].tobytes()) for it in windows
        ]
        closed = dict(zip(keys, (window.closed for window in windows), strict=True))
        shared = {key: self._take(length) for key, length in closed.items()}
        # For each window, where its closed segment lies, and where its other tokens do.
        self._parts = [
            (shared[key], self._take(len(window) - window.closed))
            for key, window in zip(keys, windows, strict=True)
        ]
        self._length += -self._length % tile
        self.ids = self._joined([window.ids for window in windows])
        self.positions = self._joined([window.positions for window in windows])

    def _take(self, tokens: int) -> slice:
        """It starts at an even place, since bfloat16 is summed in pairs."""
        start = self._length + self._length % 2
        self._length = start + tokens
        return slice(start, self._length)

    def _joined(self, rows: Sequence[np.ndarray]) -> Tensor:
        joined = np.zeros(self._length, rows[0].dtype)
        for window, (closed, rest), row in zip(self._windows, self._parts, rows, strict=True):
            joined[closed], joined[rest] = row[: window.closed], row[window.closed :]
        return torch.from_numpy(joined)

    def by_window(self, rows: Tensor) -> list[Tensor]:
        return [torch.cat([rows[closed], rows[rest]]) for closed, rest in self._parts]

    def sight(self, reach: int | None) -> Sight[Tensor]:
        """A token between windows sees only itself."""
        spans = np.zeros((self._length, SPANS, 2), np.int64)
        spans[:, 1] = np.arange(self._length)[:, None] + [0, 1]
        positions, far = self.positions.numpy(), np.inf if reach is None else reach

        def within_reach(queries: slice, keys: slice) -> np.ndarray:
            first = positions[keys].searchsorted(positions[queries] - far)
            end = positions[keys].searchsorted(positions[queries] + far, side="right")
            return np.stack([keys.start + first, keys.start + end], axis=1)

        for closed, rest in self._parts:
            spans[closed, 1] = within_reach(closed, closed)
            spans[rest, 0], spans[rest, 1] = within_reach(rest, closed), within_reach(rest, rest)
        segments = self._joined([window.segments for window in self._windows])
        exposure = self._joined([window.exposure for window in self._windows]) * LOG2_E
        return sight_of(segments, exposure, torch.from_numpy(spans), self.tile)
