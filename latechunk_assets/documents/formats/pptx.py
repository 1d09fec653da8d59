"""PowerPoint. A slide is a page and a section, and its speaker notes follow its text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape
from pptx.slide import Slide

from latechunk_assets.documents.builder import LINE, DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import check_archive
from latechunk_assets.documents.limits import MAX_PAGES, enforce

_FURNITURE = {PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER}
_SMART_ART = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
_SMART_ART_DATA = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_SAME_ROW = 228_600  # A quarter of an inch.


def read(path: Path, doc_id: str) -> Document:
    check_archive(path)
    deck = Presentation(str(path))
    slides = list(deck.slides)
    enforce(len(slides), MAX_PAGES, "slides")
    builder = DocumentBuilder()
    for number, slide in enumerate(slides, 1):
        _add_slide(builder, slide, number)
    opening = _title(slides[0]) if slides else ""
    return builder.build(doc_id, deck.core_properties.title, opening)


def _add_slide(builder: DocumentBuilder, slide: Slide, number: int) -> None:
    start, title, title_shape = builder.length, _title(slide), slide.shapes.title
    builder.turn_to_page(number)
    builder.add_heading(title, level=1)
    _add_shapes(builder, (shape for shape in slide.shapes if shape != title_shape))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
        builder.add(_lines(notes.text))
    if not title:
        builder.name_from(start, f"Slide {number}", level=1)


def _title(slide: Slide) -> str:
    shape = slide.shapes.title
    return shape.text.strip() if shape is not None and shape.has_text_frame else ""


def _add_shapes(builder: DocumentBuilder, shapes: Iterable[Any]) -> None:
    for shape in sorted(shapes, key=_reading_order):
        if shape.is_placeholder and shape.placeholder_format.type in _FURNITURE:
            continue
        if isinstance(shape, GroupShape):
            _add_shapes(builder, shape.shapes)
        elif shape.has_text_frame:
            builder.add(_lines(shape.text_frame.text))
        elif getattr(shape, "has_table", False):
            builder.add_table((cell.text for cell in row.cells) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            builder.add(_drawn_text(shape.chart.element))
        else:
            for diagram in shape.element.iter(_SMART_ART):
                data = shape.part.related_part(diagram.get(_SMART_ART_DATA))
                builder.add(_drawn_text(parse_xml(data.blob)))


def _reading_order(shape: Any) -> tuple[int, ...]:
    """A layout's placeholders come in a designed order. Free shapes are read by position."""
    if shape.is_placeholder:
        return (0,)
    return (1, round((shape.top or 0) / _SAME_ROW), shape.left or 0)


def _drawn_text(element: Any) -> str:
    paragraphs = element.iter(qn("a:p"))
    return _lines(LINE.join("".join(t.text or "" for t in p.iter(qn("a:t"))) for p in paragraphs))


def _lines(text: str) -> str:
    return LINE.join(filter(None, map(str.strip, text.splitlines())))
