"""Excel workbooks. Sheets are streamed, so that a data dump is refused at its first excess row."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.ooxml import (
    Part,
    main_part,
    open_package,
    title_and_properties,
)
from latechunk_assets.documents.formats.ooxml_drawings import drawn_text
from latechunk_assets.documents.formats.spreadsheets.format_codes import GENERAL
from latechunk_assets.documents.formats.spreadsheets.sheet import Sheet
from latechunk_assets.documents.formats.spreadsheets.shown_values import (
    SYSTEM_FORMATS,
    built_in_format,
    shown_number,
    shown_text,
)
from latechunk_assets.documents.formats.spreadsheets.workbook import workbook
from latechunk_assets.documents.formats.symbol_fonts import as_drawn
from latechunk_assets.documents.formats.xml_tree import is_on, setting, whole_number
from latechunk_assets.documents.scripts import Script, join_scripts

_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d+)")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_SCRIPTS = {"superscript": Script.SUPER, "subscript": Script.SUB}


def read(path: Path, doc_id: str) -> Document:
    with open_package(path) as package:
        book, root = main_part(package, "workbook", "Excel")
        values = _Values(book, root)
        sheets = (
            (entry.get("name", ""), partial(_fill, book.linked(entry.get("r:id")), values))
            for entry in root.iter("sheet")
            if entry.get("state", "visible") == "visible"
        )
        return workbook(doc_id, sheets, *title_and_properties(package))


class _Values:
    """What a workbook's cells share: texts, number formats, and the day from which dates count."""

    def __init__(self, book: Part, root: Element) -> None:
        self._strings = book.related_xml("sharedStrings").findall("si")
        self._from_1904 = is_on(setting(root, "workbookPr", attribute="date1904") or None)
        self._asks_to_calculate = is_on(setting(root, "calcPr", attribute="fullCalcOnLoad") or None)
        styles = book.related_xml("styles")
        own = {
            whole_number(it.get("numFmtId")): it.get("formatCode", "")
            for it in styles.iterfind("numFmts/numFmt")
        }
        numbers = (whole_number(it.get("numFmtId")) for it in styles.iterfind("cellXfs/xf"))
        self._formats = {
            str(style): SYSTEM_FORMATS.get(number) or own.get(number) or built_in_format(number)
            for style, number in enumerate(numbers)
        }

    def is_uncalculated(self, cell: Element) -> bool:
        """Programs that write a formula leave its result empty, or 0 with a request to Excel."""
        if cell.find("f") is None:
            return False
        result = cell.findtext("v")
        if not result:
            return cell.get("t") != "str"
        return result == "0" and self._asks_to_calculate

    def shown(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        number_format = self._formats.get(cell.get("s", "0"), GENERAL)
        if (inline := cell.find("is")) is not None:
            return shown_text(_rich_text(inline), number_format)
        if not value:
            return ""
        match kind:
            case "n":
                return shown_number(float(value), number_format, self._from_1904)
            case "s":
                return shown_text(_rich_text(self._strings[int(value)]), number_format)
            case "b":
                return "TRUE" if is_on(value) else "FALSE"
            case "d":
                return shown_number(_days(value), number_format)
            case _:
                return _unescaped(value)


def _fill(part: Part | None, values: _Values, sheet: Sheet) -> None:
    if part is None:
        sheet.omissions.append("it is missing from the file")
        return
    row, uncalculated = -1, 0
    for element in _elements(part):
        if element.tag == "row":
            row, column = whole_number(element.get("r"), row + 2) - 1, -1
            for cell in element.iterfind("c"):
                column = _place(address)[1] if (address := cell.get("r")) else column + 1
                text = values.shown(cell)
                if values.is_uncalculated(cell):
                    text, uncalculated = f"={cell.findtext('f')}", uncalculated + 1
                sheet.put(row, column, text)
            element.clear()
        elif element.tag == "mergeCell":
            first, _, last = element.get("ref", "A1").partition(":")
            sheet.merged[_place(first)] = _place(last or first)
    for drawing in part.related("drawing"):
        sheet.text_boxes += filter(None, map(drawn_text, drawing.xml().iter("txBody")))
    if uncalculated:
        sheet.omissions.append(
            f"the results of formulas were never calculated ({uncalculated:,} of them); "
            "open the file in a spreadsheet program, and save it"
        )


def _elements(part: Part) -> Iterator[Element]:
    """Each element as it ends, without its namespace."""
    with part.archive.open(part.members[part.name]) as file:
        for _, element in iterparse(file):
            element.tag = element.tag.rpartition("}")[2]
            yield element


def _place(address: str) -> tuple[int, int]:
    """The row and column of an address such as AB12."""
    if not (match := _ADDRESS.fullmatch(address)):
        raise ValueError(f"{address!r} is no cell's address")
    column = 0
    for letter in match[1].upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]) - 1, column - 1


def _rich_text(item: Element) -> str:
    runs = item.findall("r")
    pieces = (
        (
            as_drawn(run.findtext("t", ""), setting(run, "rPr", "rFont") or ""),
            _SCRIPTS.get(setting(run, "rPr", "vertAlign") or "", Script.PLAIN),
        )
        for run in runs
    )
    return _unescaped(item.findtext("t", "") + (join_scripts(pieces) if runs else ""))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def _days(moment: str) -> float:
    """The Strict variant writes a date or a time in ISO 8601, and not as a number of days."""
    whole = moment if "-" in moment else f"1899-12-30T{moment.removeprefix('T')}"
    since = datetime.fromisoformat(whole).replace(tzinfo=None) - datetime(1899, 12, 30)
    return since / timedelta(days=1)
