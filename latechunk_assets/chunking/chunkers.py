"""The two chunkers. All but white space and embedded data ends up in exactly one chunk."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from latechunk_assets.chunking.edges import (
    Strength,
    find_edges,
    find_row_edges,
    rank,
    split_by_rank,
)
from latechunk_assets.chunking.embedded_data import data_spans
from latechunk_assets.chunking.table_headers import TableHeaders
from latechunk_assets.chunking.tokens import Tokenizer, TokenOffsets
from latechunk_assets.config import ChunkerSettings
from latechunk_assets.documents.document import Section, Table

# Packing starts afresh within this many chunks, which bounds how far an edit can shift them.
CHUNKS_PER_STRETCH = 10
# Each kind of edge, best first, and how full a chunk must be to end there.
PREFERENCES = (
    (Strength.PARAGRAPH, 0.4),
    (Strength.LINE, 0.6),
    (Strength.SENTENCE, 0.0),
    (Strength.WRAPPED_LINE, 0.4),
)
_NOT_SPACE = re.compile(r"\S")
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Chunk:
    start: int
    end: int
    token_start: int
    token_end: int
    section: int
    headings: tuple[str, ...] = ()
    table_header: str = ""
    """The caption, units and column headers of the table that the chunk is part of."""


def chunk_text(
    text: str,
    sections: Sequence[Section],
    tokenizer: Tokenizer,
    settings: ChunkerSettings,
    tables: Sequence[Table] = (),
) -> list[Chunk]:
    packer = _Packer(text, tokenizer.offsets(text), tokenizer, settings.max_tokens)
    headers = TableHeaders(text, tokenizer)
    chunks = []
    for number, start, end, table in _parts(text, sections, tables):
        rows_from = max(start, table.start) if table else end
        split = packer.by_sentence if settings.strategy == "sentence" else packer.by_count
        for first, last in split(start, end, rows_from):
            header = headers.of(table, first) if table and last > rows_from else ""
            tokens = packer.tokens.overlapping(first, last)
            chunks.append(Chunk(first, last, *tokens, number, sections[number].headings, header))
    return chunks


def _parts(
    text: str, sections: Sequence[Section], tables: Sequence[Table]
) -> Iterator[tuple[int, int, int, Table | None]]:
    """Each section's number with its stretches, and the table that a stretch ends in.

    A stretch ends with a table, so that a chunk has one header, and before embedded data.
    """
    tables = sorted(tables, key=lambda table: table.end)
    table_ends = [table.end for table in tables]
    gaps = sorted([*data_spans(text), *((end, end) for end in table_ends)])
    gap_ends = list(accumulate((end for _, end in gaps), max))
    for number, section in enumerate(sections):
        start, following = section.start, bisect_right(gap_ends, section.start)
        while start < section.end:
            end, resume = gaps[following] if following < len(gaps) else (section.end,) * 2
            end = min(end, section.end)
            if start < end:
                at = bisect_left(table_ends, end)
                in_table = at < len(tables) and tables[at].start < end
                yield number, start, end, tables[at] if in_table else None
            start, following = max(start, resume), following + 1


@dataclass(frozen=True, slots=True)
class _Packer:
    """Splits the text from `start` to `end`, in which a table's rows begin at `rows_from`."""

    text: str
    tokens: TokenOffsets
    tokenizer: Tokenizer
    limit: int

    def by_count(self, start: int, end: int, rows_from: int) -> Iterator[Span]:
        return self._pack(start, end, rows_from, lambda _start, furthest, _end: furthest)

    def by_sentence(self, start: int, end: int, rows_from: int) -> Iterator[Span]:
        edges = {start + at: kind for at, kind in find_edges(self.text[start:rows_from]).items()}
        edges |= find_row_edges(self.text, start, rows_from, end)
        offsets = list(edges)

        def best_cut(start: int, furthest: int, end: int) -> int:
            within = offsets[bisect_right(offsets, start) : bisect_right(offsets, furthest + 1)]
            # A cut that leaves a scrap is the last resort, within each kind of edge.
            within.sort(key=lambda at: self.tokens.count(at, end) >= self.limit // 4)
            for strength, fill in PREFERENCES:
                for at in reversed(within):
                    if edges[at] >= strength and self.tokens.count(start, at) >= fill * self.limit:
                        return at
            words = _UP_TO_LAST_SPACE.match(self.text, start, furthest + 1)
            return words.end() if words else furthest

        for stretch_start, stretch_end in self._stretches(start, end, edges):
            yield from self._pack(stretch_start, stretch_end, rows_from, best_cut)

    def _stretches(self, start: int, end: int, edges: dict[int, Strength]) -> Iterator[Span]:
        cuts = {at: kind for at, kind in edges.items() if kind > Strength.WRAPPED_LINE}
        bounds = [start, *cuts, end]
        in_tokens = self.tokens.ends.searchsorted(bounds, side="right").tolist()
        ranks = [0, *(rank(self.text, at, kind) for at, kind in cuts.items())]
        limit = CHUNKS_PER_STRETCH * self.limit
        for run in split_by_rank(in_tokens[:-1], in_tokens[1:], ranks, limit):
            yield bounds[run.start], bounds[run.stop]

    def _pack(
        self, start: int, end: int, rows_from: int, cut: Callable[[int, int, int], int]
    ) -> Iterator[Span]:
        """Take chunks from the left, each ending where `cut(start, furthest, end)` says."""
        end = self._trim(start, end)
        while first := _NOT_SPACE.search(self.text, start, end):
            # The rest of a long row stands alone, since its header names only its own columns.
            inside_row = start > rows_from and "\n" not in self.text[start - 1 : first.start()]
            start = first.start()
            for budget in range(self.limit, 0, -1):
                furthest = max(start + 1, self.tokens.reach(start, budget, end))
                if inside_row and (row_end := self.text.find("\n", start, furthest + 1)) > 0:
                    stop = row_end
                elif furthest == end:
                    stop = end
                else:
                    stop = cut(start, furthest, end)
                    if stop > rows_from:
                        stop = self._between_rows(start, stop, rows_from)
                stop = self._trim(start, stop)
                if self._fits(start, stop):
                    break
            else:
                stop = start + 1
            yield start, stop
            start = stop

    def _between_rows(self, start: int, stop: int, rows_from: int) -> int:
        """Move a cut back to the end of a row or, in a row too long for a chunk, of a cell."""
        if (row_end := self.text.rfind("\n", max(start, rows_from - 1), stop + 1)) > start:
            return row_end
        cell_end = self.text.rfind(" | ", start, stop + 1) + len(" |")
        is_worth_it = cell_end > start and 2 * self.tokens.count(start, cell_end) >= self.limit
        return cell_end if is_worth_it else stop

    def _fits(self, start: int, end: int) -> bool:
        """A chunk can take more tokens alone than in its document, and both must fit."""
        spare = self.limit - self.tokens.count(start, end)
        if spare < 0:
            return False
        # Only its outer words can be split otherwise, at worst into a token for each letter.
        chunk = self.text[start:end]
        outer = chunk.partition(" ")[0] + " " + chunk.rpartition(" ")[2]
        return (outer.isascii() and len(outer) < spare) or self.tokenizer.count(chunk) <= self.limit

    def _trim(self, start: int, end: int) -> int:
        return start + len(self.text[start:end].rstrip())
