"""One pass of the model: which tokens it reads, what each may see, and which are pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from latechunk_assets.arrays import Floats, Ints
from latechunk_assets.encoding import token_codes
from latechunk_assets.fingerprint import fingerprint_bytes

Role = Literal["document", "query"]
HIDDEN = -np.inf
GAP = 64
"""The positions left empty after a segment that stands apart: a sliding window's reach."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A text with its own prompt and special tokens. Its tokens always see each other."""

    ids: Ints
    pools: tuple[tuple[int, int], ...] = ()
    """The range of tokens to average for each vector that comes from this segment."""
    text: tuple[int, int] = (0, 0)
    """The tokens that other segments can see: neither prompt nor special ones."""
    exposure: float = HIDDEN
    """What is added to other segments' attention logits for those tokens."""
    stands_apart: bool = False
    owns: tuple[tuple[int, int], ...] = ()
    """For each vector, the tokens of the text that it stands for."""


@dataclass(frozen=True, slots=True)
class Window:
    ids: Ints
    segments: Ints
    exposure: Floats
    pools: Ints
    owns: Ints
    gaps: Ints
    """The tokens that follow a gap."""
    role: Role = "document"

    @classmethod
    def of(cls, segments: Sequence[Segment], role: Role = "document") -> "Window":
        lengths = [len(segment.ids) for segment in segments]
        exposure = np.full(sum(lengths), HIDDEN, dtype=np.float32)
        pools, owns = [], []
        for segment, offset in zip(segments, np.cumsum([0, *lengths[:-1]]), strict=True):
            exposure[offset + segment.text[0] : offset + segment.text[1]] = segment.exposure
            pools += [(offset + start, offset + end) for start, end in segment.pools]
            owns += [(offset + start, offset + end) for start, end in segment.owns]
        return cls(
            ids=np.concatenate([segment.ids for segment in segments]),
            segments=np.repeat(np.arange(len(segments), dtype=np.int64), lengths),
            exposure=exposure,
            pools=np.array(pools, dtype=np.int64),
            owns=np.array(owns, dtype=np.int64),
            gaps=np.cumsum(lengths, dtype=np.int64)[[it.stands_apart for it in segments]],
            role=role,
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def positions(self) -> Ints:
        places = np.arange(len(self), dtype=np.int64)
        return places + GAP * self.gaps.searchsorted(places, side="right")

    def key(self, weights: str) -> str:
        """A hash of all that the vectors depend on, given a name for the weights."""
        arrays = (self.ids, self.segments, self.exposure, self.pools, self.owns, self.gaps)
        label = f"{weights}:{token_codes.VERSION}:{len(self)}:"
        return fingerprint_bytes(label.encode() + b"".join(array.tobytes() for array in arrays))
