"""Finds a PDF's headings by their type. None is better than a wrong one."""

from itertools import groupby, pairwise

from latechunk_assets.documents.document import Heading
from latechunk_assets.documents.formats.pdf.display import (
    NOT_A_HEADING,
    NUMBERED,
    Paragraph,
    is_form,
    paragraphs_of,
)
from latechunk_assets.documents.formats.pdf.page import Page, body_size, reads_leftwards
from latechunk_assets.documents.formats.pdf.paragraphs import Placed
from latechunk_assets.documents.formats.pdf.title import printed_title

_MIN_BODY_LENGTH = 40


def by_type(lines: list[Placed], pages: list[Page]) -> tuple[str, list[Heading]]:
    """The title, if one is plain, and the headings."""
    paragraphs = paragraphs_of([placed for placed in lines if not placed[1].aside])
    body = body_size(span for page in pages for span in page.spans)
    title = printed_title(paragraphs, body)
    statements = _titles_of_statements(paragraphs, pages)
    taken = {id(title)} | {id(part) for parts in statements for part in parts}
    found = [one for one in _headings(paragraphs, body, pages) if id(one) not in taken]
    if len(pages) > 2:
        found = _without_cover(found, paragraphs, body)
    levels = {style: at for at, style in enumerate(sorted({*map(_style, found)}, reverse=True), 2)}
    headings = [Heading(one.start, levels[_style(one)], one.text, end=one.end) for one in found]
    headings += (
        Heading(parts[0].start, 2, _statement_name(parts), end=parts[-1].end)
        for parts in statements
        if not any(part is title for part in parts)
    )
    if title:
        headings.append(Heading(title.start, 1, title.text, end=title.end))
    fresh = _after_missing_pages(pages) | _after_statements(statements, paragraphs, found)
    starts = {line.page: start for start, line in reversed(lines) if line.page in fresh}
    # An empty heading ends those before it.
    headings += (Heading(start, 2, "", end=start) for start in starts.values() if start)
    headings.sort(key=lambda heading: (heading.start, bool(heading.text)))
    return title.text if title else "", headings


def _headings(paragraphs: list[Paragraph], body: float, pages: list[Page]) -> list[Paragraph]:
    """Short paragraphs in large or bold type that lead into running text or a table."""
    # Pages that were scaled to fit have a body size of their own.
    own = [
        body_size(page.spans) if sum(len(span.text) for span in page.spans) > 500 else body
        for page in pages
    ]
    labels = {id(one) for one, below in pairwise(paragraphs) if _is_corner_label(one, below)}
    found = []
    leads_into_text = False
    for paragraph in reversed(paragraphs):
        if not paragraph.stands_out(*sorted((body, own[paragraph.page]))):
            if not (paragraph.text.startswith("(") and leads_into_text):
                leads_into_text = paragraph.span.is_table or len(paragraph.text) >= _MIN_BODY_LENGTH
        elif id(paragraph) not in labels and (leads_into_text or paragraph.span.size >= 1.3 * body):
            found.append(paragraph)
    return found[::-1]


def _is_corner_label(one: Paragraph, following: Paragraph) -> bool:
    """As "For immediate release" is, at the far right above the text."""
    below = one.page == following.page and one.span.baseline < following.span.baseline
    wide = following.span.right - following.span.left > 30 * following.span.size
    return (
        below and wide and one.span.left > following.span.centre and not reads_leftwards(one.text)
    )


def _style(heading: Paragraph) -> tuple[float, int, bool]:
    """Its rank. In one size, "2.1" stands below "2", and small letters below capitals."""
    numbered = NUMBERED.match(heading.text)
    depth = numbered[1].count(".") if numbered else 0
    return heading.span.size, -depth, heading.text.isupper() and len(heading.text) > 5


def _without_cover(
    found: list[Paragraph], paragraphs: list[Paragraph], body: float
) -> list[Paragraph]:
    """A first page displays names, dates and numbers. Its true headings have prose below them."""
    first = [one for one in paragraphs if one.page == paragraphs[0].page]
    later = [one for one in found if one.page > first[0].page]
    sizes = {one.span.size for one in later}
    form = is_form(first, body)
    above_prose = {id(above) for above, below in pairwise(first) if len(below.text) > 200}
    return [
        one
        for one in found[: len(found) - len(later)]
        if (one.span.size in sizes or one.span.bold or not sizes)
        and (not form or (id(one) in above_prose and one.span.size in sizes))
    ] + later


def _titles_of_statements(paragraphs: list[Paragraph], pages: list[Page]) -> list[list[Paragraph]]:
    """The centred or bold lines above a table that opens a page. They begin a part of its own."""
    found = []
    for number, group in groupby(paragraphs, lambda paragraph: paragraph.page):
        opening = list(group)[:6]
        above = opening[: next((at for at, one in enumerate(opening) if one.span.is_table), 0)]
        spans = [line.span for one in above for _, line in one.lines]
        named = [one for one in above if _statement_name([one])]
        if not named or len(spans) > 6 or any(one.is_sentence for one in above):
            continue
        left, right = pages[number].margins()
        centred = any(
            span.left > left + 4 * span.size
            and abs(span.centre - (left + right) / 2) < 2 * span.size
            for span in spans
        )
        bold = (len(spans) > 1 or spans[0].cells > 1) and all(one.span.bold for one in named)
        if (centred or bold) and not any(NUMBERED.match(one.text) for one in named):
            found.append(named)
    return found


def _statement_name(parts: list[Paragraph]) -> str:
    lines = (line.text for part in parts for _, line in part.lines)
    return " ".join(text for text in lines if not NOT_A_HEADING.fullmatch(text))


def _after_statements(
    statements: list[list[Paragraph]], paragraphs: list[Paragraph], headings: list[Paragraph]
) -> set[int]:
    """The pages on which a statement's title stops holding: those that its table does not reach."""
    with_table = {one.page for one in paragraphs if one.span.is_table}
    with_heading = {one.page for one in headings}
    pages = set()
    for parts in statements:
        page = parts[0].page + 1
        while page in with_table and page not in with_heading:
            page += 1
        if parts[0].page not in with_heading:
            pages.add(page)
    return pages


def _after_missing_pages(pages: list[Page]) -> set[int]:
    """Where the printed numbers jump or stop: in an excerpt, or between documents in one file."""
    offsets = [(at, page.number - at) for at, page in enumerate(pages) if page.number is not None]
    if len(offsets) < 2:
        return set()
    fresh = {offsets[-1][0] + 1} | ({offsets[0][0]} if offsets[0][1] > 1 else set())
    for (earlier, before), (at, offset) in pairwise(offsets):
        if offset != before:
            fresh |= {earlier + 1, at}
    return fresh
