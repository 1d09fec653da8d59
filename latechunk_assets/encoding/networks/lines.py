"""Windows laid end to end, for the kernels. No window is padded."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.networks.kernels.arithmetic import LOG2_E
from latechunk_assets.encoding.networks.kernels.tiled_attention import Sight


def lines_of(windows: Sequence[Window], most_tokens: int, lanes: int) -> Iterator[list[int]]:
    """The longest windows go first and the last lines are short, so lanes finish together."""
    line: list[int] = []
    tokens, left = 0, sum(map(len, windows))
    for number in sorted(range(len(windows)), key=lambda it: -len(windows[it])):
        share = left if lanes == 1 else left // (2 * lanes)
        if line and tokens + len(windows[number]) > min(most_tokens, share):
            yield line
            line, tokens, left = [], 0, left - tokens
        line.append(number)
        tokens += len(windows[number])
    yield line


class Line:
    """Each window starts at an even place, since bfloat16 is summed in pairs."""

    def __init__(self, windows: Sequence[Window], tile: int) -> None:
        self._windows, self.tile = windows, tile
        *starts, end = accumulate((len(it) + len(it) % 2 for it in windows), initial=0)
        self.places = [slice(at, at + len(it)) for at, it in zip(starts, windows, strict=True)]
        self._length = end + -end % tile
        self.ids = self._joined([window.ids for window in windows])
        self.positions = self._joined([window.positions for window in windows])

    def _joined(self, rows: Sequence[np.ndarray], between: np.ndarray | int = 0) -> Tensor:
        joined = np.full(self._length, between, rows[0].dtype)
        for place, row in zip(self.places, rows, strict=True):
            joined[place] = row
        return torch.from_numpy(joined)

    def sight(self, reach: int | None) -> Sight[Tensor]:
        """A token sees only within its window, and one between windows sees only itself."""
        firsts, ends, far = [], [], np.inf if reach is None else reach
        for place in self.places:
            positions = self.positions[place].numpy()
            firsts.append(place.start + positions.searchsorted(positions - far))
            ends.append(place.start + positions.searchsorted(positions + far, side="right"))
        itself = np.arange(self._length)
        numbers = (
            self._joined([window.segments for window in self._windows]).int(),
            self._joined([window.exposure for window in self._windows]) * LOG2_E,
            self._joined(firsts, itself).int(),
            self._joined(ends, itself + 1).int(),
        )
        return Sight(*(each.view(-1, self.tile) for each in numbers))
