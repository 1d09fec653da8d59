"""Joins sheets into a document, with a section for each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.spreadsheets.layout import add_sheet
from latechunk_assets.documents.formats.spreadsheets.sheet import MAX_CELLS, Sheet, TooLarge
from latechunk_assets.documents.titles import choose_title

Fill = Callable[[Sheet], None]


def workbook(
    doc_id: str, sheets: Iterable[tuple[str, Fill]], title: str | None, metadata: Mapping[str, Any]
) -> Document:
    """`sheets` has each one's name, and a function that puts its cells in."""
    builder, room = DocumentBuilder(), MAX_CELLS
    for name, fill in sheets:
        sheet = Sheet(name, room)
        try:
            fill(sheet)
        except TooLarge as error:
            sheet.omissions = [str(error)]
        else:
            add_sheet(builder, sheet)
            room = sheet.room
        place = f'sheet "{name}": ' if name else ""
        builder.omissions += (place + cause for cause in sheet.omissions)
    # A lone sheet's name, such as Sheet1, is no title.
    return replace(builder.build(doc_id, metadata=metadata), title=choose_title(title))
