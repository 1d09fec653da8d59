"""What OpenDocument's texts and sheets share: the package, its properties, and running text."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from latechunk_assets.documents.formats.archive import check_archive
from latechunk_assets.documents.formats.formulas import mathml
from latechunk_assets.documents.formats.symbol_fonts import as_drawn, private_as_drawn
from latechunk_assets.documents.formats.xml_tree import parse_xml, setting
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.properties import plain_values, properties
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
# Comments, and what belongs to a picture or stands in a box of its own.
_NOT_RUNNING_TEXT = {
    "annotation",
    "ruby-text",
    "number",
    "image",
    "title",
    "desc",
    "p",
    "h",
    "table",
}
_MANIFEST = "META-INF/manifest.xml"
_LONGEST_CHAIN = 32


@dataclass(frozen=True, slots=True)
class Package:
    archive: ZipFile

    def xml(self, name: str) -> Element:
        """A part that the file lacks is empty."""
        try:
            return parse_xml(self.archive.read(posixpath.normpath(name)))
        except KeyError:
            return Element("missing")

    def title_and_properties(self) -> tuple[str, dict[str, Any]]:
        meta = next(self.xml("meta.xml").iter("meta"), Element("meta"))
        own = {field.get("name", ""): field.text for field in meta.findall("user-defined")}
        own.pop("AppVersion", None)
        return meta.findtext("title", ""), plain_values(own) | properties(
            author=meta.findtext("initial-creator") or meta.findtext("creator"),
            subject=meta.findtext("subject"),
            keywords=";".join(keyword.text or "" for keyword in meta.findall("keyword")),
            created=meta.findtext("creation-date"),
            description=meta.findtext("description"),
        )


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    check_archive(path)
    with ZipFile(path) as archive:
        # Not parsed, since LibreOffice opens files whose manifest is not well formed.
        if _MANIFEST in archive.namelist() and b"encryption-data" in archive.read(_MANIFEST):
            raise UnreadableFile("needs a password; save a copy without one")
        if "content.xml" not in archive.namelist():
            raise UnreadableFile("damaged, or not an OpenDocument file")
        yield Package(archive)


class Inline:
    """Reads paragraphs. `roots` are the parts that define their styles."""

    def __init__(self, package: Package, *roots: Element) -> None:
        self.cited: list[tuple[str, Element]] = []
        """The notes that the text so far refers to, with their marks, for the caller to take."""
        self._package = package
        styles = (style for root in roots for style in root.iterfind("*/style"))
        self._styles = {(style.get("family"), style.get("name")): style for style in styles}
        controls = (it for root in roots for it in root.iterfind("body/*/forms//*[@id]"))
        self._controls = {control.get("id"): control for control in controls}

    def text(self, paragraph: Element) -> str:
        return join_scripts(self._pieces(paragraph, {})).strip()

    def styles_of(self, element: Element) -> list[Element]:
        """An element's style, and those that it is based on."""
        family = "paragraph" if element.tag in ("p", "h") else "text"
        chain: list[Element] = []
        name = element.get("style-name")
        while (family, name) in self._styles and len(chain) < _LONGEST_CHAIN:
            chain.append(self._styles[family, name])
            name = chain[-1].get("parent-style-name")
        return chain

    def _pieces(self, element: Element, outer_look: dict[str, str]) -> Iterator[Piece]:
        look = dict(outer_look)
        for style in reversed(self.styles_of(element)):
            for found in style.findall("text-properties"):
                look |= found.attrib
        if look.get("display") == "none" or element.get("is-hidden") == "true":
            return
        yield _piece(element.text, look)
        for child in element:
            if child.tag in _CHARACTERS:
                yield _CHARACTERS[child.tag], Script.PLAIN
            elif child.tag == "note":
                mark = child.findtext("note-citation", "")
                self.cited += ((mark, body) for body in child.findall("note-body"))
                yield mark, Script.NOTE
            elif child.tag == "object":
                linked = self._package.xml(f"{child.get('href')}/content.xml")
                formulas = (it for it in (linked, *child) if it.tag == "math")
                yield "".join(map(mathml, formulas)), Script.FORMULA
            elif child.tag == "control":
                yield _value(self._controls.get(child.get("control"))), Script.PLAIN
            elif child.tag not in _NOT_RUNNING_TEXT or (
                child.tag == "title" and element.tag != "frame"
            ):
                yield from self._pieces(child, look)
            yield _piece(child.tail, look)


def _piece(text: str | None, look: dict[str, str]) -> Piece:
    # The rise, such as "super", "-33%" or "0%", comes before the size.
    rise = look.get("text-position", "0").partition(" ")[0]
    script = Script.SUB if rise.startswith(("sub", "-")) else Script.SUPER
    drawn = as_drawn((text or "").replace("\n", " "), look.get("font-name", ""))
    return private_as_drawn(drawn, "Symbol"), script if rise.strip("0.%") else Script.PLAIN


def _value(control: Element | None) -> str:
    if control is None or control.tag == "password":
        return ""
    if control.tag in ("checkbox", "radio"):
        is_ticked = {control.get("current-state"), control.get("current-selected")} & {
            "checked",
            "true",
        }
        return f"{'☒' if is_ticked else '☐'} {control.get('label', '')}"
    chosen = control.find("option[@current-selected='true']")
    return f" {control.get('current-value') or setting(chosen, attribute='label') or ''} "
