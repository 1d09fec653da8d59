"""The running headers and footers of a word processor's pages."""

import re
from collections.abc import Iterable
from dataclasses import replace

from latechunk_assets.documents.builder import LINE, DocumentBuilder, one_line
from latechunk_assets.documents.document import Document

_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|seite|p[aá]gina|p)\W*)?\d*(?:\W*(?:of|von|de|di|sur|/)\W*\d*)?\W*", re.I
)


def with_margins(document: Document, headers: Iterable[str], footers: Iterable[str]) -> Document:
    """What only they say, such as a firm's name, is kept once: before the text, or after it."""
    above = _news(headers, document.text)
    below = _news(footers, above + document.text)
    if not above and not below:
        return document
    builder = DocumentBuilder()
    builder.add(above)
    builder.add_document(document)
    builder.close_headings()
    builder.add(below)
    return replace(builder.build(document.doc_id), title=document.title, metadata=document.metadata)


def _news(lines: Iterable[str], known: str) -> str:
    return LINE.join(
        line
        for line in dict.fromkeys(map(one_line, lines))
        if line not in known and not _PAGE_NUMBER.fullmatch(line[:100])
    )
