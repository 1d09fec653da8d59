"""Finds the lines that head a table."""

import re

from latechunk_assets.documents.formats.pdf.page import Page
from latechunk_assets.documents.formats.pdf.tables.cells import (
    DATED,
    Line,
    is_amount,
    rules_between,
)
from latechunk_assets.documents.formats.pdf.tables.columns import Columns

_MAX_LINES = 12
_MAX_NAME_LENGTH = 80
_DIGITS = re.compile(r"\d+")


def count_header_lines(lines: list[Line], page: Page) -> int:
    """Those above the first figures. Among words alone, those that it takes to name each column."""
    columns = Columns([line for line in lines if line.is_row])
    first, *others = (line for line in lines if line.is_row)
    if _is_one_of_a_series(first, others) or len(first.cells[-1].text) > _MAX_NAME_LENGTH:
        return 0
    top = range(min(_MAX_LINES, len(lines)))
    first_values = next((n for n in top if _holds_values(lines[n], lines[n + 1 : n + 6])), None)
    if first_values is None and len(columns) == 2 and not _is_marked_off(lines, page):
        return 0  # Names and their values, as in a form.
    count, named = 0, set[int]()
    for number, line in enumerate(lines[: min(_MAX_LINES, len(lines) - 1)][:first_values]):
        places = [columns.of(cell) for cell in line.cells]
        labelled = places[0].start == 0
        all_named = len(named - {0}) >= len(columns) - 1
        if first_values is None:
            mostly_named = 0 in named or 2 * len(named) > len(columns)
            is_body = all_named or (labelled and line.is_row and mostly_named)
        else:
            plainer = 0 in named and all(cell.bold for cell in lines[0].cells)
            is_body = (all_named or plainer) and labelled and line.is_row and _is_worded(line)
        if is_body and not _wraps(lines[0], lines[number - 1], line, page):
            break
        named.update(place.start for place in places if len(place) == 1)
        # A lone label begins the body, unless it gives the units.
        if line.is_row or not labelled or line.cells[0].text.startswith("("):
            count = number + 1
    return count


def _holds_values(line: Line, below: list[Line]) -> bool:
    rows = [later for later in below if later.is_row]
    amounts = sum(is_amount(cell.text) for cell in line.cells) if line.is_row else 0
    if not amounts or not rows:
        return bool(amounts)
    # Figures can name columns too, as sizes or days do: among words, or in a type of their own.
    if all(cell.bold for cell in line.cells) and not any(cell.bold for cell in rows[0].cells[1:]):
        return not all(cell.text.isdecimal() or not is_amount(cell.text) for cell in line.cells)
    words = sum(any(map(str.isalpha, cell.text)) for cell in line.cells[1:])
    return words <= amounts or sum(is_amount(cell.text) for cell in rows[0].cells) <= amounts + 1


def _is_one_of_a_series(line: Line, rows: list[Line]) -> bool:
    """As "Item 5" is, above "Item 6"."""
    label = line.cells[0]
    shape = _DIGITS.sub("0", label.text)
    return (
        bool(_DIGITS.search(label.text))
        and len(rows) > 1
        and all(
            _DIGITS.sub("0", row.cells[0].text) == shape and row.cells[0].overlaps(label)
            for row in rows[:2]
        )
    )


def _is_worded(line: Line) -> bool:
    """Whether it reads as a row of words, rather than as more of a header."""
    label, *values = line.cells
    if label.text.startswith("(") or values[-1].bold:
        return False
    return not all(DATED.search(cell.text) for cell in values)


def _is_marked_off(lines: list[Line], page: Page) -> bool:
    first = lines[0]
    if first.cells[0].text.endswith(":"):
        return False
    if first.cells[0].bold and lines[-1].cells[0].bold and not first.cells[-1].bold:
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
