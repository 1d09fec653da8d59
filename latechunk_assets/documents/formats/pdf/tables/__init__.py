"""Finds a page's tables, by where their cells stand and by the rules between them.

lines of cells → regions → columns → the header's names, and the body's rows
"""

from dataclasses import dataclass, replace
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Span, reads_leftwards
from latechunk_assets.documents.formats.pdf.tables.cells import (
    Line,
    is_amount,
    lines_of,
    rules_between,
)
from latechunk_assets.documents.formats.pdf.tables.columns import Columns, boxed
from latechunk_assets.documents.formats.pdf.tables.header import column_names, count_header_lines
from latechunk_assets.documents.formats.pdf.tables.regions import regions, without_columns_of_prose
from latechunk_assets.documents.formats.pdf.tables.rows import body_rows

_MAX_COLUMNS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSpan(Span):
    """A table, which takes the place of one line among the page's others."""

    names: list[str]
    """Each column's name. Empty if the table has no header."""
    rows: list[list[str]]
    columns: Columns
    bottom: float

    @property
    def is_table(self) -> bool:
        return True

    @property
    def last_baseline(self) -> float:
        return self.bottom


def with_tables(page: Page) -> list[Span]:
    """The page's spans, with each table where the first of its cells was drawn."""
    lines = lines_of(without_columns_of_prose(page), page)
    drawn = {id(span): number for number, span in enumerate(page.spans)}
    spans: list[Span | None] = list(page.spans)
    for region in regions(lines, page):
        found = lines[region.start : region.stop]
        if _is_table(found, drawn, page):
            places = sorted(drawn[id(span)] for line in found for span in line.spans)
            for place in places:
                spans[place] = None
            spans[places[0]] = _table(found, page)
    return [span for span in spans if span]


def _is_table(lines: list[Line], drawn: dict[int, int], page: Page) -> bool:
    """Formulas, charts and title pages have gaps in their lines too."""
    rows = [line for line in lines if line.is_row]
    if len(rows) < 2 or len(columns := Columns(rows)) not in range(2, _MAX_COLUMNS):
        return False
    if sum(bool(boxed(row, page)) for row in rows) > len(rows) / 2:
        return True
    cells = [cell for row in rows for cell in row.cells]
    shared = sum(len(column.lines) for column in columns.all if len(column.lines) > 1)
    if shared < 0.7 * len(cells):
        return False
    if 2 * sum(row.has_amounts or is_amount(row.cells[0].text) for row in rows) >= len(rows):
        return True
    if rules_between(page, rows[0].cells[0], rows[-1].cells[0]) and len(columns) > 2:
        return True
    # Words alone make a table only if they were written row by row, and not as lists side by side.
    by_rows = sum(
        drawn[id(above.spans[-1])] < drawn[id(below.spans[0])] for above, below in pairwise(rows)
    )
    headed = all(cell.bold for cell in rows[0].cells) and not rows[-1].cells[-1].bold
    return len(rows) + len(columns) > 4 and (headed or 3 * by_rows >= len(rows) - 1)


def _table(lines: list[Line], page: Page) -> TableSpan:
    left = min(span.left for line in lines for span in line.spans)
    right = max(span.right for line in lines for span in line.spans)
    lines = [boxed(line, page) or line for line in lines]
    if reads_leftwards("".join(cell.text for line in lines for cell in line.cells)):
        lines, page = _mirrored(lines, page)
    count = count_header_lines(lines, page)
    header, body = lines[:count], lines[count:]
    columns = Columns([line for line in body if line.is_row] or lines)
    if header:
        columns.add_empty(max(reversed(header), key=lambda line: len(line.cells)))
    names = column_names(header, body[0], columns, page) if header else []
    return TableSpan(
        "table",
        left,
        right,
        lines[0].baseline,
        body[0].size,
        names=names,
        rows=body_rows(body, columns, page),
        columns=columns,
        bottom=lines[-1].baseline,
    )


def _mirrored(lines: list[Line], page: Page) -> tuple[list[Line], Page]:
    """A table in Hebrew or Arabic has its first column on the right."""

    def mirrored(line: Line) -> Line:
        cells = [replace(cell, left=-cell.right, right=-cell.left, words=()) for cell in line.cells]
        return Line(cells[::-1], line.spans)

    across = [rule._replace(start=-rule.end, end=-rule.start) for rule in page.across]
    return [*map(mirrored, lines)], replace(page, across=across)
