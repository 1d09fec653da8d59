"""Tells a table from what else has gaps in its lines: formulas, charts, forms and title pages."""

import re
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.paragraphs import LIST_ITEM
from latechunk_assets.documents.formats.pdf.tables.cells import Line, is_amount, rules_between
from latechunk_assets.documents.formats.pdf.tables.columns import Columns, is_grid

_MAX_COLUMNS = 60
_FORMULA = re.compile("[=→⇒⇔{}\u2200-\u2211\u2213-\u2263\u2266-\u22ff\uf8e0-\uf8ff]")
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\x00-\u2dff]")

Drawn = dict[int, int]
"""Each span's place in the order of drawing, by its `id`."""


def is_table(lines: list[Line], drawn: Drawn, page: Page) -> bool:
    rows = [line for line in lines if line.is_row]
    if len(rows) < 2 or len(columns := Columns(rows)) not in range(2, _MAX_COLUMNS):
        return False
    cells = [cell for row in rows for cell in row.cells]
    if is_grid(rows, page):
        return 3 * len(rows) > len(lines) or any(_WORD.search(cell.text) for cell in cells)
    width = columns.all[-1].right - columns.all[0].left
    rules = rules_between(page, rows[0].cells[0], rows[-1].cells[0])
    ruled = sum(rule.end - rule.start for rule in rules if rule.end - rule.start > 25) > width / 2
    if _share_aligned(rows, columns) < (0.4 if ruled else 0.6):
        return False
    if not ruled and 5 * sum(bool(_FORMULA.search(cell.text)) for cell in cells) >= len(cells):
        return False
    if not ruled and 2 * sum(bool(LIST_ITEM.match(cell.text)) for cell in cells) >= len(cells):
        return False
    if 2 * sum(row.has_amounts or is_amount(row.cells[0].text) for row in rows) >= len(rows):
        worded = any(_WORD.search(cell.text) for cell in cells)
        return worded or len(cells) > max(0.8 * len(rows) * len(columns), 8)
    # A form puts a caption in brackets under each of its values.
    if 4 * sum(cell.text.startswith("(") for cell in cells) >= len(cells):
        return False
    if 2 * sum(bool(_WORD.search(row.cells[0].text)) for row in rows) < len(rows) and not ruled:
        return False
    # Words alone make a table only if they were written row by row, and not as lists side by side.
    headed = all(cell.bold for cell in rows[0].cells) and not rows[-1].cells[-1].bold
    if ruled and (headed or len(columns) > 2):
        return True
    return len(rows) + len(columns) > 4 and (headed or _is_drawn_by_rows(rows, drawn))


def _share_aligned(rows: list[Line], columns: Columns) -> float:
    """Of the cells, those that share an edge or their centre with the next one in their column."""
    above: dict[int, Span] = {}
    aligned = set()
    for cell in (cell for row in rows for cell in row.cells):
        column = columns.of(cell).start
        if other := above.get(column):
            offsets = cell.left - other.left, cell.centre - other.centre, cell.right - other.right
            figures = is_amount(cell.text) or is_amount(other.text)
            if min(map(abs, offsets)) < (2.5 if figures else 0.5) * cell.size:
                aligned |= {id(cell), id(other)}
        above[column] = cell
    return len(aligned) / sum(len(row.cells) for row in rows)


def _is_drawn_by_rows(rows: list[Line], drawn: Drawn) -> bool:
    in_turn = sum(
        max(drawn[id(span)] for span in above.spans) < min(drawn[id(span)] for span in below.spans)
        for above, below in pairwise(rows)
    )
    return 3 * in_turn >= len(rows) - 1


def side_by_side(lines: list[Line], drawn: Drawn) -> tuple[list[Span], list[Span]] | None:
    """The spans of two tables in neighbouring columns of a page, which were drawn in turn."""
    spans = sorted((span for line in lines for span in line.spans), key=lambda s: drawn[id(s)])
    edge = float("-inf")
    for at, (span, following) in enumerate(pairwise(spans), 1):
        edge = max(edge, span.right)
        climbs = span.baseline - following.baseline > 2 * span.size
        if climbs and _WORD.search(following.text) and all(edge < s.left for s in spans[at:]):
            parts = spans[:at], spans[at:]
            if all(map(_has_labelled_rows, parts)):
                return parts
    return None


def _has_labelled_rows(spans: list[Span]) -> bool:
    left = min(span.left for span in spans)
    labels = [
        span
        for span, following in pairwise(spans)
        if abs(span.baseline - following.baseline) < 1 and span.left < left + 2 * span.size
    ]
    return len(labels) > 1 and 2 * sum(not is_amount(span.text) for span in labels[1:]) >= len(
        labels
    )
