"""Word, with tracked changes accepted. Comments and the table of contents stay out."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder, one_line
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import note_pictures_only
from latechunk_assets.documents.formats.docx.inserts import read_insert
from latechunk_assets.documents.formats.docx.numbering import Numbering
from latechunk_assets.documents.formats.docx.runs import UNSEEN, Runs
from latechunk_assets.documents.formats.docx.styles import Styles
from latechunk_assets.documents.formats.docx.tables import cells_of, marked_header_rows, rows_of
from latechunk_assets.documents.formats.formulas import OLD_FORMULA
from latechunk_assets.documents.formats.margins import with_margins
from latechunk_assets.documents.formats.ooxml import (
    Part,
    main_part,
    open_package,
    title_and_properties,
)
from latechunk_assets.documents.formats.ooxml_drawings import add_graphic
from latechunk_assets.documents.formats.xml_tree import below, outermost

_CONTENTS_STYLE = re.compile(r"toc ?(\d|heading)")


def read(path: Path, doc_id: str) -> Document:
    with open_package(path) as package:
        main, root = main_part(package, "document", "Word")
        body = _Body(main)
        builder = body.builder
        body.add_blocks(root)
        note_pictures_only(builder, package.archive)
        headers, footers = (body.margin_lines(root, it) for it in ("header", "footer"))
        declared, metadata = title_and_properties(package)
    if any(it.get("ProgID", "").startswith("Equation") for it in root.iter("OLEObject")):
        builder.omissions.append(f"has {OLD_FORMULA}")
    document = builder.build(doc_id, declared, body.title, metadata=metadata)
    return with_margins(document, headers, footers)


class _Body:
    def __init__(self, main: Part) -> None:
        self.builder = DocumentBuilder()
        self.title = ""
        self._main = main
        self._styles = Styles(main.related_xml("styles"))
        self._numbering = Numbering(main.related_xml("numbering"), self._styles)
        self._runs = Runs(main, self._styles)
        self._drawn: set[Element] = set()
        self._in_list = False

    def add_blocks(self, parent: Element, *, in_box: bool = False) -> None:
        blocks = list(_visible(parent, "p", "tbl", "altChunk"))
        for at, block in enumerate(blocks):
            if block.tag == "p":
                self._add_paragraph(block, in_box)
                for box in _visible(block, "txbxContent"):
                    self.add_blocks(box, in_box=True)
            elif block.tag == "tbl":
                self._add_table(block, self._caption_below(blocks, at), in_box)
            else:
                self._add_insert(block)
            for drawing in _visible(block, "drawing"):
                if drawing not in self._drawn:
                    self._drawn.add(drawing)
                    add_graphic(self.builder, drawing, self._main)
            # A note goes after the text that cites it, where a chunk can keep them together.
            while self._runs.cited:
                mark, note = self._runs.cited.pop(0)
                self.builder.add_note(mark, self._flat_text(note))

    def margin_lines(self, root: Element, kind: str) -> list[str]:
        links = dict.fromkeys(link.get("r:id") for link in root.iter(f"{kind}Reference"))
        parts = filter(None, map(self._main.linked, links))
        return [self._runs.text(paragraph) for part in parts for paragraph in part.xml().iter("p")]

    def _add_paragraph(self, paragraph: Element, in_box: bool) -> None:
        label, text = self._labelled(paragraph)
        style = self._styles.name(paragraph)
        if not (text or label.strip("-")) or _CONTENTS_STYLE.fullmatch(style):
            return
        text = f"{label} {text}".strip()
        if style == "title":
            self.title = self.title or text
        # The heading of a box heads only the box.
        level = None if in_box else self._styles.heading_level(paragraph)
        if level is None:
            self.builder.add(text, after=LINE if label and self._in_list else PARAGRAPH)
        else:
            self.builder.add_heading(text, level)
        self._in_list = bool(label) and level is None

    def _add_table(self, table: Element, caption: str | None, in_box: bool) -> None:
        rows = rows_of(table)
        if self._only_lays_out(rows):
            for row in rows:
                self.add_blocks(row, in_box=in_box)
        else:
            cells = cells_of(rows, self._flat_text)
            self.builder.add_table(cells, marked_header_rows(rows), caption)
        self._in_list = False

    def _only_lays_out(self, rows: list[Element]) -> bool:
        """One row or one column that frames paragraphs, headings or the real tables."""
        widths = [len(list(outermost(row, "tc"))) for row in rows]
        if len(rows) > 1 and max(widths) > 1:
            return False
        return sum(widths) == 1 or any(
            block.tag == "tbl" or self._styles.heading_level(block) is not None
            for row in rows
            for block in _visible(row, "p", "tbl")
        )

    def _caption_below(self, blocks: list[Element], at: int) -> str | None:
        """A caption that follows the table, unless it belongs to the next one."""
        before, after, next_but_one = (
            blocks[n] if 0 <= n < len(blocks) else Element("p") for n in (at - 1, at + 1, at + 2)
        )
        is_above, is_below = (self._styles.name(it) == "caption" for it in (before, after))
        if is_above or not is_below or next_but_one.tag == "tbl":
            return None
        return one_line("".join(text.text or "" for text in after.iter("t")))

    def _add_insert(self, insert: Element) -> None:
        part = self._main.linked(insert.get("r:id"))
        if part and (document := read_insert(part)):
            self.builder.add_document(document)
        elif part:
            self.builder.omissions.append(f"the inserted file {part.name} cannot be read")

    def _flat_text(self, parent: Element) -> str:
        pieces: list[str] = []
        for block in _visible(parent, "p", "tbl"):
            if block.tag == "p":
                pieces += self._labelled(block)
                pieces += map(self._flat_text, _visible(block, "txbxContent"))
            else:
                rows = (map(self._flat_text, outermost(row, "tc")) for row in rows_of(block))
                pieces.append("; ".join(", ".join(row) for row in rows))
        return " ".join(filter(None, pieces))

    def _labelled(self, paragraph: Element) -> tuple[str, str]:
        text = self._runs.text(paragraph)
        is_gone = any(below(paragraph, "pPr", "rPr", it) is not None for it in (*UNSEEN, "vanish"))
        return "" if is_gone and not text else self._numbering.next_label(paragraph), text


def _visible(parent: Element, *tags: str) -> Iterator[Element]:
    return outermost(parent, *tags, skip=UNSEEN)
