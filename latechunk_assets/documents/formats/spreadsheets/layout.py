"""Finds the tables on a sheet, and the titles and notes between them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.grid import Cell, one_line
from latechunk_assets.documents.grid_headers import MAX_CAPTION_LENGTH, MAX_CAPTION_LINES

_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*\d[\d\W]*")
_NO_VALUE = {"-", "–", "—", "n/a", "N/A", "#N/A"}
_MAX_PREAMBLE_ROWS = 20


def add_sheet(builder: DocumentBuilder, sheet: Sheet) -> None:
    if sheet.rows or sheet.text_boxes:
        builder.add_heading(sheet.name, 1)
    for block in _blocks(sheet):
        numbers = list(takewhile(lambda number: _is_title(sheet, number), block))
        titles = [one_line(*sheet.rows[number].values()) for number in numbers]
        for position, title in enumerate(titles):
            builder.add(title, after=LINE if position else PARAGRAPH)
        caption = LINE.join(title[:MAX_CAPTION_LENGTH] for title in titles[-MAX_CAPTION_LINES:])
        if rows := block[len(titles) :]:
            _merge_groups(sheet, rows[0])
            builder.add_table(_cells(sheet, rows), caption=caption)
    for text in sheet.text_boxes:
        builder.add(text)


def _blocks(sheet: Sheet) -> Iterator[list[int]]:
    """The numbers of each table's rows. An empty row ends a table only before another's header."""
    numbers = sorted(sheet.rows)
    start, after_gap, widest = 0, None, 0
    for position, number in enumerate(numbers):
        if widest and after_gap is None and number - 1 not in sheet.rows:
            after_gap = position
        if _is_title(sheet, number):
            continue
        row = sheet.rows[number]
        # Exports often begin with a few lines such as `Account | 1234`.
        width = min(len(row), len(sheet.rows.get(number + 1, ())))
        ends_preamble = widest == 2 < width and position - start <= _MAX_PREAMBLE_ROWS
        if (ends_preamble and _names_only(row)) or (after_gap and _heads_amounts(sheet, number)):
            yield numbers[start : after_gap or position]
            start, widest = after_gap or position, 0
        after_gap, widest = None, max(widest, max(row) - min(row) + 1)
    yield numbers[start:]


def _is_title(sheet: Sheet, number: int) -> bool:
    """One cell, unless it is merged over some of the columns below, and so names those."""
    if len(sheet.rows[number]) > 1:
        return False
    [column] = sheet.rows[number]
    below = [*sheet.rows.get(number + 1, ()), *sheet.rows.get(number + 2, ())]
    return (number, column) not in sheet.merged or column <= min(below, default=column)


def _names_only(row: dict[int, str]) -> bool:
    return not any(map(_AMOUNT.fullmatch, row.values()))


def _heads_amounts(sheet: Sheet, number: int) -> bool:
    row, below = sheet.rows[number], sheet.rows.get(number + 1, {})
    if _names_only(row) and _names_only(below) and len(row) < len(below):
        return _heads_amounts(sheet, number + 1)  # It names groups of columns.
    over_amounts = any(_AMOUNT.fullmatch(below.get(column, "")) for column in row)
    lacks_values = not _NO_VALUE.isdisjoint(row.values())
    return _names_only(row) and over_amounts and not lacks_values and len(row) >= len(below) - 1


def _merge_groups(sheet: Sheet, number: int) -> None:
    """A CSV file keeps the names over groups of columns, but not that their cells were merged."""
    row, below = sheet.rows[number], sheet.rows.get(number + 1, {})
    if len(below) > len(row) + 1 and _names_only(row) and _heads_amounts(sheet, number + 1):
        for first, following in pairwise([*sorted(row), max(below) + 1]):
            if following > first + 1 and first in below:
                sheet.merged.setdefault((number, first), (number, following - 1))


def _cells(sheet: Sheet, numbers: Sequence[int]) -> Iterator[list[str | Cell]]:
    """The rows without the columns that are empty in all of them."""
    columns = sorted({column for number in numbers for column in sheet.rows[number]})
    covered_until = [-1] * len(columns)  # The last row that a merged cell covers, by column.
    for position, number in enumerate(numbers):
        texts = sheet.rows[number]
        cells: list[str | Cell] = []
        for index, column in enumerate(columns[: bisect_right(columns, max(texts))]):
            if covered_until[index] >= number:
                continue
            if column in texts and (last := sheet.merged.get((number, column))):
                width = max(bisect_right(columns, last[1]) - index, 1)
                covered_until[index : index + width] = [last[0]] * width
                cells.append(Cell(texts[column], width, bisect_right(numbers, last[0]) - position))
            else:
                cells.append(texts.get(column, ""))
        yield cells
