"""The fields of Word and RTF that store no result, since their instruction says what to show."""

import re

from latechunk_assets.documents.formats.symbol_fonts import as_drawn
from latechunk_assets.documents.scripts import Piece, Script

_FRACTION = re.compile(r"\s*EQ\s+\\f\s*\(([^,;()]*)[,;]([^()]*)\)", re.IGNORECASE)
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,5})\b(?:.*\\f\s*"([^"]*)")?', re.IGNORECASE)


def shown_by(instruction: str) -> Piece:
    if fraction := _FRACTION.match(instruction):
        return f"{fraction[1].strip()}/{fraction[2].strip()}", Script.FORMULA
    if symbol := _SYMBOL.match(instruction):
        return as_drawn(chr(int(symbol[1])), symbol[2] or ""), Script.PLAIN
    return "", Script.PLAIN
