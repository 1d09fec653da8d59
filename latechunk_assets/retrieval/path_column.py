"""Many paths, matched at once against patterns as in a .gitignore file.

A path must match one pattern, and none of those that begin with `!`, whatever their order.
pathspec translates the patterns, and Arrow runs them: in linear time, whatever they are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latechunk_assets.documents.patterns import expressions, folded
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.metadata_column import Mask

# Many more would outgrow the memory that Arrow gives one expression.
PATTERNS_AT_ONCE = 50
PATTERNS_KEPT = 10_000
SAMPLE = 1_000
_GROUP_NAME = re.compile(r"(?<!\\)\(\?P<\w+>")


class PathColumn:
    def __init__(self, paths: pa.Array) -> None:
        """`paths` are as `of` spells them."""
        self._paths = paths

    @classmethod
    def of(cls, paths: Iterable[str]) -> "PathColumn":
        return cls(pa.array(map(folded, paths), pa.large_string()))

    def among(self, chosen: Mask) -> "PathColumn":
        return self if chosen.all() else PathColumn(self._paths.filter(chosen))

    def matching(self, patterns: Sequence[str], as_for: "PathColumn | None" = None) -> Mask:
        """`as_for` has the files whose names say how to read the patterns, if not these."""
        wanted = [(as_for or self)._reading(it) for it in patterns if not it.startswith("!")]
        unwanted = [each for it in patterns if it.startswith("!") for each in _readings(it)]
        return self._any(filter(None, wanted)) & ~self._any(unwanted)

    def unmatched(self, patterns: Sequence[str]) -> Iterator[str]:
        """The patterns that match no path. A sample settles the broad ones quickly."""
        sample = PathColumn(self._paths[:: len(self._paths) // SAMPLE + 1])
        doubtful = list(sample._missing(dict.fromkeys(patterns)))
        near = self.among(self._any(chain.from_iterable(map(_readings, doubtful))))
        return near._missing(doubtful)

    def _missing(self, patterns: Iterable[str]) -> Iterator[str]:
        return (pattern for pattern in patterns if not self._any(_readings(pattern)).any())

    def _reading(self, pattern: str) -> str | None:
        """Brackets are part of a name if a file is so named, and otherwise a set of characters."""
        loosest, *others = _readings(pattern) or [None]
        return next((it for it in reversed(others) if it and self._any([it]).any()), loosest)

    def _any(self, readings: Iterable[str]) -> Mask:
        found, readings = np.zeros(len(self._paths), np.bool_), list(dict.fromkeys(readings))
        for start in range(0, len(readings), PATTERNS_AT_ONCE):
            either = "(?s)" + "|".join(readings[start : start + PATTERNS_AT_ONCE])
            try:
                matches = pc.match_substring_regex(self._paths, either)
            except pa.ArrowInvalid:
                raise UsageError("A path pattern is too long or too intricate.") from None
            found |= matches.to_numpy(zero_copy_only=False)
        return found


@lru_cache(PATTERNS_KEPT)
def _readings(pattern: str) -> tuple[str, ...]:
    """Groups lose their names, which may not repeat in one expression."""
    return tuple(_GROUP_NAME.sub("(?:", it) for it in expressions(pattern.removeprefix("!")))
