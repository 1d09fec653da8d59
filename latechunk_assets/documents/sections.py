"""Splits a document into the stretches that no chunk may cross."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from latechunk_assets.documents.document import Document, Heading, Section

MAX_SECTION_LENGTH = 100_000
MAX_HEADING_LENGTH = 300
_MIN_PIECE_LENGTH = 20_000
_PARAGRAPH_EDGE = re.compile(r"\n[ \t]*\n+")
_LESSER_EDGES = tuple(map(re.compile, (r"\n+", r"[.!?] +|[。！？]", r"\s+")))


def split_sections(document: Document) -> list[Section]:
    """Sections that tile the text, in order. An empty text has none."""
    return [
        Section(start, end, section.headings)
        for section in _under_headings(document)
        for start, end in pairwise(_edges(document, section.start, section.end))
    ]


def page_at(document: Document, offset: int) -> int | None:
    """The page or slide that holds the character at `offset`, counted from 1."""
    if not document.page_starts:
        return None
    return max(bisect_right(document.page_starts, offset), 1)


def _under_headings(document: Document) -> Iterator[Section]:
    text = document.text
    path: list[Heading] = []
    start = 0
    for heading in sorted(document.headings, key=lambda heading: heading.start):
        if not 0 <= heading.start < len(text):
            continue
        body_start = _end_of(path[-1], text, heading.start) if path else 0
        if text[body_start if heading.text else start : heading.start].strip():
            yield Section(start, heading.start, _names(path))
            start = heading.start
        path = [above for above in path if above.text and above.level < heading.level] + [heading]
    if text:
        yield Section(start, len(text), _names(path))


def _names(path: list[Heading]) -> tuple[str, ...]:
    """Every chunk carries these, so a page that only looks like a heading must be cut short."""
    return tuple(heading.text[:MAX_HEADING_LENGTH] for heading in path if heading.text)


def _end_of(heading: Heading, text: str, limit: int) -> int:
    if heading.end is not None:
        return max(heading.end, heading.start)
    line_end = text.find("\n", heading.start, limit)
    return limit if line_end < 0 else line_end


def _edges(document: Document, start: int, end: int) -> Iterator[int]:
    """Cut an overlong section where the text that follows has the lowest hash.

    The choice depends on content, not on position. So after an insertion the later cuts fall
    where they fell before, and the vectors of the later pieces stay valid.
    """
    text = document.text
    yield start
    while end - start > MAX_SECTION_LENGTH:
        last = min(start + MAX_SECTION_LENGTH, end - _MIN_PIECE_LENGTH)
        start = min(
            # Reversed, so that in repetitive text a tie goes to the longest piece.
            reversed(_candidates(document, start + _MIN_PIECE_LENGTH, last)),
            key=lambda cut: zlib.crc32(text[cut : cut + 64].encode(errors="replace")),
        )
        yield start
    yield end


def _candidates(document: Document, first: int, last: int) -> list[int]:
    """The most natural kind of edge that occurs between two offsets."""
    text, pages = document.text, document.page_starts
    if cuts := [match.end() for match in _PARAGRAPH_EDGE.finditer(text, first, last)]:
        return cuts
    if cuts := list(pages[bisect_left(pages, first) : bisect_right(pages, last)]):
        return cuts
    for edge in _LESSER_EDGES:
        if cuts := [match.end() for match in edge.finditer(text, first, last)]:
            return cuts
    return [last]
