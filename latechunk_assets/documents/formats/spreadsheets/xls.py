"""Excel's old binary workbooks, and the other things that programs export under that extension."""

import io
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import olefile
import xlrd

from latechunk_assets.documents.decoding import decode, read_text
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats import html
from latechunk_assets.documents.formats.spreadsheets import csv, xlsx
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.formats.spreadsheets.shown_values import (
    SYSTEM_FORMATS,
    built_in_format,
    shown_number,
    shown_text,
)
from latechunk_assets.documents.formats.spreadsheets.workbook import workbook
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.properties import properties
from latechunk_assets.documents.scripts import Script, join_scripts

_SCRIPTS = {1: Script.SUPER, 2: Script.SUB}
_BARE_WORKBOOKS = (b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08")


def read(path: Path, doc_id: str) -> Document:
    with path.open("rb") as file:
        opening = file.read(8)
    if opening.startswith(b"PK\x03\x04"):
        return xlsx.read(path, doc_id)
    if opening.startswith((olefile.MAGIC, *_BARE_WORKBOOKS)):
        return _read_binary(path, doc_id)
    text = read_text(path).lstrip()
    if "<Workbook" in text[:2_000] or text.startswith("MIME-Version"):
        raise UnreadableFile("an XML spreadsheet or a web archive; save it as .xlsx")
    return html.read(path, doc_id) if text.startswith("<") else csv.read(path, doc_id)


def _read_binary(path: Path, doc_id: str) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableFile("needs a password; save a copy without one") from None
        raise
    sheets = (book.sheet_by_index(index) for index in range(book.nsheets))
    shown = ((it.name, partial(_fill, book, it)) for it in sheets if not it.visibility)
    return workbook(doc_id, shown, *_summary(path))


def _fill(book: Any, source: Any, sheet: Sheet) -> None:
    formats = [_format(book, style.format_key) for style in book.xf_list]
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            if cell.ctype == xlrd.XL_CELL_TEXT:
                runs = source.rich_text_runlist_map.get((row, column), [])
                text = shown_text(_rich_text(book, cell.value, runs), formats[cell.xf_index])
            elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                text = shown_number(cell.value, formats[cell.xf_index], bool(book.datemode))
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                text = "TRUE" if cell.value else "FALSE"
            else:
                text = xlrd.error_text_from_code.get(cell.value, "")
            sheet.put(row, column, text)
    for row, row_end, column, column_end in source.merged_cells:
        sheet.merged[row, column] = row_end - 1, column_end - 1
    book.unload_sheet(source.name)


def _rich_text(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    """Each run has the offset at which it starts, and its font."""
    edges = pairwise([0, *(start for start, _ in runs), len(text)])
    scripts = (_SCRIPTS.get(book.font_list[font].escapement, Script.PLAIN) for _, font in runs)
    pieces = (text[start:end] for start, end in edges)
    return join_scripts(zip(pieces, (Script.PLAIN, *scripts), strict=True)) if runs else text


def _format(book: Any, number: int) -> str:
    own = None if number in SYSTEM_FORMATS else book.format_map.get(number)
    return (own and own.format_str) or built_in_format(number)


def _summary(path: Path) -> tuple[str | None, dict[str, Any]]:
    """The title, and the other properties."""
    try:
        with olefile.OleFileIO(str(path)) as container:
            found = container.get_metadata()
    except (OSError, ValueError):  # The oldest files have none, and the sheets do not need them.
        return None, {}
    code_page = f"cp{(found.codepage or 1252) % 65_536}"

    def text(value: bytes | str | None) -> str | None:
        return decode(value, [code_page]) if isinstance(value, bytes) else value

    return text(found.title), properties(
        author=text(found.author),
        subject=text(found.subject),
        keywords=text(found.keywords),
        created=found.create_time if found.create_time and found.create_time.year > 1601 else None,
    )
