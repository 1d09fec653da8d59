"""The two chunkers. Every character that is not white space ends up in exactly one chunk."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from latechunk_assets.chunking.edges import Strength, find_edges, rank, split_by_rank
from latechunk_assets.chunking.tokens import Tokenizer, TokenOffsets
from latechunk_assets.config import ChunkerSettings
from latechunk_assets.documents.document import Section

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
    text: str, sections: Sequence[Section], tokenizer: Tokenizer, settings: ChunkerSettings
) -> list[Chunk]:
    packer = _Packer(text, tokenizer.offsets(text), tokenizer, settings.max_tokens)
    split = packer.by_sentence if settings.strategy == "sentence" else packer.by_count
    return [
        Chunk(start, end, *packer.tokens.overlapping(start, end), number, section.headings)
        for number, section in enumerate(sections)
        for start, end in split(section.start, section.end)
    ]


@dataclass(frozen=True, slots=True)
class _Packer:
    text: str
    tokens: TokenOffsets
    tokenizer: Tokenizer
    limit: int

    def by_count(self, start: int, end: int) -> Iterator[Span]:
        return self._pack(start, end, lambda _start, furthest, _end: furthest)

    def by_sentence(self, start: int, end: int) -> Iterator[Span]:
        edges = {start + at: kind for at, kind in find_edges(self.text[start:end]).items()}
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
            yield from self._pack(stretch_start, stretch_end, best_cut)

    def _stretches(self, start: int, end: int, edges: dict[int, Strength]) -> Iterator[Span]:
        cuts = {at: kind for at, kind in edges.items() if kind > Strength.WRAPPED_LINE}
        bounds = [start, *cuts, end]
        in_tokens = self.tokens.ends.searchsorted(bounds, side="right").tolist()
        ranks = [0, *(rank(self.text, at, kind) for at, kind in cuts.items())]
        limit = CHUNKS_PER_STRETCH * self.limit
        for run in split_by_rank(in_tokens[:-1], in_tokens[1:], ranks, limit):
            yield bounds[run.start], bounds[run.stop]

    def _pack(self, start: int, end: int, cut: Callable[[int, int, int], int]) -> Iterator[Span]:
        """Take chunks from the left, each ending where `cut(start, furthest, end)` says."""
        end = self._trim(start, end)
        while first := _NOT_SPACE.search(self.text, start, end):
            start = first.start()
            for budget in range(self.limit, 0, -1):
                furthest = max(start + 1, self.tokens.reach(start, budget, end))
                stop = self._trim(start, end if furthest == end else cut(start, furthest, end))
                if self._fits(start, stop):
                    break
            else:
                stop = start + 1
            yield start, stop
            start = stop

    def _fits(self, start: int, end: int) -> bool:
        """A chunk can take more tokens alone than in its document, and both must fit."""
        alone = self.tokenizer.count(self.text[start:end])
        return max(alone, self.tokens.count(start, end)) <= self.limit

    def _trim(self, start: int, end: int) -> int:
        return start + len(self.text[start:end].rstrip())
