"""OpenDocument spreadsheets, which store the text that each cell shows beside its value."""

from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.opendocument import Inline, open_package
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.formats.spreadsheets.workbook import workbook
from latechunk_assets.documents.formats.xml_tree import outermost, whole_number

_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")


def read(path: Path, doc_id: str) -> Document:
    with open_package(path) as package:
        content = package.xml("content.xml")
        inline = Inline(package, package.xml("styles.xml"), content)
        hiding = content.iterfind("automatic-styles/style/table-properties[@display='false']/..")
        hidden = {style.get("name") for style in hiding}
        sheets = (
            (table.get("name", ""), partial(_fill, table, inline))
            for table in content.iterfind("body/spreadsheet/table")
            if table.get("style-name") not in hidden
        )
        return workbook(doc_id, sheets, *package.title_and_properties())


def _fill(table: Element, inline: Inline, sheet: Sheet) -> None:
    top = 0
    for row in outermost(table, "table-row", skip=("shapes",)):
        rows, left = range(top, top + _count(row, "rows-repeated")), 0
        for cell in row:
            columns = range(left, left + _count(cell, "columns-repeated"))
            # Empty cells are repeated a million times to fill the sheet.
            if cell.tag == "table-cell" and (text := _shown(cell, inline)).strip():
                down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
                for number in rows:
                    for column in columns:
                        sheet.put(number, column, text)
                        if down or across:
                            sheet.merged[number, column] = number + down, column + across
            left = columns.stop
        top = rows.stop
    for shape in outermost(table, "text-box", "custom-shape", skip=("annotation",)):
        sheet.text_boxes.append(_text(shape, inline))


def _count(element: Element, what: str) -> int:
    return max(whole_number(element.get(f"number-{what}", "1"), 1), 1)


def _shown(cell: Element, inline: Inline) -> str:
    if cell.find("p") is not None:
        return _text(cell, inline)
    return next(filter(None, map(cell.get, _VALUES)), "")


def _text(parent: Element, inline: Inline) -> str:
    return "\n".join(map(inline.text, parent.findall("p")))
