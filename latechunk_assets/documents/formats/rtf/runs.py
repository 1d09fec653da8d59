"""Turns RTF's groups into pieces of text, between the control words that give it structure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.formulas import office_math
from latechunk_assets.documents.formats.rtf.syntax import Group, Word
from latechunk_assets.documents.formats.symbol_fonts import (
    as_drawn,
    is_symbol_font,
    private_as_drawn,
)
from latechunk_assets.documents.formats.word_fields import shown_by
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

_CODE_PAGES = {
    77: "mac-roman",
    128: "cp932",
    129: "cp949",
    134: "gbk",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
}
_CHARACTERS = {
    "tab": " ",
    "line": "\n",
    "~": " ",
    "_": "-",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
    "nestcell": ", ",
}
_SCRIPTS = {"super": Script.SUPER, "up": Script.SUPER, "sub": Script.SUB, "dn": Script.SUB}
# In half points. Less than this only evens out a line.
_LEAST_RISE = 6
_CHECK_BOX, _UNANSWERED = 1, 25
_NOT_TEXT = {
    *("fonttbl", "colortbl", "stylesheet", "info", "pict", "nonesttables", "shprslt", "sp"),
    *("xe", "tc", "listtable", "listoverridetable", "NeXTGraphic", "ftnsep", "ftnsepc"),
}
_SIDE_TEXT = re.compile("(?:header|footer)[lrf]?|footnote|listtext|pntext|shptxt|objclass")


@dataclass(frozen=True, slots=True)
class _Look:
    font: int = 0
    script: Script = Script.PLAIN
    hidden: bool = False
    deleted: bool = False
    stand_ins: int = 1
    """How many bytes follow a Unicode character, for readers that do not know it."""


class Runs:
    def __init__(self, root: Group) -> None:
        settings = root.words()
        default = f"cp{settings.get('ansicpg') or 1252}"
        self._encoding = "mac-roman" if "mac" in settings or default == "cp10000" else default
        self._default_font = settings.get("deff", 0)
        self._fonts = {
            font.words().get("f"): (font.label(), font.words().get("fcharset", 0))
            for table in root.groups()
            if table.name == "fonttbl"
            for font in _font_entries(table)
        }

    def text(self, group: Group) -> str:
        pieces = (
            (" " if item.name in ("par", "cell") else "", Script.PLAIN)
            if isinstance(item, Word)
            else item
            for item in self.walk(group)
            if not isinstance(item, Group)
        )
        return joined(pieces)

    def walk(self, group: Group, outer: _Look | None = None) -> Iterator[Piece | Word | Group]:
        """The groups that it yields are side texts, such as a footnote."""
        look, to_skip = outer or _Look(self._default_font), 0
        for item in group.items:
            if isinstance(item, Group):
                if not (look.hidden or look.deleted):
                    yield from self._inner(item, look)
            elif isinstance(item, bytes):
                yield self._piece(self._decoded(item[to_skip:], look), look)
            elif item.name == "u":
                yield self._piece(chr(item.value % 0x10000), look)
            elif item.name in _CHARACTERS:
                yield self._piece(_CHARACTERS[item.name], look)
            else:
                look = self._changed(look, item)
                yield item
            to_skip = look.stand_ins if isinstance(item, Word) and item.name == "u" else 0

    def _inner(self, group: Group, look: _Look) -> Iterator[Piece | Word | Group]:
        if _SIDE_TEXT.fullmatch(group.name):
            yield group
        elif group.name == "fldinst":
            yield shown_by(self.text(group))
            yield from ((self._choice(it), Script.PLAIN) for it in group.find("formfield"))
        elif group.name == "mmath":
            yield office_math(self._as_xml(group)), Script.FORMULA
        elif group.name == "upr":  # The same text twice, the second time in Unicode.
            for version in list(group.groups())[-1:]:
                yield from self.walk(version, look)
        elif group.name == "shpinst" or not (group.is_optional or group.name in _NOT_TEXT):
            yield from self.walk(group, look)

    def _choice(self, field: Group) -> str:
        """What is ticked or picked in a form."""
        said = next(field.groups(), field).words() | field.words()
        result = said.get("ffres", _UNANSWERED)
        choice = said.get("ffdefres", 0) if result == _UNANSWERED else result
        if said.get("fftype") == _CHECK_BOX:
            return "☒" if choice else "☐"
        return dict(enumerate(map(self.text, field.find("ffl")))).get(choice, "")

    def _changed(self, look: _Look, word: Word) -> _Look:
        match word:
            case ("plain", _):
                return _Look(self._default_font, stand_ins=look.stand_ins)
            case ("f", number):
                return replace(look, font=number)
            case ("uc", count):
                return replace(look, stand_ins=max(count, 0))
            case ("v", on):
                return replace(look, hidden=bool(on))
            case ("deleted", on):
                return replace(look, deleted=bool(on))
            case ("up" | "dn", rise) if rise != 1 and rise < _LEAST_RISE:
                return replace(look, script=Script.PLAIN)
            case ("super" | "sub" | "up" | "dn" | "nosupersub" as name, on):
                return replace(look, script=_SCRIPTS.get(name if on else "", Script.PLAIN))
        return look

    def _decoded(self, data: bytes, look: _Look) -> str:
        font, charset = self._fonts.get(look.font, ("", 0))
        if is_symbol_font(font):
            return data.decode("latin-1")
        return data.decode(_CODE_PAGES.get(charset, self._encoding), "replace")

    def _piece(self, text: str, look: _Look) -> Piece:
        if look.hidden or look.deleted:
            return "", Script.PLAIN
        font, _ = self._fonts.get(look.font, ("", 0))
        return private_as_drawn(as_drawn(text, font), "Symbol"), look.script

    def _as_xml(self, group: Group) -> Element:
        """A formula's groups are Word's elements, with an `m` before each name."""
        element = Element(group.name[1:] if group.name.startswith("m") else "group")
        if any(
            isinstance(item, bytes) or item[:1] == ("u",)
            for item in group.items
            if not isinstance(item, Group)
        ):
            text = self.text(group)
            element.set("val", text)
            if element.tag in ("r", "group"):
                element.tag, element.text = "t", text
        else:
            element.extend(self._as_xml(it) for it in group.groups() if it.name != "mmathPict")
        return element


def joined(pieces: Iterable[Piece]) -> str:
    """A character beyond the first 65,536 comes in two halves."""
    halves = join_scripts(pieces).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace").strip()


def _font_entries(table: Group) -> list[Group]:
    """Some programs give each font a group, and some list them all in one."""
    if "f" not in table.words():
        return list(table.groups())
    entries = [Group()]
    for item in table.items:
        if isinstance(item, Word) and item.name == "f":
            entries.append(Group())
        if not isinstance(item, Group):
            entries[-1].items.append(item)
    return entries
