"""Web pages: all that a visitor can see or reveal, without the site's navigation."""

import re
from itertools import accumulate
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.decoding import decode
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.html.blocks import Renderer
from latechunk_assets.documents.formats.html.content import keep_content
from latechunk_assets.documents.formats.html.inline import mark_scripts
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.limits import MAX_NESTING, enforce
from latechunk_assets.documents.properties import properties

_CHARSET = re.compile(rb"""(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)
_CONTAINER_TAG = re.compile(r"<(/?)(?:div|section|blockquote|ul|ol|table)\b", re.IGNORECASE)
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][\w:-]*)(\s[^<>]*)?/>")


def read(path: Path, doc_id: str) -> Document:
    builder, tree = DocumentBuilder(), _parse(path.read_bytes())
    metadata = _properties(tree)
    return builder.build(doc_id, _add_tree(builder, tree, ""), metadata=metadata)


def add_page(builder: DocumentBuilder, page: bytes | str, stylesheet: str = "") -> str:
    """Add a page's content, and return its title."""
    return _add_tree(builder, _parse(page), stylesheet)


def _parse(page: bytes | str) -> LexborHTMLParser:
    if isinstance(page, bytes):
        page = decode(page, [label.decode() for label in _CHARSET.findall(page[:2048])])
    # To an HTML parser, XHTML's <title/> or <script/> would swallow the rest of the page.
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", refuse_binary(page))
    # The parser's time grows with the square of the depth, so the worst is refused beforehand.
    depths = accumulate(-1 if closing else 1 for closing in _CONTAINER_TAG.findall(markup))
    enforce(max(depths, default=0), MAX_NESTING, "levels of nesting")
    return LexborHTMLParser(markup)


def _add_tree(builder: DocumentBuilder, tree: LexborHTMLParser, stylesheet: str) -> str:
    title = tree.css_first("head > title")
    if body := tree.body:
        mark_scripts(body, stylesheet + "".join(style.text() for style in tree.css("style")))
        keep_content(body, scripts=" ".join(script.text() for script in tree.css("script")))
        Renderer(builder).render(body)
    return title.text() if title else ""


def _properties(tree: LexborHTMLParser) -> dict[str, Any]:
    tags = (tag.attributes for tag in tree.css("meta[content]"))
    said = {(it.get("name") or it.get("property") or "").lower(): it["content"] for it in tags}

    def first(*names: str) -> str | None:
        return next(filter(None, map(said.get, names)), None)

    return properties(
        author=first("author", "dc.creator"),
        subject=first("subject", "dc.subject"),
        keywords=first("keywords"),
        created=first("article:published_time", "dcterms.created", "dc.date", "created", "date"),
        description=first("description", "og:description"),
        language=tree.root.attributes.get("lang") if tree.root else None,
    )
