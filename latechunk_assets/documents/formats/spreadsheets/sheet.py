"""The filled cells of a sheet, as every spreadsheet format gives them."""

from dataclasses import dataclass, field

from latechunk_assets.documents.limits import UnreadableFile

MAX_ROWS = 20_000
"""Filled rows in one sheet. More are a data dump, which would take hours or days to encode."""
MAX_CELLS = 1_000_000
"""Filled cells in one file."""


class TooLarge(UnreadableFile):
    """One sheet is past a limit. The others can still be read."""


@dataclass(slots=True)
class Sheet:
    name: str
    room: int = MAX_CELLS
    """How many more cells the file may have."""
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    """The texts by row and then column, both counted from 0."""
    merged: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """The last row and column of each merged cell, by its first."""
    text_boxes: list[str] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    def put(self, row: int, column: int, text: str) -> None:
        if not text.strip():
            return
        self.rows.setdefault(row, {})[column] = text
        self.room -= 1
        if len(self.rows) > MAX_ROWS:
            raise TooLarge(_too_many(f"{MAX_ROWS:,} rows"))
        if self.room < 0:
            raise TooLarge(_too_many(f"{MAX_CELLS:,} cells in a file"))


def _too_many(limit: str) -> str:
    return f"over the limit of {limit}, so taken for a data dump; exclude the file, or split it"
