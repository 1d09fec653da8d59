"""Who "the Supplier" is: the names that a document ties to a term, wherever it does so."""

import re
from collections import Counter

_WORD = r"(?:[A-ZÀ-Þ][\w'’-]{0,30}+|&)"
_LEGAL_FORM = (
    r"(?:Inc|INC|LLC|Ltd|LTD|Limited|LIMITED|L\.?P|LLP|plc|PLC|Corp|Corporation|CORPORATION|Co"
    r"|GmbH|AG|AB|Oy|S\.A|SA|SAS|S\.p\.A|B\.V|BV|N\.V|NV)\b"
)
# A name counts if it ends in a legal form, or if a defined term follows it at once.
_NAME = re.compile(
    rf"\b{_WORD}(?:[ \n](?:(?:of|and) )?{_WORD}){{0,5}}?"
    rf"(?:(?:,? {_LEGAL_FORM})+|(?=\** \((?:hereinafter,? )?(?:the )?[\"“‘]))"
)
_TERM = re.compile(r"(?:\b[Tt]he |[\"“‘*])([A-Z][A-Za-z]{2,20})\b|\b([A-Z][A-Za-z]{2,20}):")
_CAPITALIZED = re.compile(r"\b[A-Z][A-Za-z]+")
# How far from a name, in characters, its term may stand. An address often lies between them.
TERM_BEFORE, TERM_AFTER = 60, 250
NAMES_FOR_A_TERM = 2


class Parties:
    def __init__(self, text: str) -> None:
        self._names_by_term: dict[str, list[str]] = {}
        for match in _NAME.finditer(text):
            name = " ".join(match.group().split())
            before = text[max(0, match.start() - TERM_BEFORE) : match.start()]
            after = text[match.end() : match.end() + TERM_AFTER]
            nearby = before.rpartition("\n\n")[2] + " " + after.partition("\n\n")[0]
            for term in _TERM.finditer(nearby):
                # The first names win: a document introduces its parties before others appear.
                names = self._names_by_term.setdefault((term[1] or term[2]).lower(), [])
                if len(names) < NAMES_FOR_A_TERM and name not in names:
                    names.append(name)

    def meant_in(self, passage: str) -> list[str]:
        """The names behind the terms that a passage uses, the most used first."""
        if not self._names_by_term:
            return []
        uses = Counter(word.lower() for word in _CAPITALIZED.findall(passage))
        names = (
            name for term, _ in uses.most_common() for name in self._names_by_term.get(term, ())
        )
        return list(dict.fromkeys(names))
