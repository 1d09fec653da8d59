"""Collects the text of a structured file, and notes where its headings, tables and pages are."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from latechunk_assets.documents.document import Document, Heading, Table
from latechunk_assets.documents.grid import CELL as CELL
from latechunk_assets.documents.grid import Cell, lay_out, row_line, shown, without_spacers
from latechunk_assets.documents.grid import one_line as one_line
from latechunk_assets.documents.grid_headers import (
    MAX_CAPTION_LINES,
    caption_in,
    count_header_rows,
    describe,
)
from latechunk_assets.documents.titles import choose_title, top_heading

PARAGRAPH = "\n\n"
LINE = "\n"
_LONGEST_HEADING = 300
_LONGEST_SENTENCE_AS_HEADING = 120


class DocumentBuilder:
    def __init__(self) -> None:
        self.headings: list[Heading] = []
        self.tables: list[Table] = []
        self.omissions: list[str] = []
        self.length = 0
        self._parts: list[str] = []
        self._page_starts: list[int] = []
        self._pages = 0

    def add(self, text: str, after: str = PARAGRAPH) -> int:
        """Append `text` after a separator, unless it is blank. Returns where it starts."""
        if not text.strip():
            return self.length
        separator = after if self._parts else ""
        start = self.length + len(separator)
        self._parts += (separator, text)
        self.length = start + len(text)
        self._start_pages_at(start)
        return start

    def add_heading(self, text: str, level: int) -> None:
        """Contracts give whole clauses a heading's style. Those stay paragraphs."""
        name = one_line(text)
        is_sentence = name.endswith((".", ";", "。"))
        if len(name) > (_LONGEST_SENTENCE_AS_HEADING if is_sentence else _LONGEST_HEADING):
            self.close_headings(level)
            self.add(name)
        elif name:
            self.headings.append(Heading(self.add(name), level, name, end=self.length))

    def close_headings(self, level: int = 0) -> None:
        """The next text stands under no heading of this level or a lower rank."""
        if self.headings and self.headings[-1].level >= level + (not self.headings[-1].text):
            start = self.length + len(PARAGRAPH)
            self.headings.append(Heading(start, level, "", end=start))

    def add_note(self, mark: str, text: str) -> None:
        """A footnote, behind the mark that `join_scripts` gave it in the text."""
        self.add(f"[{mark}] {text}" if mark and text else text)

    def add_document(self, document: Document) -> None:
        """Append another document's text, with its headings, tables and omissions."""
        shift = self.add(document.text)
        for heading in document.headings:
            end = None if heading.end is None else heading.end + shift
            self.headings.append(replace(heading, start=heading.start + shift, end=end))
        self.tables += (
            Table(it.start + shift, it.end + shift, it.header) for it in document.tables
        )
        self.omissions += document.omissions

    def name_from(self, earlier_length: int, name: str, level: int) -> None:
        """Put the paragraphs added since then under a heading that is not in the text."""
        if self.length > earlier_length:
            start = earlier_length + len(PARAGRAPH) if earlier_length else 0
            self.headings.append(Heading(start, level, name, end=start))

    def add_table(
        self,
        rows: Iterable[Iterable[str | Cell]],
        header_rows: int | None = None,
        caption: str | None = None,
    ) -> None:
        """Append a line for each row. A `Cell` can be merged over several columns and rows.

        `header_rows` counts the leading rows that name the columns, and is inferred if not given.
        `caption` is not added to the text. By default it is taken from what stands just above.
        """
        grid = lay_out(rows)
        filled = [number for number, row in enumerate(grid) if any(p.own_text for p in row)]
        if not filled:
            return
        if header_rows is not None:
            header_rows = sum(number < header_rows for number in filled)
        grid = without_spacers([grid[number] for number in filled])
        if header_rows is None:
            header_rows = count_header_rows(grid)
        if caption is None:
            caption = caption_in(self._text_above())
        lines = [row_line([place.own_text for place in row]) for row in grid[:header_rows]]
        lines += (row_line(shown(row)) for row in grid[header_rows:])
        start = self.add(LINE.join(lines))
        self.tables.append(Table(start, self.length, describe(caption, grid[:header_rows])))

    def turn_to_page(self, number: int) -> None:
        """The next text is on this page, counted from 1."""
        self._pages = number

    def build(
        self, doc_id: str, *titles: str | None, metadata: Mapping[str, Any] | None = None
    ) -> Document:
        """The title is the first real one among `titles`, or else the top heading."""
        self._start_pages_at(self.length)
        headings = sorted(self.headings, key=lambda heading: heading.start)
        return Document(
            doc_id,
            "".join(self._parts),
            choose_title(*titles, top_heading([heading for heading in headings if heading.text])),
            tuple(heading for heading in headings if heading.text or heading.start < self.length),
            tuple(self._page_starts),
            metadata or {},
            tables=tuple(self.tables),
            omissions=tuple(self.omissions),
        )

    def _text_above(self) -> str:
        """The last few paragraphs, as far back as the latest table, heading or page."""
        if self._pages > len(self._page_starts):
            return ""
        floor = max(
            self.tables[-1].end if self.tables else 0,
            self.headings[-1].start if self.headings else 0,
            self._page_starts[-1] if self._page_starts else 0,
        )
        recent = "".join(self._parts[-2 * MAX_CAPTION_LINES :])
        return recent[max(0, len(recent) - (self.length - floor)) :]

    def _start_pages_at(self, offset: int) -> None:
        self._page_starts += [offset] * (self._pages - len(self._page_starts))
