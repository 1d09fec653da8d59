"""Finds the title that a PDF's first page shows. None is better than a wrong one."""

from collections import Counter

from latechunk_assets.documents.formats.pdf.display import LARGER, NUMBERED, Paragraph, is_form
from latechunk_assets.documents.titles import choose_title

_MAX_LINES = 5
_MAX_COVER_LENGTH = 400


def printed_title(paragraphs: list[Paragraph], body: float) -> Paragraph | None:
    worded = [it for it in paragraphs if not it.span.is_table and any(map(str.isalpha, it.text))]
    first = [one for one in worded if one.page == worded[0].page]
    later = worded[len(first) :]
    form = is_form(first, body)
    # A form's largest line may be no more than a letterhead.
    largest = _largest(first, later, body, by=1.2 if form else 1)
    if largest and choose_title(largest.text):
        return largest
    return _most_repeated(first, later, body) if form else None


def _largest(
    first: list[Paragraph], later: list[Paragraph], body: float, by: float
) -> Paragraph | None:
    """The first page's largest text, unless a heading after it is as large."""
    if not first:
        return None
    largest, *rivals = sorted(first, key=lambda one: -one.span.size)
    size = largest.span.size
    if size < LARGER * body or len(largest.lines) > _MAX_LINES or NUMBERED.match(largest.text):
        return None
    is_cover = sum(len(one.text) for one in first) < _MAX_COVER_LENGTH
    if is_cover and later and later[-1].page > largest.page + 1:
        later = []
    if any(one.span.size >= size for one in rivals + [one for one in later if one.could_head]):
        return None
    return largest if not rivals or size >= by * rivals[0].span.size else None


def _most_repeated(first: list[Paragraph], later: list[Paragraph], body: float) -> Paragraph | None:
    """The displayed name that later pages display most often, as a company's on its statements."""
    names = {
        one.text.casefold(): one
        for one in first
        if one.stands_out(0, body) and " " in choose_title(one.text)
    }
    shown = {(one.page, one.text.casefold()) for one in later if one.stands_out(0, body)}
    pages = Counter(
        name for name, _ in {(n, page) for n in names for page, text in shown if n in text}
    )
    (name, count), (_, next_count), *_ = [*pages.most_common(2), ("", 1), ("", 1)]
    return names[name] if count > next_count else None
