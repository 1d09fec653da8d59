"""The methods. Each is a way to lay a document's chunks out in windows, and nothing more.

A layout yields windows whose pooled vectors, one after another, are those of the chunks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from latechunk_assets.choices import Layout
from latechunk_assets.chunking.chunkers import Chunk
from latechunk_assets.chunking.edges import Strength, rank, split_by_rank, strength_before
from latechunk_assets.chunking.embedded_data import without_data
from latechunk_assets.chunking.tokens import Tokenizer, TokenOffsets
from latechunk_assets.encoding.layouts.head import Heads, under_header
from latechunk_assets.encoding.layouts.windows import HIDDEN, Segment, Window
from latechunk_assets.encoding.models.profiles import Profile
from latechunk_assets.errors import UsageError

FEWEST_CHUNKS_IN_CONTEXT = 3
# Room for a prompt, special tokens, and the few tokens that a cut can add.
FRAME_TOKENS = 32
# The shares of the context that `late` gives to the overlap on each side, and to the title.
OVERLAP_SHARE = TITLE_SHARE = 1 / 16
# The most that a head, and a table's header, may take of it.
HEAD_SHARE, HEADER_SHARE = 1 / 8, 1 / 16


@dataclass(frozen=True, slots=True)
class Layouts:
    tokenizer: Tokenizer
    profile: Profile

    def windows(
        self, layout: Layout, title: str, text: str, chunks: Sequence[Chunk]
    ) -> Iterator[Window]:
        lay_out = {
            "focused": self._focused,
            "late": self._late,
            "naive": self._naive,
            "naive+head": self._naive_with_head,
        }[layout]
        return lay_out(title, text, chunks) if chunks else iter(())

    def query(self, text: str) -> Window:
        segment = self._segment(text, self.profile.query_prompt)
        if len(segment.ids) > self.profile.context:
            raise UsageError(
                f"The query has {len(segment.ids):,} tokens, and the model reads "
                f"{self.profile.context:,}. Shorten it."
            )
        return Window.of([segment], role="query")

    def query_offsets(self, text: str) -> TokenOffsets:
        """Where in a query each of its own tokens lies."""
        prompt = self.profile.query_prompt
        offsets = self.tokenizer.model_input(prompt + text).offsets
        own = slice(*offsets.overlapping(len(prompt), len(prompt) + len(text)))
        return TokenOffsets(offsets.starts[own] - len(prompt), offsets.ends[own] - len(prompt))

    def heads(self, title: str, text: str) -> Heads:
        tokens = min(self.profile.head_tokens, int(self.profile.context * HEAD_SHARE))
        return Heads(title, text, self.tokenizer, tokens)

    def _naive(self, title: str, text: str, chunks: Sequence[Chunk]) -> Iterator[Window]:
        for chunk in chunks:
            yield Window.of([self._passage(self._readable(text, chunk))])

    def _naive_with_head(self, title: str, text: str, chunks: Sequence[Chunk]) -> Iterator[Window]:
        heads = self.heads(title, text)
        for chunk in chunks:
            # Pooled with the chunk, a long head would drown it.
            head = heads.above([chunk], is_brief=True, is_alone=len(chunks) == 1)
            yield Window.of([self._passage(f"{head}\n\n{self._readable(text, chunk)}".lstrip())])

    def _focused(self, title: str, text: str, chunks: Sequence[Chunk]) -> Iterator[Window]:
        heads = self.heads(title, text)
        for run in _runs(text, chunks, min(self.profile.window, self.profile.context)):
            yield from self._focused_windows(heads, text, chunks, run)

    def _focused_windows(
        self, heads: Heads, text: str, chunks: Sequence[Chunk], run: range
    ) -> Iterator[Window]:
        own = chunks[run.start : run.stop]
        exposure = -self.profile.damping
        segments = [self._passage(self._readable(text, chunk), exposure) for chunk in own]
        if head := heads.above(own, is_brief=run.start == 0, is_alone=len(chunks) == 1):
            # Standing apart, it is as visible to the first chunk as to the others.
            segments.insert(
                0, replace(self._passage(head, 0), pools=(), owns=(), stands_apart=True)
            )
        window = Window.of(segments)
        if window.positions[-1] < self.profile.context or len(run) == 1:
            yield window
        else:  # The head and each segment's own frame made it too long.
            for half in (run[: len(run) // 2], run[len(run) // 2 :]):
                yield from self._focused_windows(heads, text, chunks, half)

    def _late(self, title: str, text: str, chunks: Sequence[Chunk]) -> Iterator[Window]:
        context, text = self.profile.context, without_data(text)
        title = self.tokenizer.clip(title.strip(), int(context * TITLE_SHARE))
        prefix = self.profile.document_prompt + (f"{title}\n\n" if title else "")
        if chunks[-1].token_end <= context:
            whole = self._late_window(prefix, text, 0, len(text), chunks)
            if len(whole) <= context:
                yield whole
                return
        overlap = int(context * OVERLAP_SHARE)
        limit = context - 2 * overlap - self.tokenizer.count(prefix) - FRAME_TOKENS
        for run in _runs(text, chunks, limit):
            own = chunks[run.start : run.stop]
            first, last = run[0], run[-1]
            while first > 0 and own[0].token_start - chunks[first - 1].token_start <= overlap:
                first -= 1
            while (
                last + 1 < len(chunks) and chunks[last + 1].token_end - own[-1].token_end <= overlap
            ):
                last += 1
            yield self._late_window(prefix, text, chunks[first].start, chunks[last].end, own)

    def _late_window(
        self, prefix: str, text: str, start: int, end: int, pooled: Sequence[Chunk]
    ) -> Window:
        read = self.tokenizer.model_input(prefix + text[start:end])
        shift = len(prefix) - start
        spans = (read.positions(chunk.start + shift, chunk.end + shift) for chunk in pooled)
        # Some tokenizers drop control characters. A chunk of nothing else takes the next token.
        pools = tuple((first, max(last, first + 1)) for first, last in spans)
        return Window.of([Segment(read.ids, pools, owns=pools)])

    def _readable(self, text: str, chunk: Chunk) -> str:
        """A chunk, below as much of its table's header as the model has room for."""
        own, context = text[chunk.start : chunk.end], self.profile.context
        spare = context - FRAME_TOKENS - (chunk.token_end - chunk.token_start)
        header = self.tokenizer.clip(
            chunk.table_header, min(int(context * HEADER_SHARE), spare // 2)
        )
        return under_header(header, own)

    def _passage(self, text: str, exposure: float = HIDDEN) -> Segment:
        return self._segment(text, self.profile.document_prompt, exposure)

    def _segment(self, text: str, prompt: str, exposure: float = HIDDEN) -> Segment:
        """A text as the model was trained to read and pool it."""
        read = self.tokenizer.model_input(prompt + text)
        pool = (0, 1 if self.profile.pooling == "cls" else len(read.ids))
        own = read.positions(len(prompt), len(prompt) + len(text))
        return Segment(read.ids, (pool,), own, exposure, owns=(own,))


def largest_chunk(profile: Profile, layout: Layout) -> int:
    chunks = {"naive": 1, "naive+head": 2}.get(layout, FEWEST_CHUNKS_IN_CONTEXT)
    return (profile.context - FRAME_TOKENS) // chunks


def check_context(name: str, profile: Profile, layout: Layout, max_tokens: int) -> None:
    """Refuse a model that could not show a chunk its neighbours, or even hold it."""
    if max_tokens > (largest := largest_chunk(profile, layout)):
        need = "a chunk" if layout == "naive" else "several chunks"
        raise UsageError(
            f"{name} reads {profile.context:,} tokens at once: too few for the {layout} method, "
            f"which needs room for {need} of {max_tokens:,}. "
            f"Choose a model with a longer context, or set chunker.max_tokens to {largest} or less."
        )


def _runs(text: str, chunks: Sequence[Chunk], limit: int) -> Iterator[range]:
    """Group chunks into runs of at most `limit` tokens, cut at sections first."""
    ranks = [0] + [
        rank(
            text,
            chunk.start,
            strength_before(text, previous.end, chunk.start)
            if chunk.section == previous.section
            else Strength.SECTION,
        )
        for previous, chunk in pairwise(chunks)
    ]
    starts, ends = [chunk.token_start for chunk in chunks], [chunk.token_end for chunk in chunks]
    return split_by_rank(starts, ends, ranks, limit)
