"""What a paragraph or a run inherits from its styles."""

import re
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.xml_tree import setting, whole_number

_BODY_TEXT = 9
_LONGEST_CHAIN = 32


class Styles:
    def __init__(self, definitions: Element) -> None:
        self._styles = {style.get("styleId"): style for style in definitions.findall("style")}
        self._chains: dict[str | None, list[Element]] = {None: []}

    def chain(self, style_id: str | None) -> list[Element]:
        """A style, and those that it is based on."""
        if style_id not in self._chains:
            chain: list[Element] = []
            following = style_id
            while following and following in self._styles and len(chain) < _LONGEST_CHAIN:
                chain.append(self._styles[following])
                following = setting(chain[-1], "basedOn")
            self._chains[style_id] = chain
        return self._chains[style_id]

    def sources(self, paragraph: Element) -> list[Element]:
        """Where a paragraph's properties come from, nearest first."""
        return [paragraph, *self.chain(setting(paragraph, "pPr", "pStyle"))]

    def name(self, paragraph: Element) -> str:
        """Word knows its built-in styles by their id, even if the file does not define them."""
        style_id = setting(paragraph, "pPr", "pStyle")
        chain = self.chain(style_id)
        return ((setting(chain[0], "name") if chain else style_id) or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        name = self.name(paragraph)
        if name == "title":
            return 0
        if built_in := re.fullmatch(r"heading ?(\d)", name):
            return int(built_in[1])
        level = whole_number(inherited(self.sources(paragraph), "pPr", "outlineLvl"), _BODY_TEXT)
        return level + 1 if level < _BODY_TEXT else None


def inherited(sources: list[Element], *path: str, attribute: str = "val") -> str | None:
    for source in sources:
        if (value := setting(source, *path, attribute=attribute)) is not None:
            return value
    return None
