"""Who "the Supplier" is: the parties that a document names once, then refers to by a term."""

import re
from collections import Counter

import numpy as np

from latechunk_assets.arrays import Floats, unit_length

_WORD = r"(?:(?!The\b)[A-ZÀ-Þ][\w'’-]{0,30}+|&)"
_MORE = rf"(?:[ \n](?:(?:of|and) )?{_WORD})"
_LEGAL_FORM = (
    r"(?:Inc|INC|LLC|Ltd|LTD|Limited|LIMITED|L\.?P|LLP|plc|PLC|Corp|Corporation|CORPORATION|Co"
    r"|GmbH|AG|AB|Oy|S\.A|SA|SAS|S\.p\.A|B\.V|BV|N\.V|NV)\b"
)
_PLAIN_NAME = r"[A-Z][a-z]{2,30}+(?: [A-Z][a-z]{2,30}+){1,4}+"
# The ways to know a name, surest first: by its legal form, or by a definition beside it.
_NAMES = (
    re.compile(rf"\b({_WORD}{_MORE}{{0,5}}?(?:,? {_LEGAL_FORM})+)"),
    re.compile(
        rf"\b({_WORD}(?<=[a-z]){_MORE}{{0,5}}+)"
        rf"(?=\** \((?:hereinafter,? )?(?:the [A-Z\"“‘]|[\"“‘]))"
    ),
    re.compile(rf"(?:\b[Tt]he |[\"“])[A-Z][a-z]{{2,20}}[\"”]? (?:is|means) ({_PLAIN_NAME})"),
    re.compile(rf"^\**[A-Z][a-z]{{2,20}}:\** ({_PLAIN_NAME})\.?$", re.MULTILINE),
)
_TERM = re.compile(r"(?:\b[Tt]he |[\"“‘*])([A-Z][A-Za-z]{2,20})\b|\b([A-Z][A-Za-z]{2,20}):")
_USE = re.compile(r"\b[Tt]he ([A-Z][A-Za-z]+)|\b([A-Z][a-z]+) (?:shall|will|may|must|agrees)\b")
# How far from a name, in characters, its term may stand. An address often lies between them.
TERM_BEFORE, TERM_AFTER = 60, 250
# A party's term runs through the document. A name beside any other word is only a mention.
CHARACTERS_BETWEEN_USES, FEWEST_USES = 4_000, 3
MOST_PARTIES = 2
NUDGE = 0.1


def find_parties(text: str) -> list[str]:
    """The first names that stand beside one of the document's recurring terms."""
    uses = Counter((use[1] or use[2]).lower() for use in _USE.finditer(text))
    enough = max(FEWEST_USES, len(text) / CHARACTERS_BETWEEN_USES)
    recurring = {term for term, count in uses.items() if count >= enough}
    for pattern in _NAMES if recurring else ():
        names = (it[1] for it in pattern.finditer(text) if recurring & _terms_beside(it))
        if parties := list(dict.fromkeys(" ".join(name.split()) for name in names)):
            return parties[:MOST_PARTIES]
    return []


def _terms_beside(name: re.Match[str]) -> set[str]:
    start, end = name.span(1)
    before = name.string[max(0, start - TERM_BEFORE) : start].rpartition("\n\n")[2]
    after = name.string[end : end + TERM_AFTER].partition("\n\n")[0]
    return {(term[1] or term[2]).lower() for term in _TERM.finditer(f"{before} {after}")}


def share_parties(vectors: Floats, parties: Floats) -> Floats:
    """Make every chunk of a document equally about its parties, whose names have this vector.

    Otherwise the one chunk that spells a name out wins every question that has the name in it.
    Afterwards the name picks the document, and the rest of the question picks the chunk.
    """
    topic = unit_length(vectors.mean(axis=0))
    direction = parties - (parties @ topic) * topic
    if (length := np.linalg.norm(direction)) < 1e-3:  # The document says nothing but the names.
        return vectors
    direction /= length
    shares = vectors @ direction
    return unit_length(vectors + np.outer(np.median(shares) + NUDGE - shares, direction))
