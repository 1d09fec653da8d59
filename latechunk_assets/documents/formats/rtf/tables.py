"""RTF has rows but no columns. Each cell says where its right edge is, and they are lined up."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import takewhile

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.formats.rtf.syntax import Word
from latechunk_assets.documents.grid import Cell, Joins, join_cells

# In twentieths of a point. Edges closer than this are one.
_SAME_EDGE = 80
_JOINS = {"clmrg": Joins.LEFT, "clvmrg": Joins.ABOVE}


@dataclass(slots=True)
class _RowShape:
    left: int = 0
    cells: list[tuple[int, Joins]] = field(default_factory=list)
    is_header: bool = False


class Rows:
    """Collects the rows of one table after another."""

    def __init__(self) -> None:
        self.cells: list[str] = []
        self._rows: list[tuple[list[str], _RowShape]] = []
        self._shape = _RowShape()
        self._joins = Joins.NOTHING

    def take(self, word: Word) -> None:
        match word:
            case ("trowd", _):
                self._shape = _RowShape()
            case ("trleft", left):
                self._shape.left = left
            case ("trhdr", _):
                self._shape.is_header = True
            case ("clmrg" | "clvmrg" as name, _):
                self._joins = _JOINS[name]
            case ("cellx", right):
                self._shape.cells.append((right, self._joins))
                self._joins = Joins.NOTHING
            case ("row", _):
                self._rows.append((self.cells, self._shape))
                self.cells = []

    def add_to(self, builder: DocumentBuilder) -> None:
        if self.cells:
            self.take(Word("row"))
        if not self._rows:
            return
        rows, self._rows = self._rows, []
        edges: list[int] = []
        for edge in sorted({right for _, shape in rows for right, _ in shape.cells}):
            if not edges or edge - edges[-1] > _SAME_EDGE:
                edges.append(edge)
        marked = len(list(takewhile(lambda row: row[1].is_header, rows)))
        cells = join_cells(_spanned(texts, shape, edges) for texts, shape in rows)
        builder.add_table(cells, marked if 0 < marked < len(rows) else None)


def _spanned(texts: list[str], shape: _RowShape, edges: list[int]) -> list[tuple[Cell, Joins]]:
    column = bisect_right(edges, shape.left + _SAME_EDGE)
    cells = [(Cell("", column), Joins.NOTHING)] if column else []
    for at, text in enumerate(texts):
        right, joins = shape.cells[at] if at < len(shape.cells) else (0, Joins.NOTHING)
        width = max(bisect_right(edges, right) - column, 1)
        cells.append((Cell(text, width), joins))
        column += width
    return cells
