"""E-books: the chapters in reading order."""

import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag
from xml.etree import ElementTree
from zipfile import ZipFile

from latechunk_assets.documents.builder import DocumentBuilder, one_line
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import check_archive, note_pictures_only
from latechunk_assets.documents.formats.html import add_page
from latechunk_assets.documents.limits import MAX_PAGES, UnreadableFile, enforce
from latechunk_assets.documents.properties import properties

_ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path, doc_id: str) -> Document:
    check_archive(path)
    builder = DocumentBuilder()
    with ZipFile(path) as book:
        rootfile = _xml(book, "META-INF/container.xml").findall(".//{*}rootfile")[0]
        package_name = rootfile.attrib["full-path"]
        package = _xml(book, package_name)
        chapters = _chapters(package, package_name)
        enforce(len(chapters), MAX_PAGES, "chapters")
        if _encrypted(book).intersection(chapters):
            raise UnreadableFile("locked with DRM; use a copy without it")
        labels = _contents(book, package, package_name)
        styles = (name for name in book.namelist() if name.endswith(".css"))
        stylesheet = "".join(book.read(name).decode(errors="replace") for name in styles)
        members = set(book.namelist())
        for chapter in chapters:
            if chapter not in members:
                builder.omissions.append(f"the chapter {chapter} is missing from the file")
                continue
            start, headings_before = builder.length, len(builder.headings)
            add_page(builder, book.read(chapter), stylesheet)
            # Many books style a paragraph as the chapter's title; the contents still name it.
            if len(builder.headings) == headings_before and labels.get(chapter):
                builder.name_from(start, labels[chapter], level=1)
        note_pictures_only(builder, book)
    title = package.findtext("{*}metadata//{*}title")
    return builder.build(doc_id, title, metadata=_properties(package))


def _properties(package: ElementTree.Element) -> dict[str, Any]:
    def values(name: str) -> list[str]:
        return [it.text for it in package.iterfind(f"{{*}}metadata//{{*}}{name}") if it.text]

    return properties(
        author=", ".join(values("creator")),
        keywords=";".join(values("subject")),
        created=next(iter(values("date")), None),
        **{name: ", ".join(values(name)) for name in ("description", "language", "publisher")},
    )


def _chapters(package: ElementTree.Element, package_name: str) -> list[str]:
    pages = {
        item.get("id"): _member(package_name, item.attrib["href"])
        for item in package.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "") and not _is_navigation(item)
    }
    order = (entry.get("idref") for entry in package.iterfind("{*}spine/{*}itemref"))
    return list(dict.fromkeys(pages[item_id] for item_id in order if item_id in pages))


def _contents(book: ZipFile, package: ElementTree.Element, package_name: str) -> dict[str, str]:
    """Each chapter's first label in the table of contents, of either EPUB 2 or EPUB 3."""
    labels: dict[str, str] = {}
    for item in package.iterfind("{*}manifest/{*}item"):
        if not (_is_navigation(item) or "dtbncx" in item.get("media-type", "")):
            continue
        name = _member(package_name, item.attrib["href"])
        try:
            contents = _xml(book, name)
        except (KeyError, ElementTree.ParseError):
            continue  # The book can be read without it.
        for point in contents.iterfind(".//{*}navPoint"):
            for target in point.iterfind("{*}content"):
                label = point.findtext("{*}navLabel/{*}text", "")
                labels.setdefault(_member(name, target.get("src", "")), one_line(label))
        for link in contents.iterfind(".//{*}nav[1]//{*}a"):
            label = "".join(link.itertext())
            labels.setdefault(_member(name, link.get("href", "")), one_line(label))
    return labels


def _encrypted(book: ZipFile) -> set[str]:
    if _ENCRYPTION not in book.namelist():
        return set()
    references = _xml(book, _ENCRYPTION).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _is_navigation(item: ElementTree.Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _member(referrer: str, link: str) -> str:
    target = unquote(urldefrag(link).url)
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), target))


def _xml(book: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(book.read(name))
