"""Several batches at once, each on cores of its own.

Cores that share one batch wait for each other after every step. Lanes are threads, so they share
the weights, and torch lets go of the interpreter while it computes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

# More would queue for the interpreter.
MOST_LANES = 8
# With less work, the last lane to finish would keep the others idle for too much of it.
WINDOWS_FOR_A_LANE, TOKENS_FOR_A_LANE = 3, 3_000

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def lanes_for(windows: Sequence[Sized]) -> int:
    cores = torch.get_num_threads()
    work = min(len(windows) // WINDOWS_FOR_A_LANE, sum(map(len, windows)) // TOKENS_FOR_A_LANE)
    counts = range(1, min(MOST_LANES, work) + 1)
    return max(counts, key=lambda lanes: (cores // lanes * lanes, lanes), default=1)


def in_lanes(
    run: Callable[[Batch], Result], batches: Iterable[Batch], lanes: int
) -> Iterator[Result]:
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(lanes, initializer=torch.set_num_threads, initargs=(cores // lanes,))
    try:
        yield from pool.map(run, batches)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # A lane's count is also the default for new threads.
