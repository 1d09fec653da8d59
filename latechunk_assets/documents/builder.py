"""Collects the text of a structured file, and notes where its headings and pages begin."""

from collections.abc import Iterable

from latechunk_assets.documents.document import Document, Heading
from latechunk_assets.documents.titles import choose_title, top_heading

PARAGRAPH = "\n\n"
LINE = "\n"
CELL = " | "


class DocumentBuilder:
    def __init__(self) -> None:
        self.headings: list[Heading] = []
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
        if name := one_line(text):
            self.headings.append(Heading(self.add(name), level, name, end=self.length))

    def name_from(self, earlier_length: int, name: str, level: int) -> None:
        """Put the paragraphs added since then under a heading that is not in the text."""
        if self.length > earlier_length:
            start = earlier_length + len(PARAGRAPH) if earlier_length else 0
            self.headings.append(Heading(start, level, name, end=start))

    def add_table(self, rows: Iterable[Iterable[str]]) -> None:
        self.add(LINE.join(filter(None, map(table_row, rows))))

    def turn_to_page(self, number: int) -> None:
        """The next text is on this page, counted from 1."""
        self._pages = number

    def build(self, doc_id: str, *titles: str | None) -> Document:
        """The title is the first real one among `titles`, or else the top heading."""
        self._start_pages_at(self.length)
        headings = tuple(sorted(self.headings, key=lambda heading: heading.start))
        title = choose_title(*titles, top_heading(headings))
        return Document(doc_id, "".join(self._parts), title, headings, tuple(self._page_starts))

    def _start_pages_at(self, offset: int) -> None:
        self._page_starts += [offset] * (self._pages - len(self._page_starts))


def table_row(cells: Iterable[str]) -> str:
    """One line for a row. An empty cell keeps its place, as the next value is not its column's."""
    texts = [one_line(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return CELL.join(texts).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())
