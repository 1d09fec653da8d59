"""What PowerPoint and Word draw alike: the text of shapes, tables, charts and SmartArt."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from latechunk_assets.documents.builder import LINE, DocumentBuilder
from latechunk_assets.documents.formats.formulas import office_math
from latechunk_assets.documents.formats.numerals import numeral
from latechunk_assets.documents.formats.ooxml import Part
from latechunk_assets.documents.formats.spreadsheets.shown_values import shown_number
from latechunk_assets.documents.formats.symbol_fonts import as_drawn, private_as_drawn
from latechunk_assets.documents.formats.xml_tree import (
    below,
    is_on,
    outermost,
    setting,
    whole_number,
)
from latechunk_assets.documents.grid import Cell
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_NUMBER_FRAMES = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def drawn_text(body: Element | None, list_styles: Sequence[Element | None] = ()) -> str:
    """A line for each paragraph. `list_styles` are those that a shape inherits, nearest first."""
    if body is None:
        return ""
    lines: list[str] = []
    counts: dict[int, tuple[dict[str, str], int]] = {}
    for paragraph in body.iter("p"):
        if not (text := join_scripts(_pieces(paragraph)).strip()):
            continue
        depth = whole_number(setting(paragraph, "pPr", attribute="lvl"))
        inherited = (
            below(it, f"lvl{depth + 1}pPr") for it in (body.find("lstStyle"), *list_styles)
        )
        scheme = _number_scheme([paragraph.find("pPr"), *inherited])
        earlier_scheme, count = counts.get(depth, (None, 0))
        counts = {level: counted for level, counted in counts.items() if level < depth}
        if scheme:
            count = (
                count + 1 if scheme == earlier_scheme else whole_number(scheme.get("startAt"), 1)
            )
            counts[depth] = scheme, count
            text = f"{_label(count, scheme.get('type', ''))} {text}"
        lines += filter(None, map(str.strip, text.splitlines()))
    return LINE.join(lines)


def add_graphic(builder: DocumentBuilder, graphic: Element, part: Part) -> None:
    """Add the table, chart or SmartArt that `graphic` shows."""
    for found in outermost(graphic, "tbl", "chart", "relIds", skip=("txbxContent",)):
        if found.tag == "tbl":
            _add_table(builder, found)
        elif linked := part.linked(found.get("r:id") or found.get("r:dm")):
            root = linked.xml()
            builder.add(drawn_text(root))
            _add_chart_values(builder, root)


def _pieces(paragraph: Element) -> Iterator[Piece]:
    for child in outermost(paragraph, "r", "fld", "br", "oMathPara", "oMath"):
        if child.tag == "br":
            yield LINE, Script.PLAIN
        elif child.tag.startswith("oMath"):
            yield office_math(child), Script.FORMULA
        elif child.get("type") != "slidenum":
            style = child.find("rPr")
            text = as_drawn(child.findtext("t", ""), _typeface(style, "latin"))
            rise = whole_number((setting(style, attribute="baseline") or "").rstrip("%"))
            script = Script.SUPER if rise > 0 else Script.SUB if rise < 0 else Script.PLAIN
            yield private_as_drawn(text, _typeface(style, "sym")), script


def _typeface(style: Element | None, kind: str) -> str:
    return setting(style, kind, attribute="typeface") or ""


def _number_scheme(sources: Sequence[Element | None]) -> dict[str, str] | None:
    for source in sources:
        for option in () if source is None else source:
            if option.tag in ("buAutoNum", "buNone", "buChar", "buBlip"):
                return option.attrib if option.tag == "buAutoNum" else None
    return None


def _label(count: int, kind: str) -> str:
    frame = next((frame for name, frame in _NUMBER_FRAMES.items() if kind.endswith(name)), "{}.")
    return frame.format(numeral(count, _NUMBER_STYLES.get(kind[:7], "decimal")))


def _add_table(builder: DocumentBuilder, table: Element) -> None:
    rows = [
        [
            Cell(
                drawn_text(cell),
                whole_number(cell.get("gridSpan"), 1),
                whole_number(cell.get("rowSpan"), 1),
            )
            for cell in row.findall("tc")
            if not is_on(cell.get("hMerge")) and not is_on(cell.get("vMerge"))
        ]
        for row in table.findall("tr")
    ]
    # PowerPoint can mark one header row only, so a merged cell there may have more below it.
    is_marked = setting(table, "tblPr", attribute="firstRow") in ("1", "true") and len(rows) > 1
    is_plain = is_marked and all(cell.columns == cell.rows == 1 for cell in rows[0])
    builder.add_table(rows, header_rows=1 if is_plain else None)


def _add_chart_values(builder: DocumentBuilder, chart: Element) -> None:
    """A row for each category and a column for each series, from the values the chart keeps."""
    all_series = [series for series in chart.iter("ser") if series.find("cat") is not None]
    names = [" ".join(_points(series.find("tx")).values()) for series in all_series]
    categories: dict[str, str] = {}
    for series in all_series:
        categories = _points(series.find("cat")) | categories
    columns = [_points(series.find("val")) for series in all_series]
    rows = [
        [categories[at], *(column.get(at, "") for column in columns)]
        for at in sorted(categories, key=whole_number)
    ]
    builder.add_table([["", *names], *rows], header_rows=1)


def _points(source: Element | None) -> dict[str, str]:
    if source is None:
        return {}
    if name := source.findtext("v"):
        return {"0": name}
    pattern = source.findtext(".//formatCode", "")
    points: dict[str, str] = {}
    for point in source.iter("pt"):
        at, shown = point.get("idx", ""), _formatted(point.findtext("v", ""), pattern)
        points[at] = f"{shown} {points.get(at, '')}".strip()  # Categories can have levels.
    return points


def _formatted(value: str, pattern: str) -> str:
    try:
        return shown_number(float(value), pattern) if pattern else value
    except ValueError:
        return value
