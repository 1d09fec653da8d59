"""Find a quote in a document, however it was retyped or pasted."""

import re
import unicodedata
from array import array
from functools import cache

# Letters and digits carry a quote. The only punctuation that counts is what tells 1.5 from 15.
SIGNIFICANT = re.compile(r"[^\W_]|(?<=\d)[.,](?=\d)")


class QuoteFinder:
    """Searches one text, ignoring white space, punctuation, letter case and accents."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded, self._offsets = _fold(text)

    def find(self, quote: str) -> list[tuple[int, int]]:
        """The start and end of every match: only those of whole words, if there are any."""
        needle, _ = _fold(quote)
        if not needle:
            return []
        matches = []
        position = self._folded.find(needle)
        while position >= 0:
            matches.append((self._offsets[position], self._offsets[position + len(needle) - 1] + 1))
            position = self._folded.find(needle, position + len(needle))
        return [match for match in matches if self._is_whole(*match)] or matches

    def _is_whole(self, start: int, end: int) -> bool:
        return not (self._text[start - 1 : start].isalnum() or self._text[end : end + 1].isalnum())


def _fold(text: str) -> tuple[str, "array[int]"]:
    """The significant characters of `text`, and the offset that each came from."""
    pieces, offsets = [], array("L")
    for match in SIGNIFICANT.finditer(text):
        piece = _fold_character(match[0])
        pieces.append(piece)
        offsets.extend([match.start()] * len(piece))
    return "".join(pieces), offsets


@cache
def _fold_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(filter(str.isalnum, parts)) or character
