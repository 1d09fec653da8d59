"""What stands on a page. Positions are points from the top left, with the main text upright."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

WIDE_GAP = 1.2
"""In ems. More white space than this parts table cells or columns, not words."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Word(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Span:
    """Text on one baseline."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    words: tuple[Word, ...] = ()
    """Where it may be cut, if it proves to hold several cells of a table."""
    cells: int = 1
    faint: bool = False

    @property
    def is_table(self) -> bool:
        return False

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def last_baseline(self) -> float:
        return self.baseline

    def overlaps(self, other: "Span") -> bool:
        """Whether one is above the other, wholly or in part."""
        return self.left < other.right and other.left < self.right


class Rule(NamedTuple):
    """A drawn line, or an edge of a shaded area."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Page:
    spans: list[Span]
    height: float
    across: list[Rule] = field(default_factory=list)
    """Horizontal rules, from the top."""
    down: list[Rule] = field(default_factory=list)
    """Vertical rules, from the left."""
    asides: list[Span] = field(default_factory=list)
    """What is no part of the running text: stamps, watermarks, headers and footers."""
    number: int | None = None
    """As printed on it."""

    def margins(self) -> tuple[float, float]:
        """Where its text begins on the left, and ends on the right."""
        left = min((span.left for span in self.spans), default=0.0)
        return left, max((span.right for span in self.spans), default=0.0)


@dataclass(frozen=True, slots=True)
class Frame:
    """Turns PDF coordinates so that text in one direction is upright."""

    box: tuple[float, float, float, float]
    turns: int
    """Quarter turns of that text, anticlockwise."""

    @property
    def height(self) -> float:
        left, bottom, right, top = self.box
        return right - left if self.turns % 2 else top - bottom

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.box
        match self.turns:
            case 0:
                return x - left, top - y
            case 1:
                return y - bottom, x - left
            case 2:
                return right - x, y - bottom
            case _:
                return top - y, right - x

    def area(self, left: float, bottom: float, right: float, top: float) -> tuple[float, ...]:
        """A rectangle's left, top, right and bottom."""
        (x1, y1), (x2, y2) = self.point(left, top), self.point(right, bottom)
        return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def body_size(spans: Iterable[Span]) -> float:
    """The size in which most of the text is set."""
    lengths: Counter[float] = Counter()
    for span in spans:
        lengths[span.size] += len(span.text)
    return max(lengths, key=lengths.__getitem__, default=0.0)


def rows_of(spans: Iterable[Span]) -> list[list[Span]]:
    """The spans that share a baseline, from the top and from the left."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < 0.4 * span.size:
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=lambda span: span.left) for row in rows]


def reads_leftwards(text: str) -> bool:
    return 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
