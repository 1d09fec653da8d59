"""Finds a table's columns: the stretches of its width that its cells fill."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.tables.cells import Line, walls_at

_NARROW_GAP = 2.5


@dataclass(slots=True)
class Column:
    left: float
    right: float
    lines: set[int] = field(default_factory=set)
    """The lines that have a cell in it alone."""


class Columns:
    def __init__(self, lines: list[Line]) -> None:
        """The fullest lines go first, so that a cell which spans columns finds them there."""
        self.all: list[Column] = []
        for number, line in sorted(enumerate(lines), key=lambda pair: -len(pair[1].cells)):
            for cell in line.cells:
                self._take(cell, number)
        if lines:
            self._join_ragged(_NARROW_GAP * lines[0].size)

    def __len__(self) -> int:
        return len(self.all)

    def under(self, left: float, right: float) -> range:
        """The columns that a stretch overlaps. If none, an empty range at its place."""
        start = bisect_right(self.all, left + 0.5, key=lambda column: column.right)
        stop = bisect_left(self.all, right - 0.5, key=lambda column: column.left)
        return range(start, max(start, stop))

    def of(self, cell: Span) -> range:
        """The columns that a cell overlaps, or else the nearest."""
        if found := self.under(cell.left, cell.right):
            return found
        nearest = min(
            range(max(found.start - 1, 0), min(found.start + 1, len(self))),
            key=lambda at: max(self.all[at].left - cell.right, cell.left - self.all[at].right),
        )
        return range(nearest, nearest + 1)

    def centre(self, columns: range) -> float:
        return (self.all[columns[0]].left + self.all[columns[-1]].right) / 2

    def add_empty(self, names: Line) -> None:
        """Give a place to each column that has a name, but no values."""
        named = {at for cell in names.cells for at in self.under(cell.left, cell.right)}
        homeless = [
            cell
            for cell in names.cells
            if not (found := self.under(cell.left, cell.right))
            and named.issuperset(range(max(found.start - 1, 0), min(found.start + 1, len(self))))
        ]
        for cell in homeless:
            self.all.insert(self.under(cell.left, cell.right).start, Column(cell.left, cell.right))

    def _take(self, cell: Span, line: int) -> None:
        found = self.under(cell.left, cell.right)
        if not found:
            self.all.insert(found.start, Column(cell.left, cell.right, {line}))
        elif len(found) == 1:
            column = self.all[found.start]
            column.left, column.right = min(column.left, cell.left), max(column.right, cell.right)
            column.lines.add(line)

    def _join_ragged(self, gap: float) -> None:
        """A centred dash or an indented label can miss the rest of its column."""
        joined = self.all[:1]
        for column in self.all[1:]:
            last = joined[-1]
            stray = min(len(last.lines), len(column.lines)) == 1 and len(joined) == 1
            if last.lines.isdisjoint(column.lines) and column.left - last.right < gap * (1 + stray):
                last.right = column.right
                last.lines |= column.lines
            else:
                joined.append(column)
        self.all = joined


def boxed(line: Line, page: Page) -> Line | None:
    """The line with each cell as wide as its box, if each has one to itself."""
    walls = walls_at(page, line.cells[0])
    boxes = [bisect_left(walls, cell.centre) for cell in line.cells]
    if len(walls) < 2 or boxes[0] == 0 or boxes[-1] == len(walls):
        return None
    if any(before == after for before, after in pairwise(boxes)):
        return None
    cells = [
        replace(cell, left=walls[box - 1] + 1.5, right=walls[box] - 1.5, words=())
        for cell, box in zip(line.cells, boxes, strict=True)
    ]
    return Line(cells, line.spans)
