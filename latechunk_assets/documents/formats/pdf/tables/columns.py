"""Finds a table's columns: the stretches of its width that its cells fill."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.tables.cells import Line, cut, walls_at


@dataclass(slots=True)
class Column:
    left: float
    right: float
    lines: set[int] = field(default_factory=set)
    """The lines that have a cell in it alone."""
    has_digits: bool = False


class Columns:
    def __init__(self, lines: list[Line], names: Line | None = None) -> None:
        """The fullest lines go first, so that a cell which spans columns finds them there."""
        self.all: list[Column] = []
        for number, line in sorted(enumerate(lines), key=lambda pair: -len(pair[1].cells)):
            for cell in line.cells:
                self._take(cell, number)
        if lines:
            self._join_ragged(lines[0].size, names.cells if names else [])
        if names:
            self._add_empty(names)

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

    def parted(self, line: Line) -> list[Span]:
        """The line's cells, cut where those of two columns stand closer than cells usually do."""
        return [piece for cell in line.cells for piece in cut(cell, self._gutters_in(cell))]

    def widen(self, at: int, cell: Span) -> None:
        """Take in a name that is wider than the figures below it, as far as there is room."""
        column = self.all[at]
        if not at or self.all[at - 1].right < cell.left:
            column.left = min(column.left, cell.left)
        if at + 1 == len(self) or cell.right < self.all[at + 1].left:
            column.right = max(column.right, cell.right)

    def _add_empty(self, names: Line) -> None:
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

    def _gutters_in(self, cell: Span) -> list[int]:
        return [
            at
            for at, (before, after) in enumerate(pairwise(cell.words), 1)
            if after.left - before.right > 0.5 * cell.size
            and self.of(replace(cell, right=before.right)).stop
            <= self.of(replace(cell, left=after.left)).start
        ]

    def _take(self, cell: Span, line: int) -> None:
        found = self.under(cell.left, cell.right)
        if not found:
            self.all.insert(found.start, Column(cell.left, cell.right))
        if len(found) <= 1:
            column = self.all[found.start]
            column.left, column.right = min(column.left, cell.left), max(column.right, cell.right)
            column.lines.add(line)
            column.has_digits = column.has_digits or any(map(str.isdigit, cell.text))

    def _join_ragged(self, size: float, names: list[Span]) -> None:
        """A centred dash or an indented label can miss the rest of its column."""
        named = {found.start for name in names if len(found := self.of(name)) == 1}
        joined = self.all[:1]
        for at, column in enumerate(self.all[1:], 1):
            last = joined[-1]
            if len(joined) == 1 and min(len(last.lines), len(column.lines)) == 1:
                gap = 5.0
            else:
                gap = 0.8 if last.has_digits and column.has_digits else 2.5
            apart = column.left - last.right >= gap * size or {at - 1, at} <= named
            if last.lines.isdisjoint(column.lines) and not apart:
                last.right = column.right
                last.lines |= column.lines
            else:
                joined.append(column)
        self.all = joined


def is_grid(lines: list[Line], page: Page) -> bool:
    """Whether most rows have a box around each cell."""
    rows = [line for line in lines if line.is_row]
    return 2 * sum(bool(boxed(row, page)) for row in rows) > len(rows)


def finest_boxes(lines: list[Line]) -> Line:
    """A row with a cell for each of a grid's columns. Its own rows may all have merged ones."""
    cells = [cell for line in lines for cell in line.cells]
    lefts = sorted({cell.left for cell in cells})
    edges = [*lefts, max(cell.right for cell in cells) + 3]
    boxes = [(left, right - 3) for left, right in pairwise(edges) if right - left > 6]
    return Line([replace(cells[0], left=left, right=right) for left, right in boxes], [])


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
