"""Finds a PDF's headings: in its outline if it has one, or else by their type."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.builder import PARAGRAPH, one_line
from latechunk_assets.documents.document import Heading
from latechunk_assets.documents.formats.pdf.paragraphs import Line
from latechunk_assets.documents.formats.pdf.spans import body_size

_MAX_LENGTH = 150
_MAX_LINES = 3
_MIN_BODY_LENGTH = 40
_NOT_A_HEADING = re.compile(r".*([.,;]| … .*)|(Figure|Fig\.|Table|Abbildung|Tabelle) \d.*")

Placed = tuple[int, Line]
"""A line, and its offset in the document's text."""


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page: int
    depth: float
    """Points from the top of the page."""


def read_outline(pdf: pdfium.PdfDocument) -> Iterator[Bookmark]:
    for entry in pdf.get_toc():
        target = entry.get_dest()
        page = target.get_index() if target else None
        title = one_line(entry.get_title())
        if target is None or page is None or page >= len(pdf) or not title:
            continue
        mode, position = target.get_view()
        top = {raw.PDFDEST_VIEW_XYZ: position[1:2], raw.PDFDEST_VIEW_FITH: position[:1]}.get(mode)
        depth = pdf.get_page_size(page)[1] - top[0] if top and top[0] else 0.0
        yield Bookmark(title, entry.level + 1, page, depth)


def from_outline(outline: list[Bookmark], lines: list[Placed]) -> Iterator[Heading]:
    pages: defaultdict[int, list[Placed]] = defaultdict(list)
    for placed in lines:
        pages[placed[1].page].append(placed)
    last_page = max(pages, default=-1)
    for bookmark in outline:
        page = pages[bookmark.page]
        below = [placed for placed in page if placed[1].span.baseline >= bookmark.depth - 2]
        if printed := _find(bookmark.title, below) or _find(bookmark.title, page):
            yield Heading(printed[0], bookmark.level, bookmark.title, end=printed[1])
            continue
        later = (pages[number] for number in range(bookmark.page + 1, last_page + 1))
        if following := below or next((placed for placed in later if placed), []):
            yield Heading(following[0][0], bookmark.level, bookmark.title, end=following[0][0])


def _find(title: str, lines: list[Placed]) -> tuple[int, int] | None:
    """Where a title is printed, perhaps over several lines or after a number."""
    wanted = _letters(title)
    for index, (start, _) in enumerate(lines):
        printed = ""
        for offset, line in lines[index : index + _MAX_LINES]:
            printed += _letters(line.text)
            if wanted and printed == wanted:
                return start, offset + len(line.text)
            if not printed or not wanted.startswith(printed):
                break
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def from_type(lines: list[Placed]) -> list[Heading]:
    """Short paragraphs in large or bold type that lead into running text."""
    body = body_size(line.span for _, line in lines)
    paragraphs: list[list[Placed]] = []
    for placed in lines:
        if placed[1].separator == PARAGRAPH:
            paragraphs.append([])
        paragraphs[-1].append(placed)

    found: list[tuple[list[Placed], str]] = []
    leads_into_text = False
    for paragraph in reversed(paragraphs):
        text = one_line("".join(line.separator + line.text for _, line in paragraph))
        if not _stands_out(paragraph, text, body):
            leads_into_text = len(text) >= _MIN_BODY_LENGTH
        elif leads_into_text or paragraph[0][1].span.size >= 1.3 * body:
            found.append((paragraph, text))

    sizes = sorted({paragraph[0][1].span.size for paragraph, _ in found}, reverse=True)
    headings = []
    for paragraph, text in reversed(found):
        (start, first), (last_start, last) = paragraph[0], paragraph[-1]
        level = sizes.index(first.span.size) + 1
        headings.append(Heading(start, level, text, end=last_start + len(last.text)))
    return headings


def _stands_out(paragraph: list[Placed], text: str, body: float) -> bool:
    spans = [line.span for _, line in paragraph]
    return (
        len(spans) <= _MAX_LINES
        and len(text) <= _MAX_LENGTH
        and all(span.size >= 1.15 * body or (span.bold and span.size >= body) for span in spans)
        and all(span.cells <= 2 for span in spans)
        and len(_letters(text)) >= 2
        and not _NOT_A_HEADING.fullmatch(text)
    )
