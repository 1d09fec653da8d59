"""Finds the lines that head a table, and gives each column its whole name."""

from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.paragraphs import unwrapped
from latechunk_assets.documents.formats.pdf.tables.cells import (
    Line,
    cut,
    is_amount,
    rules_between,
)
from latechunk_assets.documents.formats.pdf.tables.columns import Columns

_MAX_LINES = 10


def count_header_lines(lines: list[Line], page: Page) -> int:
    columns = Columns([line for line in lines if line.is_row])
    first_values = next(
        (n for n, line in enumerate(lines) if _holds_values(line, lines[n + 1 :])), None
    )
    if first_values is not None and first_values >= _MAX_LINES:
        first_values = None
    if first_values is None and len(columns) == 2 and not _is_marked_off(lines, page):
        return 0  # Names and their values, as in a form.
    count, named = 0, set[int]()
    for number, line in enumerate(lines[: min(_MAX_LINES, len(lines) - 1)]):
        if number == first_values:
            break
        places = [columns.of(cell) for cell in line.cells]
        labelled = places[0].start == 0
        all_named = number and len(named - {0}) >= len(columns) - 1
        is_body = first_values is None or (labelled and line.is_row and _is_worded(line))
        if all_named and is_body and not _wraps(lines[0], lines[number - 1], line, page):
            break
        if first_values is None and number and labelled and 0 in named and line.is_row:
            if not _wraps(lines[0], lines[number - 1], line, page):
                break
        named.update(place.start for place in places if len(place) == 1)
        # A lone label begins the body, unless it gives the units.
        if line.is_row or not labelled or line.cells[0].text.startswith("("):
            count = number + 1
    return count


def _holds_values(line: Line, below: list[Line]) -> bool:
    """Figures can name columns too, as sizes or days do. They are then set apart by their type."""
    if not line.has_amounts and not (line.is_row and is_amount(line.cells[0].text)):
        return False
    amounts = sum(is_amount(cell.text) for cell in line.cells)
    words = sum(any(map(str.isalpha, cell.text)) for cell in line.cells[1:])
    if below and words > amounts:
        next_row = next((later for later in below if later.is_row), line)
        return sum(is_amount(cell.text) for cell in next_row.cells) <= amounts + 1
    return True


def _is_worded(line: Line) -> bool:
    """Whether it reads as a row of words, rather than as more of a header."""
    label, *values = line.cells
    if label.text.startswith("(") or values[-1].bold:
        return False
    return not any(character.isdigit() for cell in values for character in cell.text)


def _is_marked_off(lines: list[Line], page: Page) -> bool:
    first = lines[0]
    if first.cells[0].text.endswith(":"):
        return False
    bold = all(cell.bold for cell in first.cells)
    return bold or bool(rules_between(page, first.cells[0], lines[1].cells[0]))


def _wraps(first: Line, above: Line, line: Line, page: Page) -> bool:
    """Whether a line goes on with the names above it."""
    if line.baseline - above.baseline > 1.5 * line.size:
        return False
    if rules_between(page, above.cells[0], line.cells[0]):
        return False
    if first.cells[-1].bold:
        return all(cell.bold for cell in line.cells)
    return len(line.cells) < len(above.cells) and not line.cells[0].text[0].isupper()


def column_names(header: list[Line], first_row: Line, columns: Columns, page: Page) -> list[str]:
    """From the bottom up, since the names below show how far a name above them reaches."""
    names: list[list[str]] = [[] for _ in columns.all]
    for line, below in reversed(list(pairwise([*header, first_row]))):
        cells = [piece for cell in line.cells for piece in _parted(cell, columns)]
        reaches = _reaches(cells, below, names, columns, page, topmost=line is header[0])
        for cell, reach in reversed(list(zip(cells, reaches, strict=True))):
            for at in reach:
                names[at].insert(0, cell.text)
    return [unwrapped(parts) for parts in names]


def _parted(cell: Span, columns: Columns) -> list[Span]:
    """Names that stand closer together than cells usually do."""
    return cut(
        cell,
        [
            at
            for at, (before, after) in enumerate(pairwise(cell.words), 1)
            if after.left - before.right > 0.5 * cell.size
            and len(columns.under(cell.left, cell.right)) > 1
            and columns.under(cell.left, before.right).stop
            <= columns.under(after.left, cell.right).start
            and min(before.right - cell.left, cell.right - after.left) > 0
        ],
    )


def _reaches(
    cells: list[Span],
    below: Line,
    names: list[list[str]],
    columns: Columns,
    page: Page,
    topmost: bool,
) -> list[range]:
    """The columns that each cell of a header's line names."""
    reaches = [columns.of(cell) for cell in cells]
    if len(cells) == len(columns):
        return [range(at, at + 1) for at in range(len(cells))]
    labelled = reaches[0].start == 0 and cells[0].left < columns.all[0].left + 3 * cells[0].size
    first = int(labelled)
    if labelled:
        reaches[0] = range(1)
    if not any(names[1:]) and len(cells) - first == len(columns) - 1:
        return reaches[:first] + [range(at, at + 1) for at in range(1, len(columns))]
    distinct = len({cell.text for cell in cells}) == len(cells)
    if distinct and (groups := _repeating_groups(reaches[first:], names)):
        return reaches[:first] + groups
    for at in range(first, len(cells)):
        low = reaches[at - 1].stop if at else min(1, reaches[at].start)
        high = reaches[at + 1].start if at + 1 < len(cells) else len(columns)
        room = range(min(low, reaches[at].start), max(high, reaches[at].stop))
        if underlined := _underlined(cells[at], cells, below, columns, page):
            reaches[at] = underlined
        elif _may_span(cells[at], below, columns, alone=topmost and len(cells) - first == 1):
            reaches[at] = _centred(cells[at], reaches[at], room, columns)
    return reaches


def _repeating_groups(reaches: list[range], names: list[list[str]]) -> list[range]:
    """Two periods over "Amount, Share, Amount, Share" have two columns each."""
    for start in range(1, min(reaches[0].stop, 3) + 1) if len(reaches) > 1 else ():
        for width in range((len(names) - start) // len(reaches), 1, -1):
            groups = [range(at, at + width) for at in range(start, len(names), width)]
            groups = groups[: len(reaches)]
            first = names[start : start + width]
            if all(first) and all(
                names[group.start : group.stop] == first
                and reach[0] in group
                and reach[-1] in group
                for group, reach in zip(groups, reaches, strict=True)
            ):
                return groups
    return []


def _underlined(cell: Span, cells: list[Span], below: Line, columns: Columns, page: Page) -> range:
    """The columns over which a rule runs that is this cell's alone."""
    for rule in rules_between(page, cell, below.cells[0]):
        if [other for other in cells if rule.start < other.centre < rule.end] == [cell]:
            found = columns.under(rule.start + 2, rule.end - 2)
            as_wide_as_text = rule.end - rule.start < cell.right - cell.left + 2
            if found and found.start > 0 and not as_wide_as_text:
                return found
    return range(0)


def _may_span(cell: Span, below: Line, columns: Columns, alone: bool) -> bool:
    """The first line of one column's name stands squarely above its second."""
    if len(columns.under(cell.left, cell.right)) != 1:
        return True
    under = [other.text for other in below.cells if cell.overlaps(other)]
    return not under or (
        alone and (any(map(str.isdigit, under[0])) or cell.right - cell.left > 6 * cell.size)
    )


def _centred(cell: Span, own: range, room: range, columns: Columns) -> range:
    """The widest stretch of columns that has the cell at its centre."""
    stretches = [
        range(start, stop)
        for start in range(room.start, own.start + 1)
        for stop in range(own.stop, room.stop + 1)
    ]

    def miss(stretch: range) -> float:
        return abs(columns.centre(stretch) - cell.centre)

    # Figures stand at the right of their cells, and so to the right of a name centred on those.
    fitting = [stretch for stretch in stretches if miss(stretch) < 2.5 * cell.size]
    return max(fitting, key=lambda stretch: (len(stretch), -miss(stretch)), default=own)
