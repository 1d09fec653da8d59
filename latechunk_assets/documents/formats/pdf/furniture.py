"""Removes running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from latechunk_assets.documents.formats.pdf.spans import Page, Span, body_size

_MARGIN = 0.2
"""The share of a page's height, at either end, in which to look."""
_MAX_ROWS = 3
_PAGE_NUMBER = re.compile(
    r"[-–—|\[( ]*((?i:page|seite|página|pagina|p\.) ?)?"
    r"(\d{1,3}([-–]\d{1,3})?|(?=[ivx])x{0,3}(ix|iv|v?i{0,3}))"
    r"( ?(of|von|de|sur|/) ?\d+)?[-–—|\]) ]*"
)
_OUTER_NUMBER = re.compile(r"^(\d{1,3}|[ivx]+) | (\d{1,3}|[ivx]+)$")
_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")


@dataclass(frozen=True, slots=True)
class _Row:
    page: int
    spans: list[Span]
    outermost: bool
    small: bool

    @property
    def text(self) -> str:
        return " ".join(span.text.strip() for span in sorted(self.spans, key=lambda s: s.left))

    @property
    def slot(self) -> int:
        return round(self.spans[0].baseline / 4)

    def signatures(self) -> set[tuple[int, str, int | None]]:
        """What recurs from page to page: the text, or the text around a number that counts up."""
        text = self.text
        if not self.small and (text.endswith(".") or self.spans[0].bold):
            return {(self.slot, text, None)}  # A sentence or a heading, whose number matters.
        # In small print, a number at either end is the page's even where pages are missing.
        constant = _OUTER_NUMBER.sub("", text) if self.small else text
        return {(self.slot, constant, None)} | {
            (self.slot, text[: found.start()] + text[found.end() :], int(found[0]) - self.page)
            for found in _NUMBER.finditer(text)
        }


def without_furniture(pages: list[Page]) -> list[list[Span]]:
    body = body_size(span for page in pages for span in page.spans)
    rows = [row for number, page in enumerate(pages) for row in _margin_rows(page, number, body)]
    enough = 2 if len(pages) <= 5 else 3
    recurring = _recurring(rows, enough)
    slots = Counter(row.slot for row, recurs in zip(rows, recurring, strict=True) if recurs)
    unwanted = {
        id(span)
        for row, recurs in zip(rows, recurring, strict=True)
        if recurs
        or (row.outermost and _PAGE_NUMBER.fullmatch(row.text))
        # The header of a short chapter appears once, but in the usual place and with its number.
        or (slots[row.slot] >= enough and _OUTER_NUMBER.search(row.text))
        for span in row.spans
    }
    return [[span for span in page.spans if id(span) not in unwanted] for page in pages]


def _recurring(rows: list[_Row], enough: int) -> list[bool]:
    """Whether each row is on enough pages, one of them close by. Text repeats too, but apart."""
    pages_of = defaultdict(set)
    for row in rows:
        for signature in row.signatures():
            pages_of[signature].add(row.page)
    return [
        any(
            len(pages) >= enough and any(row.page + step in pages for step in (-2, -1, 1, 2))
            for pages in map(pages_of.__getitem__, row.signatures())
        )
        for row in rows
    ]


def _margin_rows(page: Page, number: int, body: float) -> Iterator[_Row]:
    """The rows at the top and at the bottom that white space sets apart from the body."""
    rows: list[list[Span]] = []
    for span in sorted(page.spans, key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < span.size / 2:
            rows[-1].append(span)
        else:
            rows.append([span])
    for edge, inwards in ((0.0, rows), (page.height, rows[::-1])):
        set_apart = 0
        for count, row in enumerate(inwards[:-1][:_MAX_ROWS], 1):
            if abs(row[0].baseline - edge) > _MARGIN * page.height:
                break
            if abs(inwards[count][0].baseline - row[0].baseline) > 1.8 * row[0].size:
                set_apart = count
        for index, row in enumerate(inwards[:set_apart]):
            size = min(span.size for span in row)
            # Larger type makes a heading, even if slide after slide repeats it.
            if size <= 1.15 * body:
                yield _Row(number, row, outermost=index == 0, small=size < body)
