"""The cells of a Word table, which marks a merge on each of the rows that it covers."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.xml_tree import (
    below,
    is_on,
    outermost,
    setting,
    whole_number,
)
from latechunk_assets.documents.grid import Cell


def rows_of(table: Element) -> list[Element]:
    return [row for row in outermost(table, "tr") if below(row, "trPr", "del") is None]


def marked_header_rows(rows: list[Element]) -> int | None:
    marked = takewhile(lambda row: is_on(setting(row, "trPr", "tblHeader")), rows)
    count = len(list(marked))
    return count if 0 < count < len(rows) else None


def cells_of(rows: list[Element], text_of: Callable[[Element], str]) -> list[list[Cell]]:
    grid: list[list[Cell]] = []
    above: dict[int, tuple[list[Cell], int]] = {}  # By column: the row and place of its cell.
    for row in rows:
        column = whole_number(setting(row, "trPr", "gridBefore"))
        cells = [Cell("", column)] if column > 0 else []
        here = {}
        for cell in outermost(row, "tc"):
            width = max(whole_number(setting(cell, "tcPr", "gridSpan")), 1)
            if _continues(cell, "vMerge") and column in above:
                its_row, at = here[column] = above[column]
                its_row[at] = replace(its_row[at], rows=its_row[at].rows + 1)
            elif _continues(cell, "hMerge") and cells:
                cells[-1] = replace(cells[-1], columns=cells[-1].columns + width)
            else:
                here[column] = cells, len(cells)
                cells.append(Cell(text_of(cell), width))
            column += width
        grid.append(cells)
        above = here
    return grid


def _continues(cell: Element, merge: str) -> bool:
    return setting(cell, "tcPr", merge) in ("", "continue")
