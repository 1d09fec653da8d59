"""Web pages: the content that a browser shows, without the site around it."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from chardet.registry import lookup_encoding
from selectolax.lexbor import LexborHTMLParser, LexborNode

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder, one_line
from latechunk_assets.documents.decoding import ENCODINGS, decode
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.limits import MAX_NESTING, enforce

_NOT_CONTENT = """
    script, style, noscript, template, svg, canvas, iframe, audio, video, annotation, rt, rp,
    nav, select, textarea, dialog, button:not(h1 *, h2 *, h3 *, h4 *, h5 *, h6 *),
    [hidden]:not([hidden=until-found]), [style*="display:none"], [style*="display: none"],
    [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=menu],
    footer:not(article *, section *, blockquote *, main *),
    header:not(article *, section *, main *, :has(h1, h2)),
    .navbar, .navbox, .breadcrumb, .breadcrumbs, .skip-link, .headerlink, .noprint,
    .mw-editsection, .mw-jump-link, .mw-cite-backlink, .mw-portlet, .catlinks, .printfooter
"""
_HEADINGS = {"h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_LINES = {"li", "dt", "dd", "tr", "td", "th"}
_PARAGRAPHS = {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "hgroup", "hr"),
    *("blockquote", "address", "center", "figure", "figcaption", "details", "summary", "pre"),
    *("ul", "ol", "dl", "table", "caption", "form", "fieldset", "legend", *_HEADINGS),
}
_BREAKS = {"br", *_LINES, *_PARAGRAPHS}
_CHARSET = re.compile(rb"""(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)
_CONTAINER_TAG = re.compile(r"<(/?)(?:div|section|blockquote|ul|ol|table)\b", re.IGNORECASE)
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][\w:-]*)(\s[^<>]*)?/>")


def read(path: Path, doc_id: str) -> Document:
    builder = DocumentBuilder()
    title = add_page(builder, path.read_bytes())
    return builder.build(doc_id, title)


def add_page(builder: DocumentBuilder, data: bytes) -> str:
    """Add a page's content, and return its title."""
    markup = refuse_binary(decode(data, (*ENCODINGS, *_declared_encodings(data))))
    # To an HTML parser, XHTML's <title/> or <script/> would swallow the rest of the page.
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup).replace("\xad", "")
    # The parser's time grows with the square of the depth, so the worst is refused beforehand.
    depths = accumulate(-1 if closing else 1 for closing in _CONTAINER_TAG.findall(markup))
    enforce(max(depths, default=0), MAX_NESTING, "levels of nesting")
    tree = LexborHTMLParser(markup)
    title = tree.css_first("head > title")
    mains = tree.css("main:not([hidden]), [role=main]")
    content = mains[0] if len(mains) == 1 else tree.body
    if content:
        # Inner elements go first, while their parents still exist.
        for node in reversed(content.css(_NOT_CONTENT)):
            if node.mem_id != content.mem_id:
                node.decompose(recursive=False)
        _Renderer(builder).render(content)
    return title.text() if title else ""


def _declared_encodings(data: bytes) -> list[str]:
    """One more to choose from, not the answer: an editor may have saved the page in another."""
    names = (lookup_encoding(label.decode()) for label in _CHARSET.findall(data[:2048]))
    # Pages that claim Latin-1 mean Windows-1252, as browsers know.
    return [name for name in names if name and name != "iso8859-1"]


class _Renderer:
    """Gathers running text until an element ends the line or the paragraph."""

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder = builder
        self._pieces: list[str] = []
        self._separator = PARAGRAPH
        self._bullet = ""

    def render(self, content: LexborNode) -> None:
        for node, entering in _walk(content, is_leaf=_is_rendered_whole):
            if node.is_text_node:
                self._pieces.append(node.text_content or "")
            elif node.tag in _BREAKS:
                self._break_at(node, entering)
                if entering and _is_rendered_whole(node):
                    self._render_whole(node)
        self._flush()

    def _break_at(self, node: LexborNode, entering: bool) -> None:
        if node.tag == "br" and not entering:
            return
        had_text = self._flush()
        if node.tag in _PARAGRAPHS or (node.tag == "br" and not had_text):
            self._separator = PARAGRAPH
        if node.tag == "li":
            self._bullet = "- " if entering else ""

    def _flush(self) -> bool:
        text = one_line("".join(self._pieces))
        self._pieces.clear()
        if text:
            self._builder.add(self._bullet + text, after=self._separator)
            self._separator, self._bullet = LINE, ""
        return bool(text)

    def _render_whole(self, node: LexborNode) -> None:
        if node.tag == "pre":
            self._builder.add(_text_of(node).strip("\n"))
        elif node.tag == "table":
            for caption in node.css("caption"):
                self._builder.add(one_line(_text_of(caption)))
            self._builder.add_table(map(_text_of, row.iter()) for row in node.css("tr"))
        elif node.tag in _HEADINGS:
            self._builder.add_heading(_text_of(node), _HEADINGS[node.tag])


def _is_rendered_whole(node: LexborNode) -> bool:
    if node.tag == "table":
        # One that holds headings or other tables lays out the page, and has no rows to keep.
        inside = node.css("table, h1, h2, h3, h4, pre")
        return all(found.mem_id == node.mem_id for found in inside)
    return node.tag == "pre" or node.tag in _HEADINGS


def _text_of(root: LexborNode) -> str:
    return "".join(
        "\n" if node.tag in _BREAKS else node.text_content or ""
        for node, entering in _walk(root, is_leaf=lambda _: False)
        if node.is_text_node or (node.tag in _BREAKS and (entering or node.tag != "br"))
    )


def _walk(
    root: LexborNode, is_leaf: Callable[[LexborNode], bool]
) -> Iterator[tuple[LexborNode, bool]]:
    """The nodes below `root`: each on entering it, and an element again on leaving it."""
    stack = [(root, root.iter(include_text=True))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            element, _ = stack.pop()
            if stack:
                yield element, False
        elif node.is_text_node:
            yield node, True
        elif node.is_element_node:
            yield node, True
            stack.append((node, iter(()) if is_leaf(node) else node.iter(include_text=True)))
            enforce(len(stack), MAX_NESTING, "levels of nesting")
