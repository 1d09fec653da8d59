"""The numbers that Word shows before clauses and list items, but does not store in their text."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.docx.styles import Styles, inherited
from latechunk_assets.documents.formats.numerals import numeral
from latechunk_assets.documents.formats.xml_tree import is_on, setting, whole_number

_DEPTHS = range(9)


@dataclass(slots=True)
class _List:
    levels: dict[int, Element]
    counts: dict[int, int]
    """Lists that share a scheme share these, and so count on from one another."""
    restarts: dict[int, int]

    def count(self, depth: int) -> None:
        for above in range(depth):
            self.counts.setdefault(above, self._first(above))
        following = self.counts[depth] + 1 if depth in self.counts else self._first(depth)
        self.counts[depth] = self.restarts.pop(depth, following)
        for deeper in _DEPTHS[depth + 1 :]:
            if depth < whole_number(setting(self.levels.get(deeper), "lvlRestart"), deeper):
                self.counts.pop(deeper, None)

    def numeral(self, depth: int, *, as_digits: bool) -> str:
        level = self.levels.get(depth)
        number, style = self.counts.get(depth, self._first(depth)), setting(level, "numFmt") or ""
        if zeros := re.match("0+1", setting(level, "numFmt", attribute="format") or ""):
            return str(number).zfill(len(zeros[0]))
        return numeral(number, "decimal" if as_digits and style != "decimalZero" else style)

    def _first(self, depth: int) -> int:
        return whole_number(setting(self.levels.get(depth), "start"))


class Numbering:
    """Counts list items. Ask for their labels in document order."""

    def __init__(self, definitions: Element, styles: Styles) -> None:
        self._styles = styles
        schemes = {it.get("abstractNumId"): it for it in definitions.findall("abstractNum")}
        lists = {it.get("numId"): it for it in definitions.findall("num")}
        named = {setting(scheme, "styleLink"): scheme for scheme in schemes.values()}
        counts: dict[Element, dict[int, int]] = {}
        self._lists: dict[str | None, _List] = {}
        for list_id, definition in lists.items():
            scheme = schemes.get(setting(definition, "abstractNumId"))
            if link := setting(scheme, "numStyleLink"):
                of_style = lists.get(inherited(styles.chain(link), "pPr", "numPr", "numId"))
                scheme = named.get(link, schemes.get(setting(of_style, "abstractNumId")))
            if scheme is not None:
                levels = [*scheme.findall("lvl"), *definition.iterfind("lvlOverride/lvl")]
                restarts = {
                    _depth(override): whole_number(start)
                    for override in definition.findall("lvlOverride")
                    if (start := setting(override, "startOverride"))
                }
                self._lists[list_id] = _List(
                    {_depth(level): level for level in levels if _depth(level) in _DEPTHS},
                    counts.setdefault(scheme, {}),
                    restarts,
                )

    def next_label(self, paragraph: Element) -> str:
        sources = self._styles.sources(paragraph)
        its_list = self._lists.get(inherited(sources, "pPr", "numPr", "numId"))
        if its_list is None:
            return ""
        depth = _depth_in(its_list, sources)
        if (level := its_list.levels.get(depth)) is None:
            return ""
        its_list.count(depth)
        if setting(level, "numFmt") == "bullet":
            return "-"
        is_legal = is_on(setting(level, "isLgl"))
        return re.sub(
            r"%(\d)",
            lambda slot: its_list.numeral(int(slot[1]) - 1, as_digits=is_legal),
            setting(level, "lvlText") or "",
        )


def _depth(element: Element) -> int:
    return whole_number(element.get("ilvl"))


def _depth_in(its_list: _List, sources: list[Element]) -> int:
    """A style may leave its depth unsaid, since the list's level names the style."""
    by_style = {setting(level, "pStyle"): depth for depth, level in its_list.levels.items()}
    for source in sources:
        if given := setting(source, "pPr", "numPr", "ilvl"):
            return whole_number(given)
        if source.get("styleId", "") in by_style:
            return by_style[source.get("styleId")]
    return 0
