"""The header that goes with each chunk of a table."""

import re
from functools import cache

from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.documents.document import Table

MAX_CAPTION_TOKENS = 64
MAX_COLUMN_TOKENS = 160
MAX_ROW_LABEL_TOKENS = 24
CELL_EDGE = re.compile(r"(?<!\\)\|")


class TableHeaders:
    """Gives the headers of one document's chunks. Ask for them in order."""

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        self._text = text
        self._clip = cache(tokenizer.clip)
        self._row_start = self._counted_to = self._column = 0

    def of(self, table: Table, start: int) -> str:
        """For a chunk that begins inside a long row: its label, and the columns from there on."""
        caption, _, names = table.header.rpartition("\n")
        label = ""
        if column := self._column_at(start, table):
            cells = CELL_EDGE.split(self._text[self._row_start : min(start, self._row_start + 500)])
            first = next((n for n, cell in enumerate(cells) if cell.strip()), 0)
            label = cells[first].strip()
            if len(columns := CELL_EDGE.split(names)) > 1:
                label = ": ".join(
                    filter(None, ["".join(columns[first : first + 1]).strip(), label])
                )
                names = "|".join(columns[column:]).strip()
        lines = (
            self._clip(caption, MAX_CAPTION_TOKENS),
            self._clip(label, MAX_ROW_LABEL_TOKENS),
            self._clip(names, MAX_COLUMN_TOKENS),
        )
        return "\n".join(filter(None, lines))

    def _column_at(self, offset: int, table: Table) -> int:
        """Counts on from the last chunk, as one row can be very long."""
        if offset <= table.start:
            return 0
        if self._counted_to < table.start:
            self._row_start, self._counted_to, self._column = table.start, table.start, 0
        if (line_end := self._text.rfind("\n", self._counted_to, offset)) >= 0:
            self._row_start, self._counted_to, self._column = line_end + 1, line_end + 1, 0
        self._column += len(CELL_EDGE.findall(self._text, self._counted_to, offset))
        self._counted_to = offset
        return self._column
