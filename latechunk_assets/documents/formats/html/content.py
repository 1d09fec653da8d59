"""Takes out of a page what no visitor ever reads, and what only leads to other pages."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

_NOT_CONTENT = """
    script:not([type^="math/"]), style, noscript, template, title, desc, defs, canvas, iframe,
    audio, video, rt, rp, datalist, .katex-html, .MathJax_Preview, [role=doc-pagebreak],
    nav, [role=navigation], [role=search], [role=menu],
    .navbar, .navbox, .breadcrumb, .breadcrumbs, .skip-link, .headerlink, sup.noprint,
    .mw-editsection, .mw-jump-link, .mw-cite-backlink, .mw-portlet, .catlinks, .printfooter,
    #cookie-banner, .cookie-banner, #cookie-consent, .cookie-consent, #onetrust-consent-sdk
"""
_MAY_BE_HIDDEN = '[hidden], [style*="none" i], [style*="hidden" i]'
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_POINTERS = ("aria-controls", "aria-describedby", "data-target", "data-bs-target", "data-tab")
_POINTERS_AND_HANDLERS = (*_POINTERS, "popovertarget", "onclick", "onchange", "for")
_FOLDING = re.compile(
    r"accordion|answer|carousel|collaps|dialog|expand|faq|modal|more|panel|region|slide|spoiler"
    r"|toggle|tooltip|until-found|(?<![a-z])tabs?(?![a-z])|tabcontent",
    re.IGNORECASE,
)
_CONTROL = "button, summary, [role=button], [aria-expanded], [onclick]"
_WORD = re.compile(r"[\w-]+")


def keep_content(body: LexborNode, scripts: str) -> None:
    named = _names_in_use(body, scripts)
    _remove(_name_tab_panels(body))
    _remove(node for node in body.css(_NOT_CONTENT) if node.mem_id != body.mem_id)
    hidden = (node for node in body.css(_MAY_BE_HIDDEN) if _is_hidden(node) and node.tag != "body")
    _remove(node for node in hidden if not _can_be_revealed(node, named))


def _remove(nodes: Iterable[LexborNode]) -> None:
    # Inner elements go first, while their parents still exist.
    for node in reversed({node.mem_id: node for node in nodes}.values()):
        node.decompose(recursive=False)


def _name_tab_panels(body: LexborNode) -> list[LexborNode]:
    """Put each tab's name before its panel, and return the tabs that are thus said."""
    tabs, panels = body.css("[role=tab]"), body.css("[role=tabpanel]")
    by_id = {panel.id: panel for panel in panels if panel.id}
    in_order = dict(enumerate(panels)) if len(tabs) == len(panels) else {}
    said = []
    for at, tab in enumerate(tabs):
        panel = by_id.get(tab.attributes.get("aria-controls") or "", in_order.get(at))
        if panel and not tab.css_first("[role=tabpanel], h1, h2, h3, h4, h5, h6"):
            panel.insert_before(f" {tab.text()} ")
            said.append(tab)
    return said


def _names_in_use(body: LexborNode, scripts: str) -> set[str]:
    """The ids and classes that a control or a script may act on."""
    controls = body.css(", ".join(f"[{name}]" for name in _POINTERS_AND_HANDLERS))
    values = [it.attributes.get(name) or "" for it in controls for name in _POINTERS_AND_HANDLERS]
    values += (link.attributes["href"] or "" for link in body.css('[href^="#"]'))
    return set(_WORD.findall(" ".join([scripts, *values])))


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def _can_be_revealed(node: LexborNode, named: set[str]) -> bool:
    attributes = node.attributes
    names = " ".join(attributes.get(it) or "" for it in ("id", "class", "role", "hidden"))
    if named.intersection(names.split()) or _FOLDING.search(names) or node.css_first("math"):
        return True
    if "aria-labelledby" in attributes:
        return True
    if node.parent and _FOLDING.search(node.parent.attributes.get("class") or ""):
        return True
    before = node.prev
    while before and not before.is_element_node:
        before = before.prev
    return bool(before and before.css_first(_CONTROL))
