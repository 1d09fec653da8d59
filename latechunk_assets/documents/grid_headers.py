"""Finds what a table's rows cannot be read without: its caption, units and column headers."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from latechunk_assets.documents.grid import MAX_REPEATED_LENGTH, Place, Row, one_line, row_line

MAX_HEADER_ROWS = 8
MAX_HEADER_LENGTH = 20_000
MAX_CAPTION_LINES = 4
MAX_CAPTION_LENGTH = 400
_MAX_LABEL_LENGTH = 150
_AMOUNT = re.compile(r"\W*+\d[\d.,' ]*+\W*")
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?[\[(]\w[\])]|\*+)?|\d\d?\.\d\d?\.\d{4}")
_NUMBERED_CAPTION = re.compile(r"[*_]*[^\W\d]+\.? [A-Z]?\d[\d.-]*[.:]")
_SENTENCE_GAP = re.compile(r"(?<=[^\W\d]{2}[.!?]|\d\d[.!?]) (?=[A-Z])|(?<=[。！？])")
_UNITS = re.compile(
    r"\bin (?:thousands|millions|billions|euros|dollars|pounds|[A-Z]{3}\b|[$€£%])"
    r"|\b(?i:amounts|figures|values|prices|numbers)\b.{0,60}\bin\b"
)
_INTRODUCES = re.compile(r"[:：]$|\)\.?$|\b(?:[Tt]able|following|follows|below)\b")


def count_header_rows(grid: Sequence[Row]) -> int:
    """Titles across the table, then a row of column names, then the rows that subdivide those."""
    first = next((n for n, row in enumerate(grid[:MAX_HEADER_ROWS]) if not _is_title(row)), None)
    if first is None or first == len(grid) - 1 or _holds_values(grid[first]):
        return 0
    count = first + 1
    while count < min(len(grid) - 1, MAX_HEADER_ROWS) and _subdivides(grid[count], grid[count - 1]):
        count += 1
    return count


def describe(caption: str, header_rows: Sequence[Row]) -> str:
    """The caption's lines, then one line with each column's whole name."""
    titles = [row[0].text for row in header_rows if _is_title(row)]
    columns = zip_longest(*(row for row in header_rows if not _is_title(row)), fillvalue=Place())
    names = [
        " ".join(dict.fromkeys(place.text[:MAX_REPEATED_LENGTH] for place in column if place.text))
        for column in columns
    ]
    lines = [*caption.splitlines(), *(title[:MAX_CAPTION_LENGTH] for title in titles)]
    return "\n".join(filter(None, [*dict.fromkeys(lines), row_line(names)[:MAX_HEADER_LENGTH]]))


def caption_in(above: str) -> str:
    """The labels that end the text above a table, or the sentence there that introduces it."""
    lines: list[str] = []
    room = MAX_CAPTION_LENGTH
    for line in filter(None, map(one_line, reversed(above.splitlines()))):
        is_label = len(line) <= _MAX_LABEL_LENGTH and not line.endswith((".", "!", "?", "。"))
        is_label |= len(line) <= _MAX_LABEL_LENGTH and bool(_UNITS.search(line))
        if not is_label and not _NUMBERED_CAPTION.match(line):
            line = [*filter(None, _SENTENCE_GAP.split(line))][-1]
            if not (_INTRODUCES.search(line) or _UNITS.search(line)):
                break
        room -= len(line)
        if room < 0 or line.startswith("- "):
            break
        lines.append(line)
        if not is_label or line.endswith(":") or len(lines) == MAX_CAPTION_LINES:
            break
    return "\n".join(reversed(lines))


def _is_title(row: Row) -> bool:
    return not any(place.text and not place.from_left for place in row[1:])


def _amounts(row: Row) -> list[bool]:
    texts = filter(None, (place.own_text for place in row[1:]))
    return [bool(_AMOUNT.fullmatch(text)) and not _YEAR.fullmatch(text) for text in texts]


def _holds_values(row: Row) -> bool:
    amounts = _amounts(row)
    is_prose = any(len(place.text) > MAX_CAPTION_LENGTH for place in row)
    is_form = row[0].text.endswith(":") and len(row) == 2
    return is_prose or is_form or (bool(row[0].text) and 2 * sum(amounts) > len(amounts))


def _subdivides(row: Row, above: Row) -> bool:
    if any(_amounts(row)) or _is_title(row):
        return False
    if not row[0].own_text and (row[0].from_above or not above[0].text):
        return True
    merged = {at - step for at, place in enumerate(above) if place.from_left for step in (0, 1)}
    if all(_YEAR.fullmatch(place.own_text) for place in row[1:] if place.own_text):
        return bool(merged) or not row[0].own_text
    # A row of values also fills the columns that already have a name of their own.
    return bool(merged) and all(
        at in merged or not (upper.text and lower.own_text)
        for at, (upper, lower) in enumerate(zip(above, row, strict=False))
    )
