"""Joins lines into paragraphs, across columns and pages, and mends the words that they break."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import quantiles

from latechunk_assets.documents.builder import LINE, PARAGRAPH
from latechunk_assets.documents.formats.pdf.page import Span

_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*\s*$")
LIST_ITEM = re.compile(r"[•◦▪■●‣*–-] |[(\[]?(\d{1,2}|[a-z])[.)\]] ")
_BROKEN_WORD = re.compile(r"\b(\w+)[-‐\xad]\s*$")
_COMPOUND = re.compile(r"\b(\w+)[-‐](?=(\w+))")
_HYPHENATED_PREFIXES = {"self", "well", "half", "cross", "third", "quasi"}
_LEADER = re.compile(r" ?(?:\. ?){5,}")
_FIRST_WORD = re.compile(r"\w*")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]{2}")


@dataclass(frozen=True, slots=True)
class Line:
    page: int
    span: Span
    text: str
    separator: str
    """What parts it from the line before."""
    aside: bool = False


Placed = tuple[int, Line]
"""A line, and its offset in the document's text."""


def join_lines(pages: list[list[Span]]) -> list[Line]:
    placed = [(number, span) for number, spans in enumerate(pages) for span in spans]
    spans = [span for _, span in placed]
    leading = _usual_leading(spans)
    compounds = {pair for span in spans for pair in _COMPOUND.findall(span.text.lower())}
    lines = []
    separator = PARAGRAPH
    for index, (page, span) in enumerate(placed):
        text, following = span.text.strip(), PARAGRAPH
        if index + 1 < len(spans):
            after = spans[index + 1]
            margin = max(near.right for near in _neighbours(spans, index))
            following = _separator(span, after, leading, margin)
            if following != PARAGRAPH and (broken := _BROKEN_WORD.search(text)):
                text, following = _mended(text, broken[1], after.text, compounds)
        lines.append(Line(page, span, _LEADER.sub(" … ", text).replace("\xad", ""), separator))
        separator = following
    return lines


def unwrapped(lines: list[str]) -> str:
    """The text of a table's cell, from its lines."""
    text = ""
    for line in lines:
        gap = " " * bool(text and not _UNSPACED_SCRIPT.match(text[-1] + line[0]))
        if broken := _BROKEN_WORD.search(text[-40:]):
            # Narrow cells wrap at a compound's own hyphen far more often than they break a word.
            text, gap = _mended(text, broken[1], line, {(broken[1].lower(), _first(line).lower())})
        text += gap + line
    return text.replace("\xad", "")


def _first(text: str) -> str:
    return str(_FIRST_WORD.findall(text)[0])


def _usual_leading(spans: list[Span]) -> float:
    """The distance between the lines of a paragraph, in ems."""
    steps = ((after.baseline - before.baseline) / before.size for before, after in pairwise(spans))
    plausible = [step for step in steps if 0.9 < step < 2.6]
    return quantiles(plausible, n=3)[0] if len(plausible) > 1 else 1.2


def _neighbours(spans: list[Span], index: int) -> list[Span]:
    """The lines around this one in its column, itself included."""
    span = spans[index]
    around = spans[max(index - 3, 0) : index + 4]
    return [
        near
        for near in around
        if near.size == span.size
        and abs(near.left - span.left) < 4 * span.size
        and abs(near.baseline - span.baseline) < 4 * span.size
    ]


def _separator(before: Span, after: Span, leading: float, margin: float) -> str:
    size = before.size
    if abs(after.size - size) > 0.08 * size or before.is_table or after.is_table:
        return PARAGRAPH
    finished = bool(_SENTENCE_END.search(before.text))
    runs_on = not finished and after.text[0].islower() and not LIST_ITEM.match(after.text)
    step = (after.baseline - before.baseline) / size
    if step < 0.5:  # A new column or page.
        return " " if runs_on else PARAGRAPH
    if max(before.cells, after.cells) > 1 and step < 2.6 and before.cells == after.cells:
        return LINE
    if step > 1.25 * leading or (before.bold != after.bold and not runs_on):
        return " " if runs_on and step < 2.6 and before.right > margin - size else PARAGRAPH
    if max(before.cells, after.cells) > 2 or LIST_ITEM.match(after.text):
        return LINE
    if _LEADER.search(before.text):
        return LINE
    if finished and after.left - before.left > 0.7 * size and not LIST_ITEM.match(before.text):
        return PARAGRAPH  # An indented first line.
    if not runs_on and margin - before.right > _first_word_width(after) + size:
        return LINE  # The next word would have fitted, so the author broke the line.
    return "" if _UNSPACED_SCRIPT.match(before.text[-1] + after.text[0]) else " "


def _first_word_width(span: Span) -> float:
    if _UNSPACED_SCRIPT.match(span.text):
        return 2 * span.size
    return (span.right - span.left) * len(span.text.split()[0]) / len(span.text)


def _mended(text: str, head: str, rest: str, compounds: set[tuple[str, str]]) -> tuple[str, str]:
    """A line that ends in a hyphen, and what parts it from the next.

    The hyphen stays in "COVID-19" and "Anglo-Saxon", and where the document has the same compound
    in the middle of a line.
    """
    tail = _first(rest)
    if tail in ("and", "or", "und", "oder"):  # As in "pre- and post-war".
        return text, " "
    if head.lower() in _HYPHENATED_PREFIXES or (head.lower(), tail.lower()) in compounds:
        return text, ""
    same_case = tail[:1].islower() or (head.isupper() and tail.isupper() and len(head) > 1)
    return text[:-1] if same_case and head[-1].isalpha() else text, ""
