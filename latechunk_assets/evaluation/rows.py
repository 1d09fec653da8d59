"""Rows of label files, in the forms that editors and spreadsheets save them."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.label_files import HEADER_SEARCH_LINES, label_column
from latechunk_assets.errors import UsageError

SEPARATORS = "\t,;|"


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: dict[str, str]
    """By column. One that the file lacks is empty."""
    overflows: bool
    """It has more cells than there are columns, so they may have slipped."""


def read_rows(
    path: Path, header: Sequence[str], *, any_of: Sequence[str] = (), header_optional: bool = False
) -> Iterator[Row]:
    """Yield the filled rows below the header, numbered as a spreadsheet would show them.

    It must name every column of `header`, and one or more of `any_of`.
    """
    text = _read(path)
    columns = [label_column(name) for name in header]
    top = text.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]
    if found := _find_header(top, columns, any_of):
        header_row, separator, layout = found
    elif header_optional:
        header_row, layout = 0, columns
        separator = max(SEPARATORS, key="".join(top).count)
    else:
        raise UsageError(
            f"{path} has no header with the columns {', '.join(header)} and "
            f"{' or '.join(any_of)}; save it as CSV, with them named in its first row"
        )

    body = islice(io.StringIO(text), header_row, None)
    number = header_row
    try:
        # Strict, or one unclosed quotation mark would swallow the rest of the file unnoticed.
        for cells in csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            cells = [cell.strip() for cell in cells]
            if any(cells) and [label_column(cell) for cell in cells[: len(layout)]] != layout:
                yield Row(
                    place=f"{path.name} row {number}",
                    cells=defaultdict(str, zip(layout, cells, strict=False)),
                    overflows=any(cells[len(layout) :]),
                )
    except csv.Error as error:
        raise UsageError(
            f"{path} row {number + 1} cannot be read ({error}); put a cell that holds "
            'quotation marks inside "...", and double the marks within it'
        ) from error


def read_queries(path: Path) -> dict[str, str]:
    """Read a JSONL file's `_id` and `text` fields, in order."""
    queries: dict[str, str] = {}
    line_of: dict[str, int] = {}
    # Not splitlines(): a JSON string may hold a raw U+2028.
    for number, line in enumerate(_read(path).split("\n"), start=1):
        if not line.strip():
            continue
        query_id, text = _parse_query(line, f"{path} line {number}")
        if query_id in queries:
            raise UsageError(
                f"{path} has the query id {query_id!r} on lines {line_of[query_id]} and {number}; "
                "give each query its own id"
            )
        queries[query_id], line_of[query_id] = text, number
    return queries


def _parse_query(line: str, place: str) -> tuple[str, str]:
    fix = 'write one query a line, such as {"_id": "q1", "text": "Who pays for shipping?"}'
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise UsageError(f"{place} is not valid JSON ({error.msg}); {fix}") from error
    if not isinstance(record, dict):
        raise UsageError(f"{place} is not a JSON object; {fix}")
    fields = {key.strip().casefold(): value for key, value in record.items()}
    query_id, text = fields.get("_id", fields.get("id")), fields.get("text")
    if type(query_id) not in (str, int) or not str(query_id).strip():
        raise UsageError(f"{place} has no _id; {fix}")
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"{place} has no text; {fix}")
    return str(query_id).strip(), text


def _find_header(
    lines: Sequence[str], columns: Sequence[str], any_of: Sequence[str]
) -> tuple[int, str, list[str]] | None:
    """The header's row number, its separator, and every column that it names."""
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            layout = [label_column(name) for name in line.split(separator)]
            if set(columns) <= set(layout) and (not any_of or set(any_of) & set(layout)):
                return number, separator, layout
    return None


def _read(path: Path) -> str:
    try:
        return read_text(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); check the path") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not text in a known encoding; save it as UTF-8") from error
