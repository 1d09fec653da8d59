"""The numbers that Word shows before clauses and list items, but does not store in their text."""

import re
from typing import Any

from docx.oxml.ns import qn

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def setting(element: Any, *path: str) -> str | None:
    """The value of a WordprocessingML property below `element`."""
    found = element.find("/".join(qn(f"w:{name}") for name in path))
    return None if found is None else str(found.get(qn("w:val"), ""))


class Numbering:
    """Counts list items. Ask for their labels in document order."""

    def __init__(self, definitions: Any) -> None:
        self._levels = {
            (scheme.get(qn("w:abstractNumId")), int(level.get(qn("w:ilvl")))): level
            for scheme in definitions.iterfind(qn("w:abstractNum"))
            for level in scheme.iterfind(qn("w:lvl"))
        }
        self._schemes: dict[str, str | None] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        for numbered_list in definitions.iterfind(qn("w:num")):
            list_id = numbered_list.get(qn("w:numId"))
            self._schemes[list_id] = setting(numbered_list, "abstractNumId")
            for override in numbered_list.iterfind(qn("w:lvlOverride")):
                if start := setting(override, "startOverride"):
                    self._restarts[list_id, int(override.get(qn("w:ilvl")))] = int(start)
        # Lists that share a scheme count on from one another, unless one restarts.
        self._counts: dict[tuple[str | None, int], int] = {}

    def next_label(self, list_id: str, depth: int) -> str:
        scheme = self._schemes.get(list_id)
        level = self._levels.get((scheme, depth))
        if level is None:
            return ""
        if setting(level, "numFmt") == "bullet":
            return "-"
        following = self._count(scheme, depth) + ((scheme, depth) in self._counts)
        self._counts[scheme, depth] = self._restarts.pop((list_id, depth), following)
        for deeper in range(depth + 1, 9):
            self._counts.pop((scheme, deeper), None)
        pattern = setting(level, "lvlText") or ""
        return re.sub(r"%(\d)", lambda slot: self._numeral(scheme, int(slot[1]) - 1), pattern)

    def _count(self, scheme: str | None, depth: int) -> int:
        first = int(setting(self._levels[scheme, depth], "start") or 1)
        return self._counts.get((scheme, depth), first)

    def _numeral(self, scheme: str | None, depth: int) -> str:
        if (scheme, depth) not in self._levels:
            return ""
        count = self._count(scheme, depth)
        style = setting(self._levels[scheme, depth], "numFmt") or ""
        if style.endswith("Letter"):
            repeats, letter = divmod(count - 1, 26)
            numeral = chr(ord("a") + letter) * (repeats + 1)
        elif style.endswith("Roman"):
            numeral = _roman(count)
        else:
            numeral = "" if style == "none" else str(count)
        return numeral.upper() if style.startswith("upper") else numeral


def _roman(number: int) -> str:
    numeral = ""
    for value, letters in _ROMAN:
        repeats, number = divmod(number, value)
        numeral += letters * repeats
    return numeral
