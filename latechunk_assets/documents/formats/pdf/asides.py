"""Finds watermarks, and says once what they, stamps and running headers say again and again."""

from collections import defaultdict
from itertools import groupby

from latechunk_assets.documents.builder import PARAGRAPH, one_line
from latechunk_assets.documents.formats.pdf.page import Page, Span, body_size
from latechunk_assets.documents.formats.pdf.paragraphs import Line

_MIN_LETTERS = 4
_MAX_TRIED = 40
_MAX_SOUGHT = 1_000
"""Each search for an aside among the text reads all of it."""


def set_watermarks_aside(pages: list[Page]) -> None:
    """Upright ones. Slanted text is aside from the start."""
    body = body_size(span for page in pages for span in page.spans)
    copies: defaultdict[tuple[str, float], list[tuple[Page, Span]]] = defaultdict(list)
    for page in pages:
        for span in page.spans:
            copies[span.text.strip(), span.size].append((page, span))
    marks = {
        key
        for key, found in copies.items()
        if len(found) > 1
        and sum(map(str.isalpha, key[0])) >= _MIN_LETTERS
        and _is_watermark(found[:_MAX_TRIED], body)
    }
    for page in pages if marks else ():
        page.asides += (span for span in page.spans if (span.text.strip(), span.size) in marks)
        page.spans = [span for span in page.spans if (span.text.strip(), span.size) not in marks]


def _is_watermark(copies: list[tuple[Page, Span]], body: float) -> bool:
    """Repeated text that is printed across other text, or is pale and large or tiled."""
    page, first = copies[0]
    tiles = [span for other, span in copies if other is page]
    tiled = (
        len(tiles) > 2
        and (max(span.baseline for span in tiles) - min(span.baseline for span in tiles))
        > 0.4 * page.height
    )
    in_place = sum(abs(span.baseline - first.baseline) < 1 for _, span in copies) == len(copies)
    if not tiled and not (in_place and (first.faint or first.size > 1.5 * body)):
        return False
    if first.faint and first.size > 3 * body:
        return True
    neighbours = [(span, other) for on, span in copies for other in _level_with(span, on)]
    if any(_covers(span, other) for span, other in neighbours):
        return True
    in_rows = {id(span) for span, other in neighbours if abs(span.baseline - other.baseline) < 1}
    return first.faint and tiled and 2 * len(in_rows) < len(copies)


def _level_with(span: Span, page: Page) -> list[Span]:
    return [
        other
        for other in page.spans
        if -0.6 * other.size < span.baseline - other.baseline < 0.6 * span.size
        and other.text.strip() != span.text.strip()
    ]


def _covers(span: Span, other: Span) -> bool:
    return min(span.right, other.right) - max(span.left, other.left) > 2 * other.size


def with_asides(lines: list[Line], pages: list[Page]) -> list[Line]:
    """Each aside that says something new, between two paragraphs of the first page that has it."""
    text = one_line("".join(line.separator + line.text for line in lines)).casefold()
    by_page = {page: list(group) for page, group in groupby(lines, lambda line: line.page)}
    said: set[str] = set()
    result: list[Line] = []
    waiting: list[Span] = []

    def say(page: int) -> None:
        result.extend(
            Line(page, span, span.text.strip(), PARAGRAPH, aside=True) for span in waiting
        )
        waiting.clear()

    for number, page in enumerate(pages):
        own = by_page.get(number, [])
        new = []
        for span in page.asides:
            if (wording := one_line(span.text).casefold()) not in said:
                said.add(wording)
                if len(said) > _MAX_SOUGHT or wording not in text:
                    new.append(span)
        waiting += (span for span in new if own and span.baseline < own[0].span.baseline)
        lower = [span for span in new if span not in waiting]
        starts = [at for at, line in enumerate(own) if line.separator == PARAGRAPH]
        following = by_page.get(number + 1)
        runs_on = bool(following and following[0].separator != PARAGRAPH)
        for at, line in enumerate(own):
            if runs_on and starts and at == starts[-1]:
                waiting += lower
                lower = []
            if line.separator == PARAGRAPH:
                say(number)
            result.append(line)
        waiting += lower
        if not runs_on:
            say(number)
    return result
