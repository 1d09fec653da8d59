"""Text as the keyword index is given it. Chunks and queries are prepared alike.

LanceDB finds the words, folds their case and accents, and stems them. That alone would turn `C++`
into `c`, `2.4.1` into three digits and `IT` into `it`, so each of those gets a term of its own too.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

# Soft hyphens, joiners and marks of direction, which stand inside words unseen.
_UNSEEN = "\u00ad\u200c-\u200f\u2060\ufeff"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese.
_INVISIBLE = re.compile(f"[{_UNSEEN}]")
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[\u0300-\u036f{_UNSEEN}])+")
_CODE = re.compile(r"(?<![^\W_])[^\W_]++(?:(?:[-‐./:@_]++[^\W_]++)+|\+\+|#)")
_ACRONYM = re.compile(r"\b[A-Z]{2,4}\b")
# As in FY2022 and ISO9001, which others write with a space.
_LETTERS_AND_NUMBER = re.compile(r"\b([^\W\d_]{2,})(\d{2,})\b")
_SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")


class Word(NamedTuple):
    start: int
    end: int
    term: str


class Terms(NamedTuple):
    """Of a chunk's keywords."""

    all: set[str]
    of_labels: frozenset[str]

    @classmethod
    def of(cls, keywords: str) -> "Terms":
        return cls(terms(keywords), frozenset(terms(keywords.partition("\n")[0])))


def searchable(text: str) -> str:
    text = _plain(text)
    return " ".join([text, *(word.term for word in _special_words(text))])


def chunk_keywords(labels: Iterable[str], text: str) -> str:
    """The first line holds what names a chunk from outside, such as its title and headings."""
    return searchable(" ".join(" ".join(labels).split())) + "\n" + searchable(text)


def name_words(path: str) -> str:
    """`Reports/AcmeCorp_FY2019.pdf` is also `Reports Acme Corp FY 2019`."""
    name = _plain(path.removesuffix(PurePosixPath(path).suffix))
    return " ".join(dict.fromkeys(_WORD.findall(f"{name} {_SEAM.sub(' ', name)}")))


def terms(keywords: str) -> set[str]:
    return set(_WORD.findall(keywords.casefold()))


def query_words(query: str) -> list[Word]:
    """A query's words in order, each as `terms` would give it for a chunk that has it."""
    words, taken = [], set[int]()
    ordinary = (Word(*it.span(), _plain(it[0])) for it in _WORD.finditer(query))
    for word in (*_special_words(query), *ordinary):
        if word.term and taken.isdisjoint(place := range(word.start, word.end)):
            words.append(word._replace(term=word.term.casefold()))
            taken.update(place)
    return sorted(words)


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def _special_words(text: str) -> list[Word]:
    # "Long-term" is two words, which another text may write without the hyphen.
    spelled = [(it, it[0].replace("‐", "-").casefold()) for it in _CODE.finditer(text)]
    codes = [(it, code) for it, code in spelled if not code.replace("-", "").isalpha()]
    codes += [(it, it[0]) for it in _ACRONYM.finditer(text)]
    halves = [(it, half) for it in _LETTERS_AND_NUMBER.finditer(text) for half in (1, 2)]
    return [Word(*it.span(), _as_term(code)) for it, code in codes] + [
        Word(*it.span(half), it[half]) for it, half in halves
    ]


def _as_term(code: str) -> str:
    """Digits, which no stemmer alters, after zeros that no ordinary number begins with."""
    return f"000{zlib.crc32(code.encode()):010}"
