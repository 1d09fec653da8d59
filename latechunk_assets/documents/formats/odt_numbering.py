"""The numbers before an OpenDocument text's list items and headings."""

from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.numerals import STYLE_OF_SAMPLE, numeral
from latechunk_assets.documents.formats.xml_tree import whole_number

_STYLES = STYLE_OF_SAMPLE | {"": "none", "01, 02, 03, ...": "decimalZero"}


class ListCounter:
    """Counts the items of one list, at all its depths."""

    def __init__(self, style: Element | None) -> None:
        levels = () if style is None else style
        self._levels = {whole_number(level.get("level")): level for level in levels}
        self._counts: dict[int, int] = {}

    def next_label(self, depth: int, restart_at: str | None = None) -> str:
        level = self._levels.get(depth)
        if level is None or level.tag.endswith(("bullet", "image")):
            return "-"
        following = self._count(depth) + (depth in self._counts)
        self._counts = {above: self._count(above) for above in self._levels if above < depth}
        self._counts[depth] = whole_number(restart_at, following)
        first_shown = depth - whole_number(level.get("display-levels"), 1) + 1
        as_digits = level.get("is-legal") == "true"
        numerals = (
            numeral(self._count(at), _style(self._levels[at], as_digits=as_digits and at < depth))
            for at in sorted(self._levels)
            if first_shown <= at <= depth
        )
        number = ".".join(filter(None, numerals))
        return number and level.get("num-prefix", "") + number + level.get("num-suffix", "")

    def _count(self, depth: int) -> int:
        return self._counts.get(depth, whole_number(self._levels[depth].get("start-value"), 1))


def _style(level: Element, *, as_digits: bool) -> str:
    return "decimal" if as_digits else _STYLES.get(level.get("num-format", ""), "decimal")
