"""CSV and TSV: one sheet with no name."""

import csv
from itertools import islice
from pathlib import Path

from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.delimited import delimited_rows
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.formats.spreadsheets.workbook import workbook
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.label_files import HEADER_SEARCH_LINES, is_label_header
from latechunk_assets.documents.limits import MAX_TEXT_LENGTH


def read(path: Path, doc_id: str) -> Document:
    csv.field_size_limit(MAX_TEXT_LENGTH)
    text = refuse_binary(read_text(path))
    # Labels hold each question beside its answer, and would spoil the evaluation that they serve.
    if any(map(is_label_header, islice(delimited_rows(text), HEADER_SEARCH_LINES))):
        return Document(doc_id, "")

    def fill(sheet: Sheet) -> None:
        for row, cells in enumerate(delimited_rows(text)):
            for column, cell in enumerate(cells):
                sheet.put(row, column, cell)

    return workbook(doc_id, [("", fill)], None, {})
