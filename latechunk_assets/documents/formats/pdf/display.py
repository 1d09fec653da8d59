"""Tells the paragraphs that are set to be seen, as titles and headings are, from running text."""

import re
from dataclasses import dataclass
from itertools import pairwise

from latechunk_assets.documents.builder import PARAGRAPH, one_line
from latechunk_assets.documents.formats.pdf.page import Span
from latechunk_assets.documents.formats.pdf.paragraphs import Placed

LARGER = 1.15
_MAX_LENGTH = 150
_MAX_LINES = 3
NOT_A_HEADING = re.compile(
    r".*([,;]| … .*| \| .*)|\(.*\)|[•◦▪■●☐☒☑].*"
    r"|(?i:figure|fig\.|table|abbildung|tabelle) [A-Z]?\d.*"
)
NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? \D")


@dataclass(frozen=True, slots=True)
class Paragraph:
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

    @property
    def is_sentence(self) -> bool:
        small = sum(len(word) > 3 and word[0].islower() for word in self.text.split())
        return small > 12 or (small > 1 and self.text.endswith((".", ":")))

    @property
    def could_head(self) -> bool:
        """Whatever its type."""
        return (
            not self.span.is_table
            and len(self.lines) <= _MAX_LINES
            and len(self.text) <= _MAX_LENGTH
            and sum(map(str.isalpha, self.text)) > (2 if self.text.isascii() else 1)
            and not self.is_sentence
            and not NOT_A_HEADING.fullmatch(self.text)
        )

    def stands_out(self, smallest: float, body: float) -> bool:
        """Whether it could head, and is larger than the body, or bold and not small."""
        spans = (line.span for _, line in self.lines)
        return self.could_head and all(
            span.size >= LARGER * body or (span.bold and span.size >= smallest) for span in spans
        )


def paragraphs_of(lines: list[Placed]) -> list[Paragraph]:
    groups: list[list[Placed]] = []
    for placed in lines:
        if placed[1].separator == PARAGRAPH or not groups:
            groups.append([])
        groups[-1].append(placed)
    return [
        Paragraph(group, one_line("".join(line.separator + line.text for _, line in group)))
        for group in groups
    ]


def is_form(page: list[Paragraph], body: float) -> bool:
    """A form or a cover displays line after line. A heading has text below it."""
    displayed = [
        above
        for above, below in pairwise(page)
        if not above.span.is_table
        and (above.span.bold or above.span.size >= LARGER * body)
        and len(above.text) < 2 * _MAX_LENGTH
        and len(below.text) < 100
        and not below.span.is_table
    ]
    return len(displayed) >= 5
