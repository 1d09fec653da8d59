"""The package of a Word or PowerPoint file: its parts, and the links between them.

python-docx and python-pptx refuse files that Office opens: the Strict variant, a template under
another name, a link to a missing picture. Here only the parts that hold text are ever opened.
"""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from latechunk_assets.documents.formats.archive import check_archive
from latechunk_assets.documents.formats.xml_tree import parse_xml
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.properties import plain_values, properties

_BOOKKEEPING = ("_", "MSIP_", "ContentTypeId", "MediaService", "KSO", "ICV", "ZOTERO", "Mendeley")


@dataclass(frozen=True)
class Part:
    """The part without a name is the package itself."""

    archive: ZipFile
    members: dict[str, str]
    name: str = ""

    def data(self) -> bytes:
        return self.archive.read(self.members[self.name])

    def xml(self) -> Element:
        root = parse_xml(self.data())
        _drop_fallbacks(root)
        return root

    def linked(self, link_id: str | None) -> "Part | None":
        return self._links[link_id][1] if link_id in self._links else None

    def related(self, kind: str) -> list["Part"]:
        return [part for its_kind, part in self._links.values() if its_kind == kind]

    def related_xml(self, kind: str) -> Element:
        """A part that a file may lack is then empty."""
        return next((part.xml() for part in self.related(kind)), Element(kind))

    @cached_property
    def _links(self) -> dict[str, tuple[str, "Part"]]:
        folder, file = posixpath.split(self.name)
        listing = self.members.get(posixpath.join(folder, "_rels", f"{file}.rels"))
        links = {}
        for link in parse_xml(self.archive.read(listing)) if listing else ():
            target = posixpath.join("/", folder, _plain_name(link.get("Target", "")))
            name = posixpath.normpath(target).lstrip("/")
            if name in self.members and link.get("TargetMode") != "External":
                kind = link.get("Type", "").rpartition("/")[2]
                links[link.get("Id", "")] = kind, Part(self.archive, self.members, name)
        return links


@contextmanager
def open_package(path: Path) -> Iterator[Part]:
    check_archive(path)
    with ZipFile(path) as archive:
        yield Part(archive, {_plain_name(name).lstrip("/"): name for name in archive.namelist()})


def main_part(package: Part, root_tag: str, program: str) -> tuple[Part, Element]:
    for part in package.related("officeDocument"):
        if (root := part.xml()).tag == root_tag:
            return part, root
    raise UnreadableFile(f"damaged, or not a {program} file")


def title_and_properties(package: Part) -> tuple[str, dict[str, Any]]:
    try:
        core, custom = map(package.related_xml, ("core-properties", "custom-properties"))
    except SyntaxError:
        return "", {}  # Office opens the file all the same.
    own = {field.get("name", ""): "".join(field.itertext()) for field in custom}
    # Add-ins and servers keep their books here too.
    own = {name: value for name, value in own.items() if not name.startswith(_BOOKKEEPING)}
    return core.findtext("title", ""), plain_values(own) | properties(
        author=core.findtext("creator"),
        subject=core.findtext("subject"),
        keywords=core.findtext("keywords"),
        created=core.findtext("created"),
        description=core.findtext("description"),
        category=core.findtext("category"),
    )


def _plain_name(name: str) -> str:
    return unquote(name).replace("\\", "/").lower()


def _drop_fallbacks(root: Element) -> None:
    """Newer content, such as a box with a formula, is stored beside a copy for old programs."""
    for parent in root.iter():
        while parent.find("AlternateContent") is not None:
            parent[:] = [kept for child in parent for kept in _first_choice(child)]


def _first_choice(element: Element) -> list[Element]:
    if element.tag != "AlternateContent":
        return [element]
    return next((list(choice) for choice in element if len(choice)), [])
