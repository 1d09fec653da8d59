"""Finds a page's tables, by where their cells stand and by the rules between them.

lines of cells → regions → columns → the header's names, and the body's rows
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

from latechunk_assets.documents.formats.pdf.page import Page, Span, reads_leftwards
from latechunk_assets.documents.formats.pdf.tables.cells import (
    Line,
    is_figure,
    lines_of,
    may_hold_table,
)
from latechunk_assets.documents.formats.pdf.tables.columns import (
    Columns,
    boxed,
    finest_boxes,
    is_grid,
)
from latechunk_assets.documents.formats.pdf.tables.evidence import Drawn, is_table, side_by_side
from latechunk_assets.documents.formats.pdf.tables.header import count_header_lines
from latechunk_assets.documents.formats.pdf.tables.names import column_names
from latechunk_assets.documents.formats.pdf.tables.regions import regions, without_columns_of_prose
from latechunk_assets.documents.formats.pdf.tables.rows import body_rows


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSpan(Span):
    """A table, which takes the place of one line among the page's others."""

    common: str
    """What heads all columns, if it is too long to say in each name."""
    names: list[str]
    """Each column's name. Empty if the table has no header."""
    rows: list[list[str]]
    columns: Columns
    bottom: float

    @property
    def is_table(self) -> bool:
        return True

    @property
    def names_may_be_values(self) -> bool:
        """Whether nothing sets the header apart, so that it may be a row of a continued table."""
        if not self.names or self.bold or self.common:
            return False
        return [*map(is_figure, self.names)] == [*map(is_figure, self.rows[0])]

    @property
    def last_baseline(self) -> float:
        return self.bottom


def with_tables(page: Page) -> list[Span]:
    """The page's spans, with each table where the first of its cells was drawn."""
    if not may_hold_table(page):
        return page.spans
    drawn = {id(span): number for number, span in enumerate(page.spans)}
    spans: list[Span | None] = list(page.spans)
    for lines in _found(without_columns_of_prose(page), drawn, page):
        places = sorted(drawn[id(span)] for line in lines for span in line.spans)
        for place in places:
            spans[place] = None
        spans[places[0]] = _table(lines, page)
    return [span for span in spans if span]


def _found(spans: list[Span], drawn: Drawn, page: Page) -> Iterator[list[Line]]:
    for lines in regions(lines_of(spans, page), page):
        if parts := side_by_side(lines, drawn):
            for part in parts:
                yield from _found(part, drawn, page)
        elif is_table(lines, drawn, page):
            yield lines


def _table(lines: list[Line], page: Page) -> TableSpan:
    left = min(span.left for line in lines for span in line.spans)
    right = max(span.right for line in lines for span in line.spans)
    in_boxes = [boxed(line, page) for line in lines] if is_grid(lines, page) else []
    if in_boxes:
        lines = [found or line for found, line in zip(in_boxes, lines, strict=True)]
    if reads_leftwards("".join(cell.text for line in lines for cell in line.cells)):
        lines, page = _mirrored(lines, page)
    count = count_header_lines(lines, page)
    header, body = lines[:count], lines[count:]
    fullest = max(reversed(header), key=lambda line: len(line.cells), default=None)
    if in_boxes:
        columns = Columns([finest_boxes(list(compress(lines, in_boxes))), *lines])
    else:
        columns = Columns([line for line in body if line.is_row] or lines, fullest)
    rows = body_rows(body, columns, page)
    common, names = column_names(header, body[0], columns, page) if header else ("", [])
    return TableSpan(
        "table",
        left,
        right,
        lines[0].baseline,
        body[0].size,
        bold=any(line.cells[-1].bold for line in header),
        common=common,
        names=names,
        rows=rows,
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
