"""Joins the lines of a table's body into rows, where its cells wrap."""

from itertools import pairwise
from statistics import median

from latechunk_assets.documents.formats.pdf.page import Page, Span
from latechunk_assets.documents.formats.pdf.paragraphs import unwrapped
from latechunk_assets.documents.formats.pdf.tables.cells import Line, is_figure, rules_between
from latechunk_assets.documents.formats.pdf.tables.columns import Columns

Cells = dict[int, list[Span]]
"""The lines of each cell, by its first column."""


def body_rows(lines: list[Line], columns: Columns, page: Page) -> list[list[str]]:
    placed = [_placed(line, columns) for line in lines]
    steps = [after.baseline - before.baseline for before, after in pairwise(lines)]
    ruled = [_is_ruled(before, after, page) for before, after in pairwise(lines)]
    pitch = _pitch(placed, steps)
    rules_part_rows = _bands_are_rows(placed, ruled, max_openings=2)
    if not any(ruled):
        # The padding of cells parts rows as well as rules do.
        padded = [step > 1.35 * line.size for step, line in zip(steps, lines[1:], strict=True)]
        if rules_part_rows := _bands_are_rows(placed, padded, max_openings=1) and not any(
            0 in cells and len(cells) == 1 for cells in placed
        ):
            ruled = padded
    rows = placed[:1]
    for cells, line, step, rule in zip(placed[1:], lines[1:], steps, ruled, strict=True):
        row = rows[-1]
        if rule or _has_figures_in_common(row, cells):
            joins = False
        elif step < 0.85 * line.size:
            joins = True  # Cells that are centred in their row's height.
        elif set(row) == {0} and _is_subheading(row[0][-1], cells):
            joins = False
        else:
            close = step < min(0.88 * pitch, 1.4 * line.size)
            joins = rules_part_rows or (step < 1.7 * line.size and _goes_on(row, cells, close))
        if joins:
            for column, spans in cells.items():
                row.setdefault(column, []).extend(spans)
        else:
            rows.append(cells)
    return [
        [unwrapped([span.text for span in row.get(at, ())]) for at in range(len(columns))]
        for row in rows
    ]


def _pitch(placed: list[Cells], steps: list[float]) -> float:
    """The distance between rows, whether their figures stand on their first line or their last."""
    sides = (
        [step for step, cells in zip(steps, lines, strict=True) if _is_full(cells)]
        for lines in (placed[1:], placed[:-1])
    )
    return max((median(side) for side in sides if side), default=0.0)


def _placed(line: Line, columns: Columns) -> Cells:
    cells: Cells = {}
    is_label = len(line.cells) == 1 and columns.of(line.cells[0]).start == 0
    for cell in line.cells if is_label else columns.parted(line):
        reach = columns.of(cell)
        # A long figure reaches to the left of its column, and a long label to the right.
        at = reach[-1] if is_figure(cell.text) and reach.start in cells else reach.start
        cells.setdefault(at, []).append(cell)
    return cells


def _is_ruled(above: Line, below: Line, page: Page) -> bool:
    """Whether a rule parts two lines. One that only underlines a word does not."""
    return any(
        rule.start < cell.centre < rule.end
        and all(
            abs(rule.start - over.left) + abs(rule.end - over.right) > 3 for over in above.cells
        )
        for rule in rules_between(page, above.cells[0], below.cells[0])
        for cell in below.cells
    )


def _is_subheading(label: Span, below: Cells) -> bool:
    return label.text.endswith(":") or (0 in below and label.bold != below[0][0].bold)


def _is_full(cells: Cells) -> bool:
    return 0 in cells and len(cells) > 1


def _bands_are_rows(placed: list[Cells], ruled: list[bool], max_openings: int) -> bool:
    """Whether every row has a rule or a shade of its own, so that what shares one is one row."""
    bands = [[placed[0]]] if placed else []
    for cells, rule in zip(placed[1:], ruled, strict=True):
        if rule:
            bands.append([])
        bands[-1].append(cells)
    return len(bands) > 1 and not any(_holds_several_rows(it, max_openings) for it in bands)


def _holds_several_rows(band: list[Cells], max_openings: int) -> bool:
    figures = [at for cells in band for at, spans in cells.items() if is_figure(spans[0].text)]
    openings = [
        cells
        for cells in band
        if _is_full(cells) and not any(spans[0].text[0].islower() for spans in cells.values())
    ]
    return len(figures) > len(set(figures)) or len(openings) > max_openings


def _has_figures_in_common(row: Cells, cells: Cells) -> bool:
    return any(
        at in row and is_figure(spans[0].text) and is_figure(row[at][-1].text)
        for at, spans in cells.items()
    )


def _goes_on(row: Cells, cells: Cells, close: bool) -> bool:
    """Whether a line goes on with the row above, where no rule tells."""
    shared = [(row[at][-1], spans[0]) for at, spans in cells.items() if at in row]
    if any(is_figure(above.text) or is_figure(below.text) for above, below in shared):
        return False
    if any(row[at][-1].text.endswith("-") for at in cells if at in row) and not _is_full(cells):
        return True
    if 0 not in cells:
        return bool(shared) or close or set(row) == {0}
    if 0 not in row or row[0][-1].bold != cells[0][0].bold:
        return False
    label, rest = row[0][-1].text, cells[0][0].text
    if _is_full(row) and _is_full(cells):
        wraps = all(below.text[0].islower() for _, below in shared) and row[0][0].text[0].isupper()
        return wraps and len(shared) == len(cells)
    if rest[0].islower() and not row[0][0].text[0].islower():
        return True
    unfinished = label.endswith((",", ";", "&", " and", " of", " to", " for", " in", " from"))
    unclosed = label.count("(") > label.count(")")
    return unfinished or unclosed or (close and not rest.endswith(":"))
