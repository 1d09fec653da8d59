"""Takes apart an Excel number format, such as `#,##0.00;[Red](#,##0.00)` or `d mmm yyyy`."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

GENERAL = "General"
_MAX_LENGTH = 1_000
_TOKEN = re.compile(
    r"""(?P<code>general|am/pm|a/p|e[+-]|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+|a{3,}|g+|e+|[0#?.,%/@;])
      | "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^]-]*)[^]]*\]
      | \[(?P<sign>[<>=]=?|<>)\ *(?P<bound>-?\d+\.?\d*)\] | \[[^]]*\] | [_*]. | (?P<plain>.)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "<>": operator.ne,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    is_code: bool = False
    """Or else it is shown as it is."""

    @property
    def code(self) -> str:
        return self.text if self.is_code else ""


@dataclass(frozen=True, slots=True)
class Part:
    """What stands between two semicolons: the form for positive numbers, say, or for text."""

    tokens: tuple[Token, ...]
    condition: tuple[Callable[[float, float], bool], float] | None

    def has(self, code: str) -> bool:
        return Token(code, is_code=True) in self.tokens

    def takes(self, number: float) -> bool:
        return self.condition is None or self.condition[0](number, self.condition[1])


@lru_cache(1_000)
def parts_of(number_format: str) -> tuple[Part, ...]:
    """Colours, padding and the names of locales are dropped."""
    parts: list[Part] = []
    tokens: list[Token] = []
    condition = None
    for match in _TOKEN.finditer(number_format[:_MAX_LENGTH] or GENERAL):
        if match["code"] == ";":
            parts.append(Part(tuple(tokens), condition))
            tokens, condition = [], None
        elif match["code"]:
            tokens.append(Token(match["code"].lower(), is_code=True))
        elif match["sign"]:
            condition = _COMPARISONS.get(match["sign"], operator.eq), float(match["bound"])
        elif text := match["quoted"] or match["escaped"] or match["currency"] or match["plain"]:
            tokens.append(Token(text))
    return (*parts, Part(tuple(tokens), condition))


def part_for(number: float, parts: tuple[Part, ...]) -> tuple[Part, bool]:
    """The part that shows a number, and whether it needs a minus sign besides."""
    parts = tuple(part for part in parts[:3] if not part.has("@")) or parts_of(GENERAL)
    if any(part.condition for part in parts):
        part = next((it for it in parts if it.takes(number)), parts[-1])
        # A part for negative numbers alone says so in its own way.
        return part, number < 0 and (part.takes(0) or part.takes(math.inf))
    if number < 0 and len(parts) > 1:
        # Plain text has no red, in which some formats alone tell a loss from a gain.
        return parts[1], parts[1].tokens == parts[0].tokens
    return parts[2 if number == 0 and len(parts) > 2 else 0], number < 0
