"""The rows of a CSV or TSV text, whichever separator it was saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from latechunk_assets.documents.limits import UnreadableFile

_SEPARATORS = "\t;,|"  # In a tie, the one that is rarer inside cells wins.
_SAMPLE_LENGTH = 100_000
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


def delimited_rows(text: str) -> Iterator[list[str]]:
    """Every row, empty ones included, so that they count as a spreadsheet numbers them."""
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text[:_SAMPLE_LENGTH])
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in io.StringIO(text):
            lines.append(line)
            yield line

    number = 1
    try:
        for row in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(lines) > 1:  # A quotation mark left open would swallow the rows below it.
                next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            lines.clear()
            yield [cell.strip() for cell in row]
            number += 1
    except csv.Error:
        raise UnreadableFile(
            f"row {number} has a quotation mark that is not closed; "
            'put such a cell inside "...", and double the marks within it'
        ) from None


def _separator(sample: str) -> str:
    """The one that gives most rows an equal width. A single column has none, and gets the comma."""
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else ","


def _fit(sample: str, separator: str) -> tuple[float, int]:
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True):
            if any(row):
                widths[len(row)] += 1
    return max(
        ((n / widths.total(), width) for width, n in widths.items() if width > 1), default=(0, 0)
    )
