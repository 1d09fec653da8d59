"""Word, with tracked changes accepted. Page headers, footers and comments stay out.

python-docx opens the package. The body is walked here, since its own `paragraphs` miss content
controls, insertions, text boxes and notes.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import check_archive
from latechunk_assets.documents.formats.docx_numbering import Numbering, setting

_P, _TABLE, _ROW, _CELL, _RUN, _BOX = (
    qn(f"w:{name}") for name in ("p", "tbl", "tr", "tc", "r", "txbxContent")
)
_MATH_RUN = qn("m:r")
_TEXT = {qn("w:t"), qn("m:t")}
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): LINE, qn("w:cr"): LINE, qn("w:noBreakHyphen"): "-"}
_NOTE_KINDS = {qn(f"w:{kind}Reference"): kind for kind in ("footnote", "endnote")}
# A fallback repeats a drawing's text for older versions of Word.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNSEEN = {qn("w:del"), qn("w:moveFrom"), _FALLBACK}
_BODY_TEXT_LEVEL = 10


def read(path: Path, doc_id: str) -> Document:
    check_archive(path)
    package = docx.Document(str(path))
    body = _Body(package)
    body.add_blocks(package.element.body)
    return body.builder.build(doc_id, package.core_properties.title, body.title)


class _Body:
    def __init__(self, package: Any) -> None:
        self.builder = DocumentBuilder()
        self.title = ""
        self._styles = {style.get(qn("w:styleId")): style for style in package.styles.element}
        self._numbering = Numbering(_part(package, "numbering"))
        self._notes = {
            (reference, note.get(qn("w:id"))): note
            for reference, kind in _NOTE_KINDS.items()
            for note in _part(package, f"{kind}s")
        }
        self._in_list = False

    def add_blocks(self, parent: Any) -> None:
        for block in _outermost(parent, _P, _TABLE):
            if block.tag == _P:
                self._add_paragraph(block)
                for box in _outermost(block, _BOX):
                    self.add_blocks(box)
            else:
                self._add_table(block)
            # A note goes after the text that cites it, where a chunk can keep them together.
            for reference in _outermost(block, *_NOTE_KINDS):
                note = self._notes.pop((reference.tag, reference.get(qn("w:id"))), None)
                if note is not None:
                    self.builder.add(self._flat_text(note))

    def _add_paragraph(self, paragraph: Any) -> None:
        sources = self._with_styles(paragraph)
        style = (setting(sources[1], "name") or "").lower() if len(sources) > 1 else ""
        label, text = self._label(sources), _text(paragraph)
        if not text or re.fullmatch(r"toc (\d|heading)", style):
            return
        text = f"{label} {text}".strip()
        level = _heading_level(style, sources)
        if style == "title":
            self.title = self.title or text
        if level < _BODY_TEXT_LEVEL:
            self.builder.add_heading(text, level)
        else:
            self.builder.add(text, after=LINE if label and self._in_list else PARAGRAPH)
        self._in_list = bool(label) and level >= _BODY_TEXT_LEVEL

    def _add_table(self, table: Any) -> None:
        rows = _outermost(table, _ROW)
        self.builder.add_table(map(self._flat_text, _outermost(row, _CELL)) for row in rows)
        self._in_list = False

    def _flat_text(self, parent: Any) -> str:
        pieces = []
        for paragraph in _outermost(parent, _P):
            pieces += [self._label(self._with_styles(paragraph)), _text(paragraph)]
            pieces += map(self._flat_text, _outermost(paragraph, _BOX))
        return " ".join(filter(None, pieces))

    def _label(self, sources: list[Any]) -> str:
        list_id = _inherited(sources, "numPr", "numId")
        depth = int(_inherited(sources, "numPr", "ilvl") or 0)
        return self._numbering.next_label(list_id, depth) if list_id else ""

    def _with_styles(self, paragraph: Any) -> list[Any]:
        """The paragraph, its style, and the styles that one is based on."""
        sources = [paragraph]
        name = setting(paragraph, "pPr", "pStyle")
        while name and name in self._styles and self._styles[name] not in sources:
            sources.append(self._styles[name])
            name = setting(sources[-1], "basedOn")
        return sources


def _heading_level(style: str, sources: list[Any]) -> int:
    if style == "title":
        return 0
    if built_in := re.fullmatch(r"heading (\d)", style):
        return int(built_in[1])
    outline_level = _inherited(sources, "outlineLvl")
    return int(outline_level) + 1 if outline_level else _BODY_TEXT_LEVEL


def _inherited(sources: list[Any], *path: str) -> str | None:
    return next(filter(None, (setting(source, "pPr", *path) for source in sources)), None)


def _text(paragraph: Any) -> str:
    return "".join(
        (piece.text or "") if piece.tag in _TEXT else _CHARACTERS.get(piece.tag, "")
        for run in _outermost(paragraph, _RUN, _MATH_RUN)
        if setting(run, "rPr", "vanish") in (None, "0", "false")
        for piece in run
    ).strip()


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """Visible elements with one of these tags, whatever wraps them."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)


def _part(package: Any, name: str) -> Any:
    """The XML of a part that a file may lack, in which case it is empty."""
    for link in package.part.rels.values():
        if link.reltype.endswith(f"/{name}") and not link.is_external:
            return parse_xml(link.target_part.blob)
    return OxmlElement(f"w:{name}")
