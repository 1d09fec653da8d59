"""A page's running text, with its raised text, formulas, symbols and filled-in fields."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborNode, SelectolaxError

from latechunk_assets.documents.formats.formulas import mathml
from latechunk_assets.documents.formats.symbol_fonts import as_drawn, is_symbol_font
from latechunk_assets.documents.limits import MAX_NESTING, enforce
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

HEADINGS = {"h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
PARAGRAPHS = {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "hgroup", "hr"),
    *("blockquote", "address", "center", "figure", "figcaption", "details", "summary", "pre"),
    *("ul", "ol", "dl", "table", "caption", "form", "fieldset", "legend", "dialog", *HEADINGS),
}
BREAKS = {"br", "li", "dt", "dd", "tr", "td", "th", "text", *PARAGRAPHS}

_SCRIPT = "data-latechunk-script"
_SHIFTED = re.compile(
    r"vertical-align\s*:\s*(?:(?P<SUB>sub)|super)|position\s*:\s*relative\s*;\s*top\s*:\s*-", re.I
)
_CSS_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_NOTE_MARKS = r"""
    [role=doc-noteref], [epub\:type~=noteref], .footnote-reference, .footnote-ref,
    sup:has(> a[href*="#"]), a[href*="#"]:has(> sup:only-child)
"""
_FONT = re.compile(r"""font-family\s*:\s*["']?([\w ]+)""", re.IGNORECASE)
# Longer text in such an element comes of a tag that was never closed.
_LONGEST_SCRIPT = 40
_MOST_OPTIONS = 20
_UNSHOWN_INPUTS = ("hidden", "password", "file", "image", "submit", "reset", "search")


def mark_scripts(body: LexborNode, stylesheet: str) -> None:
    """Note on each raised or lowered element that it is, whether by tag, style or class."""
    found = [(body.css("sup"), Script.SUPER), (body.css("sub"), Script.SUB)]
    for selector, rule in _CSS_RULE.findall(
        re.sub(r"/\*.*?(?:\*/|\Z)", "", stylesheet, flags=re.S)
    ):
        if script := _script_in(rule):
            with suppress(SelectolaxError):
                found.append((body.css(selector.rpartition(";")[2]), script))
    for node in body.css('[style*="vertical-align" i], [style*="relative" i]'):
        if script := _script_in(node.attributes["style"] or ""):
            found.append(([node], script))
    for nodes, script in [*found, (body.css(_NOTE_MARKS), Script.NOTE)]:
        for node in nodes:
            # A link may hold a whole word beside its raised mark.
            is_link_with_text = node.tag == "a" and node.child != node.last_child
            if node.tag not in BREAKS and not (is_link_with_text and node.css_first("sup")):
                node.attrs[_SCRIPT] = script.name


def piece_for(node: LexborNode) -> Piece | None:
    """What an element shows, if that is more than the text inside it."""
    tag, attributes = node.tag or "", node.attributes
    if tag == "math" or tag.endswith(":math"):
        return mathml(_as_xml(node)), Script.FORMULA
    if tag in ("input", "select", "textarea"):
        return f" {_field_value(node)} ", Script.PLAIN
    if tag in BREAKS or not attributes:
        return None
    family = _FONT.search(attributes.get("style") or "")
    font = family[1].strip() if family else attributes.get("face") or ""
    script = Script[attributes.get(_SCRIPT) or "PLAIN"]
    if (script is Script.PLAIN and not is_symbol_font(font)) or len(node.text()) > _LONGEST_SCRIPT:
        return None
    return as_drawn(node.text() if script is Script.NOTE else text_of(node), font), script


def text_of(root: LexborNode) -> str:
    pieces = (
        ("\n", Script.PLAIN) if isinstance(it, LexborNode) else it
        for it, entering in walk(root, is_leaf=lambda _: False)
        if not isinstance(it, LexborNode) or (it.tag in BREAKS and (entering or it.tag != "br"))
    )
    return join_scripts(pieces)


def walk(
    root: LexborNode, is_leaf: Callable[[LexborNode], bool]
) -> Iterator[tuple[LexborNode | Piece, bool]]:
    """The pieces of text below `root`, and each element on entering it and on leaving it."""
    stack = [(root, root.iter(include_text=True))]
    while stack:
        node = next(stack[-1][1], None)
        if node is None:
            element, _ = stack.pop()
            if stack:
                yield element, False
        elif node.is_text_node:
            yield ((node.text_content or "").replace("\xad", ""), Script.PLAIN), True
        elif node.is_element_node and (piece := piece_for(node)):
            yield piece, True
        elif node.is_element_node:
            yield node, True
            stack.append((node, iter(()) if is_leaf(node) else node.iter(include_text=True)))
            enforce(len(stack), MAX_NESTING, "levels of nesting")


def _script_in(style: str) -> Script | None:
    shifted = _SHIFTED.search(style)
    return shifted and (Script.SUB if shifted["SUB"] else Script.SUPER)


def _field_value(field: LexborNode) -> str:
    if field.tag == "textarea":
        return field.text()
    if field.tag == "select":
        options = field.css("option[selected]") or field.css("option")
        return ", ".join(it.text() for it in options) if len(options) <= _MOST_OPTIONS else ""
    kind = (field.attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in field.attributes else "☐"
    return "" if kind in _UNSHOWN_INPUTS else field.attributes.get("value") or ""


def _as_xml(node: LexborNode) -> Element:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    element = Element((node.tag or "").rpartition(":")[2], attributes)
    element.text = node.text(deep=False)
    element.extend(_as_xml(child) for child in node.iter() if child.is_element_node)
    return element
