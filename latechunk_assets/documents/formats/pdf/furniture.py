"""Takes page numbers out of the text, and sets running headers and footers aside."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from latechunk_assets.documents.formats.pdf.page import Page, Span, body_size, rows_of
from latechunk_assets.documents.formats.pdf.tables.cells import is_amount

_MARGIN = 0.2
"""The share of a page's height, at either end, in which to look."""
_MAX_ROWS = 3
_PAGE = r"(?i:page|sheet|slide|seite|blatt|página|pagina|p\.|s\.)"
_OF_ALL = r"(?: ?(?:of|von|de|sur|/) ?\d+)"
_PAGE_NUMBER = re.compile(
    rf"[-–—|\[( ]*(?:{_PAGE} ?)?"
    r"(?:\d{1,3}|(?:[A-Z]|\d{1,3})[-–]\d{1,3}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    rf"{_OF_ALL}?[-–—|\]) ]*"
)
_LABELLED_NUMBER = re.compile(rf"\b{_PAGE} ?\d{{1,4}}\b{_OF_ALL}?|\b\d{{1,4}} (?:of|von|/) \d+$")
_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")
_NAMED = re.compile(r"(?:[^\W\d][.:]? |[#\w-])$")

_Signature = tuple[int, str, int | None]


@dataclass(frozen=True, slots=True)
class _Row:
    page: int
    spans: list[Span]
    outermost: bool
    small: bool

    @property
    def text(self) -> str:
        return "  ".join(span.text.strip() for span in self.spans)

    @property
    def slot(self) -> int:
        return round(self.spans[0].baseline / 4)

    def wordings(self) -> dict[_Signature, str]:
        """What it may say without its page number, by what would then recur from page to page."""
        text = _LABELLED_NUMBER.sub("", self.text)
        if not self.small and (text.endswith(".") or self.spans[0].bold) and len(self.spans) == 1:
            return {(self.slot, text, None): text}  # A sentence or a heading, whose number matters.
        found: dict[_Signature, str] = {}
        for number in _NUMBER.finditer(text):
            rest, offset = text[: number.start()] + text[number.end() :], int(number[0]) - self.page
            # "Invoice 1041" counts up with the pages too.
            if not _NAMED.search(text[: number.start()]) or (self.small and abs(offset) <= 2):
                found[self.slot, rest, offset] = rest
        return found | {(self.slot, self.without_number(), None): self.without_number()}

    def without_number(self) -> str:
        """A number that stands apart at either end is the page's, even where pages are missing."""
        texts = [span.text.strip() for span in self.spans]
        for end in (0, -1):
            if len(texts) > 1 and (texts[end].isdecimal() or _PAGE_NUMBER.fullmatch(texts[end])):
                del texts[end]
                break
        return _LABELLED_NUMBER.sub("", "  ".join(texts))


def set_furniture_aside(pages: list[Page]) -> None:
    body = body_size(span for page in pages for span in page.spans)
    rows = [row for number, page in enumerate(pages) for row in _margin_rows(page, number, body)]
    enough = 2 if len(pages) <= 5 else 3
    rows += _numbers_below_text(pages, enough)
    recurring = _recurring(rows, enough)
    slots = Counter(row.slot for row, said in zip(rows, recurring, strict=True) if said is not None)
    for row, said in zip(rows, recurring, strict=True):
        page = pages[row.page]
        if row.outermost and _PAGE_NUMBER.fullmatch(" ".join(row.text.split())):
            said = ""
        elif said is None and slots[row.slot] >= enough and row.without_number() != row.text:
            # The header of a short chapter appears once, in the usual place and with its number.
            said = row.without_number()
        if said is not None:
            dropped = Counter(_NUMBER.findall(row.text)) - Counter(_NUMBER.findall(said))
            page.number = next(map(int, dropped), page.number)
            page.spans = [span for span in page.spans if span not in row.spans]
            if text := " ".join(said.replace(" , ", " ").split()).strip("-–—|·•,: "):
                page.asides.append(replace(row.spans[0], text=text))


def _recurring(rows: list[_Row], enough: int) -> list[str | None]:
    """What each row says, if it is on enough pages, one close by. Text repeats too, but apart."""
    wordings = [row.wordings() for row in rows]
    pages_of = defaultdict(set)
    for row, signatures in zip(rows, wordings, strict=True):
        for signature in signatures:
            pages_of[signature].add(row.page)

    def recurs(signature: _Signature, page: int) -> bool:
        pages = pages_of[signature]
        return len(pages) >= enough and any(page + step in pages for step in (-2, -1, 1, 2))

    return [
        next((text for signature, text in found.items() if recurs(signature, row.page)), None)
        for row, found in zip(rows, wordings, strict=True)
    ]


def _margin_rows(page: Page, number: int, body: float) -> Iterator[_Row]:
    """The rows at the top and at the bottom that white space sets apart from the body."""
    rows = rows_of(page.spans)
    for edge, inwards in ((0.0, rows), (page.height, rows[::-1])):
        set_apart = 0
        for count, row in enumerate(inwards[:_MAX_ROWS], 1):
            if count == len(rows) > 1 or _is_of_table(row, inwards[count : count + 2]):
                break
            if abs(row[0].baseline - edge) > _MARGIN * page.height:
                break
            if count == len(rows) or _is_apart(row, inwards[count]):
                set_apart = count
        margin = inwards[:set_apart]
        if _is_title_of_table(margin, inwards[set_apart : set_apart + 5]):
            margin = [row for row in margin if not row[0].bold]
        for row in margin:
            size = min(span.size for span in row)
            # Larger type makes a heading, even if slide after slide repeats it.
            if size <= 1.15 * body:
                yield _Row(number, row, outermost=row is inwards[0], small=size < body)


def _numbers_below_text(pages: list[Page], enough: int) -> list[_Row]:
    """A web page that was printed has its number where its text ends, however high that is."""
    found = defaultdict(list)
    for number, page in enumerate(pages):
        *above, last = rows_of(page.spans)[-2:] or [[]]
        if len(last) != 1 or not above or last[0].baseline > (1 - _MARGIN) * page.height:
            continue
        if _PAGE_NUMBER.fullmatch(last[0].text.strip()) and _is_apart(last, above[0]):
            found[round(last[0].centre / 25)].append(_Row(number, last, True, small=False))
    in_margin = Counter(
        round(span.centre / 25)
        for page in pages
        for span in page.spans
        if span.baseline > (1 - _MARGIN) * page.height and span.text.strip().isdecimal()
    )
    return [
        row
        for place, rows in found.items()
        if len({row.text for row in rows}) + min(in_margin[place], enough - 1) >= enough
        for row in rows
    ]


def _is_apart(row: list[Span], other: list[Span]) -> bool:
    return abs(other[0].baseline - row[0].baseline) > 1.8 * row[0].size


def _is_of_table(row: list[Span], next_rows: list[list[Span]]) -> bool:
    """A table's header is repeated on every page, and must stay there."""
    return len(row) > 1 and any(
        len(other) >= len(row)
        and (len(row) > 2 or any(is_amount(span.text.strip()) for span in other))
        and abs(other[0].baseline - row[0].baseline) < 3.5 * row[0].size
        and all(any(span.overlaps(cell) for cell in other) for span in row)
        for other in next_rows
    )


def _is_title_of_table(margin: list[list[Span]], below: list[list[Span]]) -> bool:
    """Statements in a row have the same few lines above them."""
    return sum(row[0].bold for row in margin) > 1 and any(len(row) > 2 for row in below)
