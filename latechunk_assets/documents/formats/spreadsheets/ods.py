"""OpenDocument spreadsheets, which store the text that each cell shows beside its value."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import check_archive
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.formats.spreadsheets.workbook import workbook
from latechunk_assets.documents.formats.xml_tree import outermost, parse_xml, setting, whole_number
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.properties import properties
from latechunk_assets.documents.scripts import Script, join_scripts

_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")


def read(path: Path, doc_id: str) -> Document:
    check_archive(path)
    with ZipFile(path) as archive:
        names = archive.namelist()
        manifest = "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise UnreadableFile("needs a password; save a copy without one")
        content = parse_xml(archive.read("content.xml"))
        meta = parse_xml(archive.read("meta.xml")) if "meta.xml" in names else Element("meta")
    styles = {style.get("name"): style for style in content.iterfind("automatic-styles/style")}
    sheets = (
        (table.get("name", ""), partial(_fill, table, styles))
        for table in content.iterfind("body/spreadsheet/table")
        if setting(styles.get(table.get("style-name")), "table-properties", attribute="display")
        != "false"
    )
    metadata = properties(
        author=meta.findtext(".//initial-creator"),
        subject=meta.findtext(".//subject"),
        keywords=",".join(it.text or "" for it in meta.iter("keyword")),
        created=meta.findtext(".//creation-date"),
    )
    return workbook(doc_id, sheets, meta.findtext(".//title"), metadata)


def _fill(table: Element, styles: Mapping[str | None, Element], sheet: Sheet) -> None:
    top = 0
    for row in outermost(table, "table-row", skip=("shapes",)):
        rows, left = range(top, top + _count(row, "rows-repeated")), 0
        for cell in row:
            columns = range(left, left + _count(cell, "columns-repeated"))
            # Empty cells are repeated a million times to fill the sheet.
            if cell.tag == "table-cell" and (text := _shown(cell, styles)).strip():
                down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
                for number in rows:
                    for column in columns:
                        sheet.put(number, column, text)
                        if down or across:
                            sheet.merged[number, column] = number + down, column + across
            left = columns.stop
        top = rows.stop
    for shape in outermost(table, "text-box", "custom-shape", skip=("annotation",)):
        sheet.text_boxes.append(_text(shape, styles))


def _count(element: Element, what: str) -> int:
    return max(whole_number(element.get(f"number-{what}", "1"), 1), 1)


def _shown(cell: Element, styles: Mapping[str | None, Element]) -> str:
    if cell.find("p") is not None:
        return _text(cell, styles)
    return next(filter(None, map(cell.get, _VALUES)), "")


def _text(parent: Element, styles: Mapping[str | None, Element]) -> str:
    paragraphs = parent.iterfind("p")
    return "\n".join(join_scripts(_pieces(it, styles, Script.PLAIN)) for it in paragraphs)


def _pieces(
    element: Element, styles: Mapping[str | None, Element], script: Script
) -> Iterator[tuple[str, Script]]:
    style = styles.get(element.get("style-name"))
    if rise := setting(style, "text-properties", attribute="text-position"):
        is_level, is_low = rise.startswith("0"), rise.startswith(("sub", "-"))
        script = Script.PLAIN if is_level else Script.SUB if is_low else Script.SUPER
    yield " " if element.tag in ("s", "tab", "line-break") else element.text or "", script
    for child in element:
        yield from _pieces(child, styles, script)
        yield child.tail or "", script
