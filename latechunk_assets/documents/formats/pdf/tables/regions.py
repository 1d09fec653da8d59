"""Finds the stretches of a page that may be tables: lines of several cells, close together."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.tables.cells import (
    DATED,
    Line,
    is_figure,
    rules_between,
    walls_at,
)
from latechunk_assets.documents.formats.pdf.tables.columns import Columns, is_grid

_MAX_STEP = 4.5
"""In ems, between the lines of a table."""
_MAX_HEADER_STEP = 3.2
_MIN_PROSE_LINES = 4
CAPTION = re.compile(r"(?i:table|tabelle|tableau|tabla|tabella|exhibit|figure|fig\.) [A-Z]?\d")


def without_columns_of_prose(page: Page) -> list[Span]:
    """Prose beside other text shares its baselines by chance, and makes no rows with it."""
    ordered = sorted(page.spans, key=lambda span: span.baseline)
    baselines = [span.baseline for span in ordered]

    def has_neighbour(span: Span) -> bool:
        start = bisect_left(baselines, span.baseline - span.size)
        near = ordered[start : bisect_right(baselines, span.baseline + span.size)]
        return any(not span.overlaps(other) and len(other.text) > 3 for other in near)

    prose = {
        id(span)
        for stack in _stacks(page.spans)
        if _is_prose(stack)
        and 3 * sum(map(has_neighbour, stack)) > len(stack)
        and not _is_in_cell(stack, page)
        for span in stack
    }
    return [span for span in page.spans if id(span) not in prose]


def _stacks(spans: list[Span]) -> Iterator[list[Span]]:
    """Lines that are drawn one below the other, with no cell between them."""
    stack: list[Span] = []
    for span in spans:
        if stack and not (span.overlaps(stack[-1]) and span.baseline > stack[-1].baseline):
            yield stack[:-1] if abs(span.baseline - stack[-1].baseline) < 1 else stack
            stack = []
        stack.append(span)
    yield stack


def _is_prose(stack: list[Span]) -> bool:
    if len(stack) < _MIN_PROSE_LINES:
        return False
    width = max(span.right - span.left for span in stack)
    running_on = sum(
        before.right - before.left > max(0.75 * width, 10 * before.size)
        and after.text[0].isalpha()
        and not after.text[0].isupper()
        for before, after in pairwise(stack)
    )
    return 4 * running_on >= len(stack)


def _is_in_cell(stack: list[Span], page: Page) -> bool:
    """Whether rules that reach well past it lie close above and below."""
    first, last = stack[0], stack[-1]
    left, right = min(span.left for span in stack), max(span.right for span in stack)
    wide = [
        rule.at
        for rule in page.across
        if rule.start < first.centre < rule.end
        and rule.end - rule.start > right - left + 4 * first.size
    ]
    return any(0 < first.baseline - at < 2.5 * first.size for at in wide) and any(
        0 < at - last.baseline < 6 * last.size for at in wide
    )


def regions(lines: list[Line], page: Page) -> Iterator[list[Line]]:
    floor = 0
    while (
        first := next((n for n in range(floor, len(lines)) if lines[n].is_row), None)
    ) is not None:
        end = _end(lines, first, page)
        columns = Columns([line for line in lines[first:end] if line.is_row])
        start = first
        while start > floor and _heads(lines[start - 1], lines[start], columns, page):
            start -= 1
        while end < len(lines) and _trails(lines[end], lines[end - 1], columns, page):
            end += 1
        yield lines[start + _is_title(lines[start:end]) : end]
        floor = end


def _is_title(lines: list[Line]) -> bool:
    """A statement's name and its company's can share a line, well above the header."""
    if len(lines) < 4 or len(lines[0].cells) != 2 or lines[0].has_amounts:
        return False
    label, second = lines[0].cells[0], lines[1]
    return (
        not label.text.startswith("(")
        and second.baseline - label.baseline > 2 * label.size
        and not second.has_amounts
        and second.cells[0].left > label.right
    )


def _end(lines: list[Line], first: int, page: Page) -> int:
    """Just past the last line of several cells that belongs with the first."""
    rows, last = [lines[first]], first
    columns, fullest = Columns(rows), len(lines[first].cells)
    has_amounts = lines[first].has_amounts
    for number in range(first + 1, len(lines)):
        line, above = lines[number], lines[number - 1]
        if _shares_walls(above, line, page):
            pass
        elif line.baseline - above.baseline > _MAX_STEP * min(line.size, above.size):
            break
        elif not line.is_row:
            below = lines[min(number + 1, len(lines) - 1)]
            if _is_below_grid(line, rows[-2:], page) or _interrupts(line, above, below, columns):
                break
        elif has_amounts and _is_new_table(lines, rows, number, columns):
            break
        if line.is_row:
            rows.append(line)
            last = number
            if len(line.cells) > fullest or (line.has_amounts and not has_amounts):
                columns, fullest = Columns(rows), max(fullest, len(line.cells))
            has_amounts |= line.has_amounts
    return last + 1


def _shares_walls(above: Line, below: Line, page: Page) -> bool:
    top, bottom = above.baseline - 0.3 * above.size, below.baseline - 0.3 * below.size
    return len({rule.at // 4 for rule in page.down if rule.start < top and bottom < rule.end}) > 2


def _is_below_grid(line: Line, rows: list[Line], page: Page) -> bool:
    return len(rows) > 1 and is_grid(rows, page) and not walls_at(page, line.cells[0])


def _interrupts(line: Line, above: Line, below: Line, columns: Columns) -> bool:
    """Whether a lone cell is running text or a heading, rather than a label."""
    text, left, right = line.cells[-1].text, line.cells[0].left, line.cells[-1].right
    if (len(line.cells) > 1 and left < columns.all[0].right) or CAPTION.match(text):
        return True
    wraps = line.size == above.size and line.baseline - above.baseline < 1.3 * line.size
    if line.size > 1.2 * below.size and not wraps:
        return True
    covered = columns.under(left, right)
    if len(covered) < 2 or covered.start > 0:
        return False
    width = columns.all[-1].right - columns.all[0].left
    return right - left > 0.75 * width or text.endswith(".") or len(covered) == len(columns)


def _is_new_table(lines: list[Line], rows: list[Line], at: int, columns: Columns) -> bool:
    """Whether a line that follows rows of figures names columns anew, or does not fit them."""
    line, step = lines[at], lines[at].baseline - lines[at - 1].baseline
    labelled = columns.of(line.cells[0]).start == 0
    values = line.cells[labelled:]
    steps = [after.baseline - before.baseline for before, after in pairwise(rows[-6:])]
    spaced = step > max(2.2 * line.size, 1.4 * min(steps, default=0))
    apart = spaced or lines[at - 1] is not rows[-1]
    if line.has_amounts:
        misfits = sum(len(columns.under(cell.left, cell.right)) != 1 for cell in values)
        return apart and len(values) > 1 and 2 * misfits > len(values)
    if not any(later.has_amounts for later in lines[at + 1 : at + 9]):
        return spaced and not any(is_figure(cell.text) for cell in values)
    dated = len(values) > 1 and all(DATED.search(cell.text) for cell in values)
    bold = all(cell.bold for cell in values)
    return (
        spaced or (apart and (dated or bold or not labelled)) or (bold and (dated or not labelled))
    )


def _heads(line: Line, below: Line, columns: Columns, page: Page) -> bool:
    """Whether a lone cell above a table is a part of its header."""
    if _shares_walls(line, below, page):
        return True
    cell = line.cells[0]
    if len(line.cells) > 1 or below.baseline - line.baseline > _MAX_HEADER_STEP * line.size:
        return False
    left, right = columns.all[0].left, columns.all[-1].right
    if (
        CAPTION.match(cell.text)
        or cell.size > 1.2 * below.size
        or cell.right > right + 4 * cell.size
    ):
        return False
    margin, far_margin = page.margins()
    if cell.left > columns.all[0].right:
        is_title = abs(cell.centre - (margin + far_margin) / 2) < 1.5 * cell.size
        return not is_title or any(
            columns.all[0].right < rule.start < cell.left - 2
            for rule in rules_between(page, cell, below.cells[0])
        )
    # The first line of a label that wraps.
    tight = below.baseline - line.baseline < 1.3 * line.size
    return (
        tight
        and abs(cell.left - left) < 1
        and below.cells[0].text[0].islower()
        and (len(columns.under(cell.left, cell.right)) == 1)
    )


def _trails(line: Line, above: Line, columns: Columns, page: Page) -> bool:
    """Whether a lone cell below a table is the end of one that wraps."""
    cell = line.cells[0]
    if line.is_row:
        return False
    if _shares_walls(above, line, page):
        return True
    covered = columns.under(cell.left, line.cells[-1].right)
    if len(covered) != 1 or line.baseline - above.baseline > 1.45 * line.size:
        return False
    if rules_between(page, above.cells[0], cell) or abs(cell.size - above.size) > 0.5:
        return False
    return covered.start > 0 or cell.text[0].islower() or len(walls_at(page, cell)) > 1
