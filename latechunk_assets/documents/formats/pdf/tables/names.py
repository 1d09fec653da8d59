"""Gives each column its whole name, from a header in which one cell may stand over several."""

from dataclasses import dataclass
from itertools import pairwise, takewhile

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.paragraphs import unwrapped
from latechunk_assets.documents.formats.pdf.tables.cells import Line, rules_between
from latechunk_assets.documents.formats.pdf.tables.columns import Columns

_MAX_REPEATED_LENGTH = 150


def column_names(
    header: list[Line], first_row: Line, columns: Columns, page: Page
) -> tuple[str, list[str]]:
    """What heads all the columns of figures, if that is long, and the rest of each one's name."""
    names = _parts_of_names(header, first_row, columns, page)
    tiers = zip(*(parts[:-1] for parts in names[1:]), strict=False)
    common = [tier[0] for tier in takewhile(lambda tier: len(set(tier)) == 1, tiers)]
    if len(unwrapped(common)) * (len(names) - 1) <= _MAX_REPEATED_LENGTH:
        common = []
    rest = [names[0], *(parts[len(common) :] for parts in names[1:])]
    return unwrapped(common), [unwrapped(parts) for parts in rest]


def _parts_of_names(
    header: list[Line], first_row: Line, columns: Columns, page: Page
) -> list[list[str]]:
    """From the bottom up, since the names below show how far a name above them reaches."""
    names: list[list[str]] = [[] for _ in columns.all]
    for cell in columns.parted(max(reversed(header), key=lambda line: len(line.cells))):
        if len(reach := columns.of(cell)) == 1:
            columns.widen(reach.start, cell)
    placed: list[tuple[Span, range]] = []
    for line, below in reversed(list(pairwise([*header, first_row]))):
        cells = columns.parted(line)
        tier = _Tier(cells, below, placed, names, columns, page, topmost=line is header[0])
        placed = list(zip(cells, tier.reaches(), strict=True))
        for cell, reach in reversed(placed):
            for at in reach:
                names[at].insert(0, cell.text)
    return names


@dataclass(frozen=True, slots=True)
class _Tier:
    """One line of a header, and what is known of the lines below it."""

    cells: list[Span]
    below: Line
    placed_below: list[tuple[Span, range]]
    names: list[list[str]]
    columns: Columns
    page: Page
    topmost: bool

    def reaches(self) -> list[range]:
        """The columns that each cell names."""
        count, first = len(self.columns), self.cells[0]
        reaches = [self.columns.of(cell) for cell in self.cells]
        labelled = reaches[0].start == 0 and first.left < self.columns.all[0].left + 3 * first.size
        label = [range(1)] if labelled else []
        cells, reaches = self.cells[len(label) :], reaches[len(label) :]
        if len(cells) == count or (len(cells) == count - 1 and not any(self.names[1:])):
            return label + [range(at, at + 1) for at in range(count - len(cells), count)]
        alike = len({cell.text for cell in cells}) < len(cells)
        if not alike and (groups := self._repeating_groups(reaches)):
            return label + groups
        for at, cell in enumerate(cells):
            low = reaches[at - 1].stop if at else min(1, reaches[at].start)
            high = reaches[at + 1].start if at + 1 < len(cells) else count
            reaches[at] = self._reach(cell, cells, range(low, high))
        return label + reaches

    def _repeating_groups(self, reaches: list[range]) -> list[range]:
        """Two periods over "Amount, Share, Amount, Share" have two columns each."""
        lowest = [parts[-1] if parts else "" for parts in self.names]
        for start in range(1, min(reaches[0].stop, 4)) if len(reaches) > 1 else ():
            for width in range((len(lowest) - start) // len(reaches), 1, -1):
                first = lowest[start : start + width]
                groups = [range(at, at + width) for at in range(start, len(lowest), width)]
                if all(first) and all(
                    lowest[group.start : group.stop] == first and {*reach} <= {*group}
                    for group, reach in zip(groups, reaches, strict=False)
                ):
                    return groups[: len(reaches)]
        return []

    def _reach(self, cell: Span, siblings: list[Span], room: range) -> range:
        own, ruled = self.columns.of(cell), self._ruled(cell, siblings)
        if ruled and ruled.start > 0 and self._may_head(ruled, own):
            return ruled
        if not any(self.names[at] for at in own):
            return own if len(own) == 1 else self._centred(cell, room)
        under = [(other, reach) for other, reach in self.placed_below if cell.overlaps(other)]
        if len(under) == 1 and _is_aligned(cell, under[0][0]) and {*under[0][1]} <= {*room, *own}:
            # The first line of one column's name, unless it may be a period that heads them all.
            dated = any(map(str.isdigit, "".join([cell.text, *self.names[own.start]])))
            if not (self.topmost and len(siblings) == 1 and (dated or len(cell.text) > 12)):
                return under[0][1]
        if ruled:
            room = range(max(room.start, ruled.start), min(room.stop, ruled.stop))
        return self._centred(cell, room)

    def _ruled(self, cell: Span, siblings: list[Span]) -> range:
        """The columns over which a rule runs that is this cell's alone."""
        rules = rules_between(self.page, cell, self.below.cells[0])
        own = [rule for rule in rules if rule.start < cell.right and cell.left < rule.end]
        own = [
            rule for rule in own if rule.end - rule.start > cell.right - cell.left + 2 or own[1:]
        ]
        start = min((rule.start for rule in own), default=0.0)
        end = max((rule.end for rule in own), default=0.0)
        alone = [other for other in siblings if start < other.centre < end] == [cell]
        return self.columns.under(start + 2, end - 2) if alone else range(0)

    def _centred(self, cell: Span, room: range) -> range:
        """The widest stretch of columns that has the cell at its centre."""
        own = self.columns.of(cell)
        stretches = [
            range(start, stop)
            for start in range(min(room.start, own.start), own.start + 1)
            for stop in range(own.stop, max(room.stop, own.stop) + 1)
            if self._may_head(range(start, stop), own)
        ]

        def miss(stretch: range) -> float:
            """In columns. Figures stand to the right in their cells, so there is always some."""
            left, right = self.columns.all[stretch[0]].left, self.columns.all[stretch[-1]].right
            return abs((left + right) / 2 - cell.centre) * len(stretch) / max(right - left, 1)

        fitting = [stretch for stretch in stretches if miss(stretch) < 0.42]
        return max(fitting, key=lambda stretch: (len(stretch), -miss(stretch)), default=own)

    def _may_head(self, stretch: range, own: range) -> bool:
        """Below a period, "Change" stands over its own columns, and not the years beside them."""
        years = {at for at in {*stretch, *own} if "".join(self.names[at][-1:]).isdecimal()}
        return self.topmost or not years or not years.isdisjoint(own)


def _is_aligned(cell: Span, other: Span) -> bool:
    offsets = cell.left - other.left, cell.centre - other.centre, cell.right - other.right
    return min(map(abs, offsets)) < 0.3 * cell.size
