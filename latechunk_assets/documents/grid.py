"""Lays a table's cells out in columns, and writes each row as a line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from latechunk_assets.documents.limits import enforce

CELL = " | "
MAX_CELLS = 10_000_000
MAX_SPAN = 1000
MAX_REPEATED_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell that may be merged. As in HTML, its row and those below omit the places it covers."""

    text: str
    columns: int = 1
    rows: int = 1


class Joins(Enum):
    NOTHING = auto()
    LEFT = auto()
    ABOVE = auto()


@dataclass(frozen=True, slots=True)
class Place:
    """One column of one row, with the text of the cell that covers it."""

    text: str = ""
    from_left: bool = False
    from_above: bool = False

    @property
    def own_text(self) -> str:
        return "" if self.from_left or self.from_above else self.text


Row = list[Place]
_EMPTY = Place()


def join_cells(rows: Iterable[Iterable[tuple[Cell, Joins]]]) -> list[list[Cell]]:
    """For formats that store every cell, and mark those that are part of a neighbour."""
    joined: list[list[Cell]] = []
    above: dict[int, tuple[list[Cell], int]] = {}  # By column: the row and place of its cell.
    for row in rows:
        cells: list[Cell] = []
        here, column = {}, 0
        for cell, joins in row:
            if joins is Joins.ABOVE and column in above:
                its_row, at = here[column] = above[column]
                its_row[at] = replace(its_row[at], rows=its_row[at].rows + 1)
            elif joins is Joins.LEFT and cells:
                cells[-1] = replace(cells[-1], columns=cells[-1].columns + cell.columns)
            else:
                here[column] = cells, len(cells)
                cells.append(cell)
            column += cell.columns
        joined.append(cells)
        above = here
    return joined


def lay_out(rows: Iterable[Iterable[str | Cell]]) -> list[Row]:
    grid: list[Row] = []
    hanging: dict[int, tuple[Place, int]] = {}  # By column: what hangs down, and to which row.
    places = 0
    for number, cells in enumerate(rows):
        hanging = {column: held for column, held in hanging.items() if held[1] >= number}
        row: Row = []
        for given in cells:
            while len(row) in hanging:
                row.append(hanging[len(row)][0])
            cell = Cell(given) if isinstance(given, str) else given
            text = one_line(cell.text)
            for step in range(min(max(cell.columns, 1), MAX_SPAN)):
                if cell.rows > 1:
                    hanging[len(row)] = Place(text, step > 0, True), number + cell.rows - 1
                row.append(Place(text, step > 0) if text else _EMPTY)
            enforce(places + len(row), MAX_CELLS, "cells in a table")
        for column in range(len(row), max(hanging, default=-1) + 1):
            row.append(hanging[column][0] if column in hanging else _EMPTY)
        places += len(row)
        enforce(places, MAX_CELLS, "cells in a table")
        grid.append(row)
    return grid


def without_spacers(grid: list[Row]) -> list[Row]:
    """Drop the columns that hold nothing but the tails of merged cells. They only set widths."""
    spacers = {at for row in grid for at, place in enumerate(row) if place.from_left}
    if not spacers:
        return grid
    spacers -= {at for row in grid for at, place in enumerate(row) if place.own_text}
    return [[place for at, place in enumerate(row) if at not in spacers] for row in grid]


def shown(row: Row) -> list[str]:
    """A cell that is merged downwards is said again, since any row may begin a chunk."""
    return [
        place.own_text if place.from_left or len(place.text) > MAX_REPEATED_LENGTH else place.text
        for place in row
    ]


def row_line(texts: Sequence[str]) -> str:
    """An empty cell keeps its place, as the next value is not its column's."""
    cells = [text.replace("|", r"\|") for text in texts]
    while cells and not cells[-1]:
        cells.pop()
    return CELL.join(cells).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())
