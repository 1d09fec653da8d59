"""OpenDocument text, with tracked changes accepted. Comments and the contents stay out."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import note_pictures_only
from latechunk_assets.documents.formats.margins import with_margins
from latechunk_assets.documents.formats.odt_numbering import ListCounter
from latechunk_assets.documents.formats.opendocument import Inline, Package, open_package
from latechunk_assets.documents.formats.xml_tree import outermost, whole_number
from latechunk_assets.documents.grid import MAX_SPAN, Cell

_UNSEEN = ("tracked-changes", "annotation", "table-of-content", "note")


def read(path: Path, doc_id: str) -> Document:
    with open_package(path) as package:
        content, styles = package.xml("content.xml"), package.xml("styles.xml")
        body = _Body(package, content, styles)
        body.add_blocks(content)
        note_pictures_only(body.builder, package.archive)
        margins = Inline(package, styles)
        headers, footers = (
            [margins.text(it) for part in parts for it in part.iter("p")]
            for parts in (_margins(styles, "header"), _margins(styles, "footer"))
        )
        declared, metadata = package.title_and_properties()
    document = body.builder.build(doc_id, declared, metadata=metadata)
    return with_margins(document, headers, footers)


class _Body:
    def __init__(self, package: Package, content: Element, styles: Element) -> None:
        self.builder = DocumentBuilder()
        self._package = package
        self._inline = Inline(package, styles, content)
        self._list_styles = {
            it.get("name"): it for root in (styles, content) for it in root.iterfind("*/list-style")
        }
        self._outline = ListCounter(styles.find("*/outline-style"))
        self._lists: dict[str | None, ListCounter] = {}
        """By their id, and the latest of each style by the style's name."""
        self._in_list = False

    def add_blocks(self, parent: Element, *, in_box: bool = False) -> None:
        for label, block in self._blocks(parent):
            if block.tag == "table":
                self._add_table(block, in_box)
            else:
                self._add_paragraph(label, block, in_box)
                self.add_blocks(block, in_box=True)
                # A chart is a file of its own, with a title and a table of its values.
                for embedded in outermost(block, "object", skip=("p", "h", *_UNSEEN)):
                    root = self._package.xml(f"{embedded.get('href')}/content.xml")
                    for chart in root.iterfind("body/chart"):
                        self.add_blocks(chart, in_box=True)
            while self._inline.cited:
                mark, note = self._inline.cited.pop(0)
                self.builder.add_note(mark, self._flat_text(note))

    def _add_paragraph(self, label: str, paragraph: Element, in_box: bool) -> None:
        if not (text := self._inline.text(paragraph)):
            return
        text = f"{label} {text}".strip()
        is_title = any(it.get("name") == "Title" for it in self._inline.styles_of(paragraph))
        if (is_title or paragraph.tag == "h") and not in_box:
            self.builder.add_heading(text, 0 if is_title else _level(paragraph))
        else:
            self.builder.add(text, after=LINE if label and self._in_list else PARAGRAPH)
        self._in_list = bool(label) and paragraph.tag == "p"

    def _add_table(self, table: Element, in_box: bool) -> None:
        rows = list(outermost(table, "table-row"))
        if len(rows) == 1 and len(rows[0]) == 1:  # A frame around paragraphs.
            self.add_blocks(table, in_box=in_box)
        else:
            header_rows = len(table.findall("table-header-rows/table-row")) or None
            self.builder.add_table(map(self._cells, rows), header_rows)
        self._in_list = False

    def _cells(self, row: Element) -> Iterator[Cell]:
        for cell in row.findall("table-cell"):
            columns, rows, repeats = (
                whole_number(cell.get(f"number-{name}"), 1)
                for name in ("columns-spanned", "rows-spanned", "columns-repeated")
            )
            yield from [Cell(self._flat_text(cell), columns, rows)] * min(repeats, MAX_SPAN)

    def _flat_text(self, parent: Element) -> str:
        pieces = []
        for label, block in self._blocks(parent):
            pieces += [label, "" if block.tag == "table" else self._inline.text(block)]
            pieces.append(self._flat_text(block))
        return " ".join(filter(None, pieces))

    def _blocks(
        self, parent: Element, counter: ListCounter | None = None, depth: int = 0, label: str = ""
    ) -> Iterator[tuple[str, Element]]:
        """Paragraphs, headings and tables, each with its number. `label` is for the first."""
        for block in outermost(parent, "p", "h", "table", "list", skip=_UNSEEN):
            if block.tag == "list":
                yield from self._items(block, counter or self._counter(block), depth + 1)
            elif block.tag == "h" and not depth and block.get("is-list-header") != "true":
                number = self._outline.next_label(_level(block), block.get("start-value"))
                yield number.strip("-"), block
            else:
                yield label, block
            label = ""

    def _items(
        self, items: Element, counter: ListCounter, depth: int
    ) -> Iterator[tuple[str, Element]]:
        for item in items:
            # An item that only wraps a deeper list is not counted.
            is_counted = item.tag == "list-item" and len(item) and item[0].tag != "list"
            label = counter.next_label(depth, item.get("start-value")) if is_counted else ""
            yield from self._blocks(item, counter, depth, label)

    def _counter(self, items: Element) -> ListCounter:
        style = items.get("style-name")
        goes_on = items.get("continue-numbering") == "true"
        continued = items.get("continue-list") or (style if goes_on else "")
        counter = self._lists.get(continued) or ListCounter(self._list_styles.get(style))
        self._lists[style] = self._lists[items.get("id")] = counter
        return counter


def _level(heading: Element) -> int:
    return whole_number(heading.get("outline-level"), 1)


def _margins(styles: Element, kind: str) -> list[Element]:
    parts = styles.iterfind("master-styles/master-page/*")
    return [it for it in parts if it.tag.startswith(kind) and it.get("display") != "false"]
