"""Writes a page's headings, paragraphs, lists and tables in order."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder, one_line
from latechunk_assets.documents.formats.html.inline import (
    BREAKS,
    HEADINGS,
    PARAGRAPHS,
    text_of,
    walk,
)
from latechunk_assets.documents.formats.html.tables import add_table, holds_rows
from latechunk_assets.documents.formats.numerals import STYLE_OF_SAMPLE, numeral
from latechunk_assets.documents.formats.xml_tree import whole_number
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

_MAIN = "main:not([hidden]), [role=main]"
_SITE_FRAME = """
    [role=banner], [role=contentinfo], footer:not(article *, section *, blockquote *, main *),
    header:not(article *, section *, main *, :has(h1, h2))
"""
_SIDE_MATTER = "aside, dialog, [role=complementary], [role=dialog]"
_LIST_STYLE = re.compile(r"list-style[\w-]*\s*:\s*(lower|upper)-(alpha|latin|roman)")
_LINK = 'a:not([href^="tel:"], [href^="mailto:"], [aria-expanded], [aria-controls])'
_FRAME_LABELS = {"close", "home", "imprint", "log in", "menu", "search", "share", "sign in"}


class Renderer:
    """Gathers running text until an element ends the line or the paragraph.

    The site's frame is what stands outside the main element, and the page's header and footer.
    """

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder = builder
        self._pieces: list[Piece] = []
        self._separator = PARAGRAPH
        self._bullet = ""
        self._bullets: dict[int, str] = {}
        self._has_more_than_links = False
        self._whole: set[int] = set()
        self._depth = {"main": 0, "frame": 0, "side": 0, "link": 0}
        self._regions: dict[int, str] = {}
        self._has_main = False

    def render(self, body: LexborNode) -> None:
        selectors = {"link": _LINK, "side": _SIDE_MATTER, "frame": _SITE_FRAME, "main": _MAIN}
        self._regions = {it.mem_id: name for name, css in selectors.items() for it in body.css(css)}
        self._has_main = any(it.text().strip() for it in body.css(_MAIN) if it.tag != "body")
        for found, entering in walk(body, is_leaf=lambda node: node.mem_id in self._whole):
            if isinstance(found, LexborNode):
                self._pass(found, entering)
            else:
                self._pieces.append(found)
                self._has_more_than_links |= not self._depth["link"] and _has_letters(found[0])
        self._flush()

    @property
    def _in_frame(self) -> bool:
        return not self._depth["main"] and (self._has_main or self._depth["frame"] > 0)

    def _pass(self, node: LexborNode, entering: bool) -> None:
        if node.tag in BREAKS:
            self._break_at(node, entering)
        elif node.tag == "button":
            self._pieces.append((" ", Script.PLAIN))
        if region := self._regions.get(node.mem_id):
            self._depth[region] += 1 if entering else -1
            if not self._depth["main"] and region == ("frame" if entering else "main"):
                self._builder.close_headings()
        if entering and node.tag in BREAKS and self._render_whole(node):
            self._whole.add(node.mem_id)

    def _break_at(self, node: LexborNode, entering: bool) -> None:
        if node.tag == "br" and not entering:
            return
        had_text = self._flush()
        if node.tag in PARAGRAPHS or (node.tag == "br" and not had_text):
            self._separator = PARAGRAPH
        if node.tag == "ol" and entering:
            self._bullets.update(_item_numbers(node))
        if node.tag == "li":
            self._bullet = self._bullets.get(node.mem_id, "- ") if entering else ""

    def _flush(self) -> bool:
        text = one_line(join_scripts(self._pieces))
        if self._in_frame and (text.lower() in _FRAME_LABELS or not self._has_more_than_links):
            text = ""
        self._pieces.clear()
        self._has_more_than_links = False
        if text:
            self._builder.add(self._bullet + text, after=self._separator)
            self._separator, self._bullet = LINE, ""
        return bool(text)

    def _render_whole(self, node: LexborNode) -> bool:
        if node.tag == "pre":
            self._builder.add(text_of(node).strip("\n"))
        elif holds_rows(node):
            add_table(self._builder, node)
        elif level := self._heading_level(node):
            self._builder.add_heading(text_of(node), level)
        else:
            return False
        return True

    def _heading_level(self, node: LexborNode) -> int | None:
        """A heading beside the content, or in the site's frame, does not head what follows."""
        if self._depth["side"] or self._depth["frame"] or (self._in_frame and node.tag != "h1"):
            return None
        if node.attributes.get("role") == "heading":
            return whole_number(node.attributes.get("aria-level"), 2)
        return HEADINGS.get(node.tag or "")


def _has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def _item_numbers(ordered_list: LexborNode) -> Iterator[tuple[int, str]]:
    attributes = ordered_list.attributes
    items = [child for child in ordered_list.iter() if child.tag == "li"]
    step, first = (-1, len(items)) if "reversed" in attributes else (1, 1)
    style = STYLE_OF_SAMPLE.get(attributes.get("type") or "", "decimal")
    if declared := _LIST_STYLE.search(attributes.get("style") or ""):
        style = declared[1] + ("Roman" if declared[2] == "roman" else "Letter")
    number = whole_number(attributes.get("start"), first)
    for item in items:
        number = whole_number(item.attributes.get("value"), number)
        yield item.mem_id, f"{numeral(number, style)}. "
        number += step
