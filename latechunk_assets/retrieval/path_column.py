"""Many paths, matched at once against patterns as in a .gitignore file.

A path must match one pattern, and none of those that begin with `!`, whatever their order.
pathspec translates the patterns, and Arrow runs them: in linear time, whatever they are.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latechunk_assets.documents.listing import path_patterns
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.metadata_column import Mask

# Many more would outgrow the memory that Arrow gives one expression.
PATTERNS_AT_ONCE = 50
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_GROUP_NAME = re.compile(r"(?<!\\)\(\?P<\w+>")


class PathColumn:
    def __init__(self, paths: pa.Array) -> None:
        """`paths` are as `of` spells them."""
        self._paths = paths

    @classmethod
    def of(cls, paths: Iterable[str]) -> "PathColumn":
        return cls(pa.array(map(_folded, paths), pa.large_string()))

    def among(self, chosen: Mask) -> "PathColumn":
        return self if chosen.all() else PathColumn(self._paths.filter(chosen))

    def matching(self, patterns: Sequence[str]) -> Mask:
        wanted = [self._reading(it) for it in patterns if not it.startswith("!")]
        unwanted = [each for it in patterns if it.startswith("!") for each in _all_readings(it[1:])]
        return self._any(wanted) & ~self._any(unwanted)

    def unmatched(self, patterns: Sequence[str]) -> Iterator[str]:
        """The patterns that match no path."""
        readings = {it: _all_readings(it.removeprefix("!")) for it in patterns}
        near = self.among(self._any([each for own in readings.values() for each in own]))
        return (pattern for pattern, own in readings.items() if not near._any(own).any())

    def _reading(self, pattern: str) -> str:
        """Brackets are part of a name if a file is so named, and otherwise a set of characters."""
        literal = _literal(pattern)
        return literal if literal == pattern or self._any([literal]).any() else pattern

    def _any(self, patterns: Sequence[str]) -> Mask:
        found = np.zeros(len(self._paths), np.bool_)
        expressions = list(dict.fromkeys(filter(None, map(_expression, patterns))))
        for start in range(0, len(expressions), PATTERNS_AT_ONCE):
            either = "(?s)" + "|".join(expressions[start : start + PATTERNS_AT_ONCE])
            try:
                matches = pc.match_substring_regex(self._paths, either)
            except pa.ArrowInvalid:
                raise UsageError("A path pattern is too long or too intricate.") from None
            found |= matches.to_numpy(zero_copy_only=False)
        return found


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.lower())


def _literal(pattern: str) -> str:
    return _BRACKET.sub(r"\\\g<0>", pattern)


def _all_readings(pattern: str) -> list[str]:
    return [pattern, _literal(pattern)]


def _expression(pattern: str) -> str | None:
    # Here `#` begins a name, not a comment.
    line = re.sub("^[#!]", r"\\\g<0>", _folded(pattern).removeprefix("./"))
    try:
        patterns = path_patterns([line.replace("//", "/")])
    except (UsageError, re.error):
        raise UsageError(f"{pattern!r} is no path pattern. Write it as in .gitignore.") from None
    regex = next((it.regex for it in patterns.patterns), None) if patterns else None
    return regex and _GROUP_NAME.sub("(?:", regex.pattern)
