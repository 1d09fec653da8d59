"""Puts a page's text in reading order.

The order in which a file draws its text is nearly always the author's. So it stands, except where
the page plainly contradicts it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from latechunk_assets.documents.builder import CELL
from latechunk_assets.documents.formats.pdf.page import WIDE_GAP, Page, Span, reads_leftwards
from latechunk_assets.documents.formats.pdf.tables import with_tables

_MIN_COLUMN_LINES = 4
_MIN_PROSE_WORDS = 4
_MAX_FLOWS = 200
"""A page with more is a map or a chart, which has no order to find."""


def lines_in_order(page: Page) -> list[Span]:
    """Each table counts as one line."""
    flows = _flows(list(_lines(with_tables(replace(page, spans=_untangled(page.spans))))))
    if len(flows) <= _MAX_FLOWS:
        flows = _sorted(flows)
    return [line for flow in flows for line in flow.lines]


def _untangled(spans: list[Span]) -> list[Span]:
    """Separate columns of prose that were drawn a line at a time across the page."""
    jumps = [
        (before, after)
        for before, after in pairwise(spans)
        if after.left > before.right
        and abs(after.baseline - before.baseline) < 1.5 * after.size
        and min(len(before.text.split()), len(after.text.split())) >= _MIN_PROSE_WORDS
    ]
    # Lines of prose start in mid-sentence, and cells of a table seldom do.
    counts = Counter(round(after.left) for _, after in jumps)
    running_on = Counter(round(after.left) for _, after in jumps if after.text[0].islower())
    gutters = sorted(
        x - 2 for x, count in counts.items() if _MIN_COLUMN_LINES <= count <= 3 * running_on[x]
    )
    if not gutters:
        return spans
    ordered: list[Span] = []
    for _, band in groupby(spans, lambda span: any(span.left < x < span.right for x in gutters)):
        ordered += sorted(band, key=lambda span: bisect_right(gutters, span.left))
    return ordered


def _lines(spans: list[Span]) -> Iterator[Span]:
    """Rejoin what shares a line: the cells of a row, or text and its superscripts."""
    pieces: list[Span] = []
    for span in spans:
        if pieces and not _continues(pieces[-1], span):
            yield _joined(pieces)
            pieces = []
        pieces.append(span)
    if pieces:
        yield _joined(pieces)


def _continues(before: Span, after: Span) -> bool:
    if before.is_table or after.is_table:
        return False
    size = max(before.size, after.size)
    return abs(after.baseline - before.baseline) < 0.7 * size and after.left > before.right - size


def _joined(pieces: list[Span]) -> Span:
    if len(pieces) == 1:
        return pieces[0]
    main = max(pieces, key=lambda piece: len(piece.text))
    cells = [pieces[0].text]
    for before, after in pairwise(pieces):
        gap = (after.left - before.right) / main.size
        # Justified text stretches the space after punctuation most.
        if gap > WIDE_GAP * (2 if before.text.rstrip().endswith((".", ",", ";")) else 1):
            cells.append(after.text)
        else:
            # Keep a footnote mark from becoming the last digit of a number.
            digits = before.text[-1].isdigit() and after.text[0].isdigit()
            apart = gap > 0.15 or digits or before.text.endswith(" ")
            cells[-1] = cells[-1].rstrip() + " " * apart + after.text
    # One gap is as often a bullet's or a section number's as a table's.
    separator = CELL if len(cells) > 2 else " "
    text = separator.join([*map(str.strip, cells[:-1]), cells[-1]])
    bold = all(piece.bold for piece in pieces)
    left, right = pieces[0].left, pieces[-1].right
    return replace(main, text=text, left=left, right=right, bold=bold, cells=len(cells))


@dataclass(slots=True)
class _Flow:
    """Lines drawn one below the other: a column, a cell or a caption."""

    lines: list[Span]
    left: float
    right: float

    def leads_to(self, line: Span) -> bool:
        drop = line.baseline - self.lines[-1].last_baseline
        return 0 < drop < 8 * line.size and line.left < self.right and self.left < line.right

    def add(self, line: Span) -> None:
        self.lines.append(line)
        self.left, self.right = min(self.left, line.left), max(self.right, line.right)

    def precedes(self, other: "_Flow") -> bool:
        top, bottom = self.lines[0].baseline, self.lines[-1].last_baseline
        other_top, other_bottom = other.lines[0].baseline, other.lines[-1].last_baseline
        if self.left < other.right and other.left < self.right:
            return bottom < other_top
        side_by_side = top < other_bottom and other_top < bottom
        if not side_by_side or min(len(self.lines), len(other.lines)) < _MIN_COLUMN_LINES:
            return False
        return (self.left < other.left) != reads_leftwards(self.lines[0].text)


def _flows(lines: list[Span]) -> list[_Flow]:
    """A flow ends where it would pass over a table or its caption, which were drawn apart."""
    flows: list[_Flow] = []
    by_height = sorted(lines, key=lambda line: line.baseline)
    baselines = [line.baseline for line in by_height]

    def skips(above: Span, line: Span) -> bool:
        start = bisect_right(baselines, above.baseline + above.size)
        between = by_height[start : bisect_right(baselines, line.baseline - line.size)]
        return any(other.overlaps(above) and other.overlaps(line) for other in between)

    for line in lines:
        if flows and flows[-1].leads_to(line) and not skips(flows[-1].lines[-1], line):
            flows[-1].add(line)
        else:
            flows.append(_Flow([line], line.left, line.right))
    return flows


def _sorted(flows: list[_Flow]) -> list[_Flow]:
    """Keep the drawing order, but bring forward whatever must be read before each flow."""
    waiting = dict(enumerate(flows))
    ordered: list[_Flow] = []

    def place(index: int) -> None:
        flow = waiting.pop(index)
        for other in list(waiting):
            if other in waiting and waiting[other].precedes(flow):
                place(other)
        ordered.append(flow)

    while waiting:
        place(next(iter(waiting)))
    return ordered
