"""Turns pages of positioned text into a document, whether the text came from a file or from OCR."""

import re
from collections.abc import Sequence
from dataclasses import replace

from latechunk_assets.documents.builder import PARAGRAPH, DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.pdf.asides import set_watermarks_aside, with_asides
from latechunk_assets.documents.formats.pdf.furniture import set_furniture_aside
from latechunk_assets.documents.formats.pdf.headings import by_type
from latechunk_assets.documents.formats.pdf.order import lines_in_order
from latechunk_assets.documents.formats.pdf.outline import Bookmark, from_outline
from latechunk_assets.documents.formats.pdf.page import Page
from latechunk_assets.documents.formats.pdf.paragraphs import Line, join_lines
from latechunk_assets.documents.formats.pdf.tables import TableSpan
from latechunk_assets.documents.formats.pdf.tables.regions import CAPTION
from latechunk_assets.documents.grid import row_line
from latechunk_assets.documents.grid_headers import MAX_CAPTION_LENGTH
from latechunk_assets.documents.titles import choose_title

_CAPTION_BELOW = re.compile(r"(?i:tab\w*)\.? [\dIVX.-]*[\dIVX][.:] ")


def assemble(
    doc_id: str, pages: list[Page], outline: Sequence[Bookmark] = (), declared_title: str = ""
) -> Document:
    set_watermarks_aside(pages)
    set_furniture_aside(pages)
    lines = with_asides(join_lines([lines_in_order(page) for page in pages]), pages)
    builder = DocumentBuilder()
    placed = []
    previous = None
    for at, line in enumerate(lines):
        builder.turn_to_page(line.page + 1)
        if isinstance(line.span, TableSpan):
            continues = previous is not None and _continues(lines, previous, at)
            _add_table(builder, line.span, continues, _caption_below(lines, at))
            placed.append((builder.tables[-1].start, line))
            previous = at
        else:
            placed.append((builder.add(line.text, after=line.separator), line))
    builder.turn_to_page(len(pages))
    title, headings = by_type(placed, pages)
    builder.headings = list(from_outline(outline, placed)) or headings
    return replace(builder.build(doc_id), title=choose_title(declared_title, title))


def _add_table(builder: DocumentBuilder, table: TableSpan, continues: bool, below: str) -> None:
    earlier = builder.tables[-1].header if continues else ""
    if continues and table.names_may_be_values and not earlier.endswith(row_line(table.names)):
        table = replace(table, names=[], rows=[table.names, *table.rows])
    if table.names:
        header = [[table.common], table.names]
        builder.add_table(header + table.rows, header_rows=len(header), caption=below or None)
        own = builder.tables[-1]
        if earlier.endswith("\n" + own.header):
            builder.tables[-1] = replace(own, header=earlier)
    else:
        builder.add_table(table.rows, header_rows=0, caption=earlier or below or None)


def _continues(lines: list[Line], earlier: int, later: int) -> bool:
    """Whether a table opens a page, and has the columns of one that closed the page before."""
    above, below = lines[earlier], lines[later]
    assert isinstance(above.span, TableSpan)
    assert isinstance(below.span, TableSpan)
    between = [line for line in lines[earlier + 1 : later][:10] if not line.aside]
    return (
        below.page == above.page + 1
        and len(between) <= 2
        and len(above.span.columns) == len(below.span.columns)
    )


def _caption_below(lines: list[Line], table: int) -> str:
    """Papers put "Table 2: …" under the table. One that has a table under it is that one's."""
    if any(CAPTION.match(line.text) for line in lines[max(table - 3, 0) : table]):
        return ""
    paragraph: list[str] = []
    for line in lines[table + 1 : table + 12]:
        if line.page != lines[table].page or (paragraph and line.separator == PARAGRAPH):
            if line.span.is_table and line.page == lines[table].page:
                return ""
            break
        paragraph += (line.separator, line.text)
    caption = "".join(paragraph).strip()
    return caption[:MAX_CAPTION_LENGTH] if _CAPTION_BELOW.match(caption) else ""
