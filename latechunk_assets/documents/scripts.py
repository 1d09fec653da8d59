"""Writes raised and lowered text on one line, so that 10⁶ never reads as 106."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby

_MAX_SCRIPT_LENGTH = 40
_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|[ºª°®™©]|TM|SM")
_MARK = re.compile(r"[*†‡§¶]+|[\[(]\w{1,3}[\])](?:,? ?[\[(]\w{1,3}[\])])*|\[.*\]")
_BUILT_FRACTION = re.compile(r"(\w?)\^(\d+)[/⁄]_(\d+)")
_SIMPLE = re.compile(r"[-−+]?\w+(?:[.,]\d+)*|\d*[-−+]")


class Script(Enum):
    PLAIN = auto()
    SUPER = auto()
    SUB = auto()
    NOTE = auto()
    """Known to be the mark of a footnote. Raised text that only may be one is `SUPER`."""
    FORMULA = auto()


Piece = tuple[str, Script]
_BETWEEN = {Script.NOTE: ",", Script.FORMULA: " "}


def join_scripts(pieces: Iterable[Piece]) -> str:
    """A line's pieces as one text: `10^6 litres`, `CO2`, `x_i`, `21st`, `Brunel [2]`."""
    parts: list[str] = []
    must_part = False
    for script, group in groupby((piece for piece in pieces if piece[0]), key=lambda p: p[1]):
        text = _BETWEEN.get(script, "").join(text for text, _ in group)
        if script is Script.PLAIN or not text.strip():
            parts.append(" " + text if must_part and text[0].isalnum() else text)
            must_part = False
            continue
        core = text.strip()
        before = " " if text[0].isspace() or not parts else parts[-1][-1]
        written = _written(core, script, before)
        parts.append(text.replace(core, written))
        must_part = written != core or script is not Script.SUB
        must_part &= not text[-1].isspace()
    return _BUILT_FRACTION.sub(_as_fraction, "".join(parts))


def _as_fraction(parts: re.Match[str]) -> str:
    return f"{parts[1]} {parts[2]}/{parts[3]}".lstrip()


def _written(text: str, script: Script, before: str) -> str:
    gap = "" if before.isspace() else " "
    if script is Script.FORMULA:
        return gap + text if before.isalnum() else text
    if len(text) > _MAX_SCRIPT_LENGTH:
        return gap + text  # Small print, not a script.
    if script is Script.SUB:
        # People search for a formula as CO2.
        if text.isdecimal() and (before.isalpha() or before == ")"):
            return text
        return "_" + _grouped(text)
    if script is Script.NOTE or _MARK.fullmatch(text) or before in '.,;:!?"”’%':
        return f"{gap}[{','.join(re.findall(r'[^][(),]+', text))}]"
    if _ENDING.fullmatch(text) and (before.isdecimal() or not text.islower()):
        return gap + text if text.isupper() else text
    return "^" + _grouped(text)


def _grouped(text: str) -> str:
    return text if _SIMPLE.fullmatch(text) else f"({text})"
