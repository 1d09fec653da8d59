"""Progress bars with the time left, on standard error. Quick work shows none."""

import sys
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LOG_LINES = 30


def progress(description: str, total: float, unit: str) -> "tqdm[Any]":
    pause = 0.5 if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total > 9_999,
        mininterval=pause,
        maxinterval=SECONDS_BETWEEN_LOG_LINES,
        miniters=0,
        delay=pause,
        smoothing=0.1,
        leave=False,
    )
