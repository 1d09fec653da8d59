"""Cuts a page into lines of cells, and tells figures from words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from latechunk_assets.documents.formats.pdf.page import Page, Rule, Span, Word, rows_of

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₪]"
_NOTE = r"(?: ?\[[^\]]*\]|\^\S+|\*+| ?\([a-z1-9]\))?"
_FIGURE = re.compile(
    rf"(?:[-−–+(<>~≈± ]|{_CURRENCY})*(?:\.?\d[\d.,' ]*|[-—–#*]+|[☐☑☒✓✗]|(?i:n/?[am]|nil))"
    rf"(?:[)%x×€ ]|[kKmMB]|bn|bps|pts?)*{_NOTE}"
)
_YEAR = re.compile(rf"(?:(?:19|20)\d\d|\d\d?\.\d\d?\.\d{{4}}){_NOTE}")
DATED = re.compile(r"\b(?:19|20)\d\d\b")
_SIGN = re.compile(rf"\(?{_CURRENCY}\(?|\(")
_BULLETS = frozenset("•◦▪■●‣►")
_CLOSES = re.compile(r"[)%]+|\) %")
_MARKER = re.compile(
    r"[^\w\s]|[\^(\[]?(?:\d{1,2}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)\]]|\^\w+|\d(\.\d+)+|o"
)
_LEADER = re.compile(r" ?(?:[.…·] ?){4,}")
_FIGURE_GAP = 0.45
"""In ems. More than this parts two figures, which have no wider spaces within them."""


@dataclass(slots=True)
class Line:
    """The cells that share a baseline, from the left, and the spans that they were cut from."""

    cells: list[Span]
    spans: list[Span]

    @property
    def baseline(self) -> float:
        return self.cells[0].baseline

    @property
    def size(self) -> float:
        return max(cell.size for cell in self.cells)

    @property
    def is_row(self) -> bool:
        """Whether it has several cells, and is not merely a numbered item."""
        first, *others = self.cells
        if len(others) == 1 and _MARKER.fullmatch(first.text) and not is_amount(others[0].text):
            return False
        return bool(others)

    @property
    def has_amounts(self) -> bool:
        return any(is_amount(cell.text) for cell in self.cells[1:])


def is_figure(text: str) -> bool:
    """A number, or the mark that stands for a missing one."""
    return len(text) < 40 and bool(_FIGURE.fullmatch(text))


def is_amount(text: str) -> bool:
    """A figure that is not a year, which is more often the name of a column."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def may_hold_table(page: Page) -> bool:
    """A quick look, which spares a page of prose the search for rules and cells."""
    rows = (Line([cut(span, [])[0] for span in row], row) for row in rows_of(page.spans) if row[1:])
    return bool(page.down) or sum(line.is_row for line in rows) > 1


def lines_of(spans: list[Span], page: Page) -> list[Line]:
    lines = []
    for row in rows_of(spans):
        walls = walls_at(page, row[0])
        pieces = [piece for span in row for piece in _pieces(span, walls)]
        if cells := list(_glued(pieces, walls)):
            lines.append(Line(cells, row))
    return lines


def walls_at(page: Page, span: Span) -> list[float]:
    """Where vertical rules cross a span's line."""
    middle = span.baseline - 0.3 * span.size
    return [rule.at for rule in page.down if rule.start < middle < rule.end]


def rules_between(page: Page, upper: Span, lower: Span) -> list[Rule]:
    """The horizontal rules below one span's line and above another's."""
    top, bottom = upper.baseline - 0.1 * upper.size, lower.baseline - 0.5 * lower.size
    return page.across[bisect_left(page.across, (top,)) : bisect_left(page.across, (bottom,))]


def cut(span: Span, places: list[int]) -> list[Span]:
    """A span in pieces, each of which begins at one of these words."""
    if not places:
        text = span.text.strip()
        return [Span(text, span.left, span.right, span.baseline, span.size, span.bold, span.words)]
    groups = (span.words[start:end] for start, end in pairwise([0, *places, len(span.words)]))
    return [
        replace(
            span,
            text=" ".join(word.text for word in words),
            left=min(word.left for word in words),
            right=max(word.right for word in words),
            words=words,
        )
        for words in groups
    ]


def _pieces(span: Span, walls: list[float]) -> list[Span]:
    if _LEADER.search(span.text):
        return _without_leaders(span, walls)
    pairs = enumerate(pairwise(span.words), 1)
    pieces = cut(span, [at for at, pair in pairs if _parts(*pair, span.size, walls)])
    return sorted(pieces, key=lambda piece: piece.left)


def _without_leaders(span: Span, walls: list[float]) -> list[Span]:
    """The dots that lead the eye to a figure are a gap."""
    dots = [not word.text.strip(".…·") for word in span.words]
    places = [at for at in range(1, len(dots)) if dots[at] != dots[at - 1]]
    pieces = []
    for piece in cut(span, places):
        if text := _LEADER.sub(" ", piece.text).strip():
            shortened = replace(piece, text=text, words=())
            pieces += _pieces(piece if text == piece.text else shortened, walls)
    return pieces


def _parts(before: Word, after: Word, size: float, walls: list[float]) -> bool:
    start, end = min(before.right, after.right), max(before.left, after.left)
    if walls and _is_walled(walls, start, end):
        return True
    if end - start <= _FIGURE_GAP * size:
        return False
    ends_figure = is_figure(before.text) or _CLOSES.fullmatch(before.text)
    return bool(_SIGN.fullmatch(after.text) or (ends_figure and is_figure(after.text)))


def _is_walled(walls: list[float], start: float, end: float) -> bool:
    return bisect_left(walls, start - 1) < bisect_right(walls, end + 1)


def _glued(pieces: list[Span], walls: list[float]) -> Iterator[Span]:
    """Filings set a currency sign at the far left of its cell, and a bracket in one of its own."""
    cell = None
    for piece in pieces:
        if cell is None:
            cell = piece
            continue
        gap = (piece.left - cell.right) / max(cell.size, piece.size)
        if (_SIGN.fullmatch(cell.text) and is_figure(piece.text)) or (
            cell.text in _BULLETS and gap < 3
        ):
            space = " " * (not cell.text.endswith("("))
            cell = replace(piece, text=cell.text + space + piece.text, left=cell.left, words=())
        elif _CLOSES.fullmatch(piece.text) and is_amount(cell.text) and gap < 2:
            cell = replace(cell, text=cell.text + piece.text, words=())
        elif piece.text == "€" and is_amount(cell.text) and gap < 0.7:
            cell = replace(cell, text=f"{cell.text} {piece.text}", right=piece.right, words=())
        elif gap < 0.3 and not _is_walled(walls, cell.right, piece.left):
            text, right = f"{cell.text} {piece.text}", max(cell.right, piece.right)
            cell = replace(cell, text=text, right=right, words=())
        else:
            yield cell
            cell = piece
    if cell:
        yield cell
