"""PowerPoint. A slide is a page and a section, and its speaker notes follow its text."""

from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path
from xml.etree.ElementTree import Element

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import note_pictures_only
from latechunk_assets.documents.formats.formulas import OLD_FORMULA
from latechunk_assets.documents.formats.ooxml import (
    Part,
    main_part,
    open_package,
    title_and_properties,
)
from latechunk_assets.documents.formats.ooxml_drawings import add_graphic, drawn_text
from latechunk_assets.documents.formats.xml_tree import below, whole_number
from latechunk_assets.documents.limits import MAX_PAGES, enforce

_SAME_ROW = 228_600  # A quarter of an inch.


def read(path: Path, doc_id: str) -> Document:
    with open_package(path) as package:
        main, root = main_part(package, "presentation", "PowerPoint")
        links = [slide.get("r:id") for slide in root.iterfind("sldIdLst/sldId")]
        enforce(len(links), MAX_PAGES, "slides")
        deck = _Deck()
        titles = [deck.add_slide(main.linked(link), n) for n, link in enumerate(links, 1)]
        note_pictures_only(deck.builder, package.archive)
        declared, metadata = title_and_properties(package)
    return deck.builder.build(doc_id, declared, *titles[:1], metadata=metadata)


class _Deck:
    def __init__(self) -> None:
        self.builder = DocumentBuilder()
        self._footers: set[str] = set()
        self._list_styles: dict[str, dict[str | None, Element | None]] = {}

    def add_slide(self, part: Part | None, number: int) -> str:
        """Returns the slide's title."""
        builder, start = self.builder, self.builder.length
        builder.turn_to_page(number)
        if part is None:
            builder.omissions.append(f"slide {number} is missing from the file")
            return ""
        slide = part.xml()
        shapes = list(_in_reading_order(slide.iterfind("cSld/spTree/*")))
        heading = next((it for it in shapes if _role(it) in ("title", "ctrTitle")), None)
        title = drawn_text(heading)
        builder.add_heading(title, level=1)
        for shape in shapes:
            if shape is not heading:
                self._add_shape(shape, part)
        for shape in part.related_xml("notesSlide").iter("sp"):
            if _role(shape) == "body":
                builder.add(drawn_text(shape))
        if not title:
            builder.name_from(start, f"Slide {number}", level=1)
        if any(it.get("progId", "").startswith("Equation") for it in slide.iter("oleObj")):
            builder.omissions.append(f"slide {number} has {OLD_FORMULA}")
        return title

    def _add_shape(self, shape: Element, part: Part) -> None:
        role = _role(shape)
        if shape.tag == "graphicFrame":
            add_graphic(self.builder, shape, part)
        elif role == "ftr":
            if (footer := drawn_text(shape)) not in self._footers:
                self._footers.add(footer)
                self.builder.add(footer)
        elif role not in ("dt", "sldNum"):
            self.builder.add(drawn_text(shape.find("txBody"), self._inherited(shape, part)))

    def _inherited(self, shape: Element, slide: Part) -> list[Element | None]:
        """The list style that a placeholder has in the slide's layout."""
        layouts = slide.related("slideLayout")
        if not layouts or _slot(shape) is None:
            return []
        if (name := layouts[0].name) not in self._list_styles:
            shapes = layouts[0].xml().iter("sp")
            self._list_styles[name] = {_slot(it): below(it, "txBody", "lstStyle") for it in shapes}
        return [self._list_styles[name].get(_slot(shape))]


def _in_reading_order(shapes: Iterable[Element]) -> Iterator[Element]:
    """By position, except that a layout's placeholders keep their designed order."""
    places: dict[Element, tuple[float, int]] = {}
    lowest_placeholder = 0
    for shape in shapes:
        corner = next(shape.iter("off"), Element("off"))
        row = round(whole_number(corner.get("y")) / _SAME_ROW)
        if _role(shape) in (None, "title", "ctrTitle", "dt", "sldNum"):
            places[shape] = row, whole_number(corner.get("x"))
        elif _role(shape) == "ftr":
            places[shape] = inf, 0
        else:
            lowest_placeholder = max(lowest_placeholder, row)
            places[shape] = lowest_placeholder, -1
    for shape in sorted(places, key=places.__getitem__):
        if shape.tag == "grpSp":
            yield from _in_reading_order(shape)
        else:
            yield shape


def _role(shape: Element) -> str | None:
    placeholder = shape.find("*/nvPr/ph")
    return None if placeholder is None else placeholder.get("type", "body")


def _slot(shape: Element) -> str | None:
    placeholder = shape.find("*/nvPr/ph")
    return None if placeholder is None else placeholder.get("idx", "0")
