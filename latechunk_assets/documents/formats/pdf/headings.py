"""Finds a PDF's title and headings by their type. None is better than a wrong one."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from latechunk_assets.documents.builder import PARAGRAPH, one_line
from latechunk_assets.documents.document import Heading
from latechunk_assets.documents.formats.pdf.page import Page, Span, body_size
from latechunk_assets.documents.formats.pdf.paragraphs import Placed

_MAX_LENGTH = 150
_MAX_LINES = 3
_MIN_BODY_LENGTH = 40
_LARGER = 1.15
_NOT_A_HEADING = re.compile(
    r".*([,;]| … .*| \| .*)|\(.*\)|[•◦▪■●☐☒☑].*"
    r"|(?i:figure|fig\.|table|abbildung|tabelle) [A-Z]?\d.*"
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? \D")


@dataclass(frozen=True, slots=True)
class _Paragraph:
    lines: list[Placed]
    text: str

    @property
    def span(self) -> Span:
        return self.lines[0][1].span

    @property
    def page(self) -> int:
        return self.lines[0][1].page

    @property
    def start(self) -> int:
        return self.lines[0][0]

    @property
    def end(self) -> int:
        return self.lines[-1][0] + len(self.lines[-1][1].text)


def by_type(lines: list[Placed], pages: list[Page]) -> tuple[str, list[Heading]]:
    """The title, if one is plain, and the headings."""
    paragraphs = _paragraphs([placed for placed in lines if not placed[1].aside])
    body = body_size(span for page in pages for span in page.spans)
    title = _title(paragraphs, body)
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


def _paragraphs(lines: list[Placed]) -> list[_Paragraph]:
    groups: list[list[Placed]] = []
    for placed in lines:
        if placed[1].separator == PARAGRAPH or not groups:
            groups.append([])
        groups[-1].append(placed)
    return [
        _Paragraph(group, one_line("".join(line.separator + line.text for _, line in group)))
        for group in groups
    ]


def _headings(paragraphs: list[_Paragraph], body: float, pages: list[Page]) -> list[_Paragraph]:
    """Short paragraphs in large or bold type that lead into running text or a table."""
    # Pages that were scaled to fit have a body size of their own.
    own = [
        body_size(page.spans) if sum(len(span.text) for span in page.spans) > 500 else body
        for page in pages
    ]
    found = []
    leads_into_text = False
    for paragraph in reversed(paragraphs):
        if not _stands_out(paragraph, *sorted((body, own[paragraph.page]))):
            if not (paragraph.text.startswith("(") and leads_into_text):
                leads_into_text = paragraph.span.is_table or len(paragraph.text) >= _MIN_BODY_LENGTH
        elif leads_into_text or paragraph.span.size >= 1.3 * body:
            found.append(paragraph)
    return found[::-1]


def _stands_out(paragraph: _Paragraph, smallest: float, body: float) -> bool:
    return _could_head(paragraph) and all(
        line.span.size >= _LARGER * body or (line.span.bold and line.span.size >= smallest)
        for _, line in paragraph.lines
    )


def _could_head(paragraph: _Paragraph) -> bool:
    text = paragraph.text
    return (
        not paragraph.span.is_table
        and len(paragraph.lines) <= _MAX_LINES
        and len(text) <= _MAX_LENGTH
        and sum(map(str.isalpha, text)) > (2 if text.isascii() else 1)
        and not _is_sentence(paragraph)
        and not _NOT_A_HEADING.fullmatch(text)
    )


def _is_sentence(paragraph: _Paragraph) -> bool:
    small = sum(len(word) > 3 and word[0].islower() for word in paragraph.text.split())
    return small > 12 or (small > 1 and paragraph.text.endswith((".", ":")))


def _style(heading: _Paragraph) -> tuple[float, int, bool]:
    """Its rank. In one size, "2.1" stands below "2", and small letters below capitals."""
    numbered = _NUMBERED.match(heading.text)
    depth = numbered[1].count(".") if numbered else 0
    return heading.span.size, -depth, heading.text.isupper() and len(heading.text) > 5


def _title(paragraphs: list[_Paragraph], body: float) -> _Paragraph | None:
    """The first page's largest text, if it is also larger than every heading after it."""
    worded = [
        one for one in paragraphs if not one.span.is_table and any(map(str.isalpha, one.text))
    ]
    first = [one for one in worded if one.page == worded[0].page]
    if not first:
        return None
    largest, *rivals = sorted(first, key=lambda one: -one.span.size)
    size = largest.span.size
    if size < _LARGER * body or len(largest.lines) > 5 or _NUMBERED.match(largest.text):
        return None
    is_cover = sum(len(one.text) for one in first) < 400 and worded[-1].page > first[0].page + 1
    later = [] if is_cover else [one for one in worded[len(first) :] if _could_head(one)]
    if any(one.span.size >= size for one in rivals + later):
        return None
    # A form has display lines all over it, and its largest may be no more than a letterhead.
    is_form = sum(one.span.size > body or one.span.bold for one in rivals) >= 6
    if is_form and size < 1.2 * rivals[0].span.size:
        return None
    return largest


def _without_cover(
    found: list[_Paragraph], paragraphs: list[_Paragraph], body: float
) -> list[_Paragraph]:
    """A first page displays names, dates and numbers. Its true headings have prose below them."""
    first = [one for one in paragraphs if one.page == paragraphs[0].page]
    later = [one for one in found if one.page > first[0].page]
    sizes = {one.span.size for one in later}
    displayed = [_stands_out(one, body, body) for one in first]
    is_form = sum(above and below for above, below in pairwise(displayed)) >= 3
    above_prose = {id(above) for above, below in pairwise(first) if len(below.text) > 200}
    return [
        one
        for one in found[: len(found) - len(later)]
        if (one.span.size in sizes or one.span.bold or not sizes)
        and (not is_form or (id(one) in above_prose and one.span.size in sizes))
    ] + later


def _titles_of_statements(
    paragraphs: list[_Paragraph], pages: list[Page]
) -> list[list[_Paragraph]]:
    """The centred or bold lines above a table that opens a page. They begin a part of its own."""
    found = []
    for number, group in groupby(paragraphs, lambda paragraph: paragraph.page):
        opening = list(group)[:6]
        above = opening[: next((at for at, one in enumerate(opening) if one.span.is_table), 0)]
        spans = [line.span for one in above for _, line in one.lines]
        named = [one for one in above if _statement_name([one])]
        if not named or len(spans) > 6 or any(map(_is_sentence, above)):
            continue
        left, right = pages[number].margins()
        centred = any(
            span.left > left + 4 * span.size
            and abs(span.centre - (left + right) / 2) < 2 * span.size
            for span in spans
        )
        bold = (len(spans) > 1 or spans[0].cells > 1) and all(one.span.bold for one in named)
        if (centred or bold) and not any(_NUMBERED.match(one.text) for one in named):
            found.append(named)
    return found


def _statement_name(parts: list[_Paragraph]) -> str:
    lines = (line.text for part in parts for _, line in part.lines)
    return " ".join(text for text in lines if not _NOT_A_HEADING.fullmatch(text))


def _after_statements(
    statements: list[list[_Paragraph]], paragraphs: list[_Paragraph], headings: list[_Paragraph]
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
