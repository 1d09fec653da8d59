"""The cells of a Word table, which marks a merge on each of the rows that it covers."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.xml_tree import (
    below,
    is_on,
    outermost,
    setting,
    whole_number,
)
from latechunk_assets.documents.grid import Cell, Joins, join_cells

_MERGES = {"vMerge": Joins.ABOVE, "hMerge": Joins.LEFT}


def rows_of(table: Element) -> list[Element]:
    return [row for row in outermost(table, "tr") if below(row, "trPr", "del") is None]


def marked_header_rows(rows: list[Element]) -> int | None:
    marked = takewhile(lambda row: is_on(setting(row, "trPr", "tblHeader")), rows)
    count = len(list(marked))
    return count if 0 < count < len(rows) else None


def cells_of(rows: list[Element], text_of: Callable[[Element], str]) -> list[list[Cell]]:
    return join_cells(_stored_cells(row, text_of) for row in rows)


def _stored_cells(row: Element, text_of: Callable[[Element], str]) -> Iterator[tuple[Cell, Joins]]:
    if (skipped := whole_number(setting(row, "trPr", "gridBefore"))) > 0:
        yield Cell("", skipped), Joins.NOTHING
    for cell in outermost(row, "tc"):
        marks = (
            it for tag, it in _MERGES.items() if setting(cell, "tcPr", tag) in ("", "continue")
        )
        width = max(whole_number(setting(cell, "tcPr", "gridSpan")), 1)
        yield Cell(text_of(cell), width), next(marks, Joins.NOTHING)
