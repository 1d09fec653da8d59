"""Takes a PDF's headings from its outline, and finds where each is printed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.builder import one_line
from latechunk_assets.documents.document import Heading
from latechunk_assets.documents.formats.pdf.paragraphs import Placed

_MAX_LINES = 3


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


def from_outline(outline: Sequence[Bookmark], lines: list[Placed]) -> Iterator[Heading]:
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
