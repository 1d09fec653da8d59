"""Whole files that a program put inside a Word file, and that Word shows in their place."""

import email
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.ooxml import Part

_READERS = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".mht", ".mhtml"), "html"),
    ".rtf": "rtf",
    ".txt": "text",
    ".docx": "docx",
}


def read_insert(part: Part) -> Document | None:
    """None for a type that is not read."""
    suffix, data = Path(part.name).suffix, part.data()
    if suffix not in _READERS:
        return None
    if suffix.startswith(".mht"):
        pages = email.message_from_bytes(data).walk()
        page = next((it for it in pages if it.get_content_type() == "text/html"), None)
        data = (
            payload
            if page and isinstance(payload := page.get_payload(decode=True), bytes)
            else data
        )
    with TemporaryDirectory() as folder:
        path = Path(folder, f"insert{suffix}")
        path.write_bytes(data)
        read = resolve_name(f"latechunk_assets.documents.formats.{_READERS[suffix]}:read")
        document: Document = read(path, part.name)
        return document
