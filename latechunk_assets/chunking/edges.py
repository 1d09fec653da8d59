"""Places to cut a text, and a way to choose among them that an edit elsewhere does not disturb."""

import re
import zlib
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
import sentencex

from latechunk_assets.arrays import Ints

_GAP_WITH_BREAK = re.compile(r"[\n\f]\s*")
_ROW_OR_SENTENCE_GAP = re.compile(r"\n\s*|[.!?] (?=\w)|[。！？](?=\w)")
_NOT_SPACE = re.compile(r"\S")
_TABLE_ROW = re.compile(r"^(?=.*(?:\| | \||\t\S)).*", re.MULTILINE)


class Strength(IntEnum):
    WRAPPED_LINE = 1
    SENTENCE = 2
    LINE = 3
    """A line that ends a sentence, a speaker's turn or a table row."""
    PARAGRAPH = 4
    SECTION = 5


def find_edges(text: str) -> dict[int, Strength]:
    """The offsets at which a sentence, line or paragraph begins, in order."""
    in_table = np.zeros(len(text) + 1, dtype=bool)
    for row in _TABLE_ROW.finditer(text):
        in_table[row.start() + 1 : row.end() + 1] = True
    edges = {
        start: Strength.WRAPPED_LINE if in_table[start] else Strength.SENTENCE
        for start in _sentence_starts(text)
    }
    for gap in _GAP_WITH_BREAK.finditer(text):
        if gap.group().count("\n") > 1:
            edges[gap.end()] = Strength.PARAGRAPH
        elif gap.end() in edges or in_table[gap.start()]:
            edges[gap.end()] = Strength.LINE
        else:
            edges[gap.end()] = Strength.WRAPPED_LINE
    return {offset: edges[offset] for offset in sorted(edges) if 0 < offset < len(text)}


def find_row_edges(text: str, start: int, rows_from: int, end: int) -> dict[int, Strength]:
    """The edges of a table that ends the text from `start` to `end`, in order."""
    edges = {rows_from: Strength.PARAGRAPH} if start < rows_from < end else {}
    for gap in _ROW_OR_SENTENCE_GAP.finditer(text, rows_from, end):
        if gap.end() < end:
            edges[gap.end()] = Strength.LINE if "\n" in gap[0] else Strength.WRAPPED_LINE
    return edges


def _sentence_starts(text: str) -> Iterator[int]:
    for sentence in sentencex.get_sentence_boundaries("en", text):
        if first := _NOT_SPACE.search(sentence["text"]):
            yield sentence["start_index"] + first.start()


def strength_before(text: str, previous_end: int, start: int) -> Strength:
    """The strength of the edge between two neighbouring chunks of one section."""
    breaks = text.count("\n", previous_end, start)
    return (Strength.SENTENCE, Strength.LINE, Strength.PARAGRAPH)[min(breaks, 2)]


def rank(text: str, offset: int, strength: Strength) -> int:
    """Stronger edges rank higher. Among equals, the text that follows decides, not its place."""
    return strength << 32 | zlib.crc32(text[offset : offset + 64].encode())


def split_by_rank(
    starts: Sequence[int], ends: Sequence[int], ranks: Sequence[int], limit: int
) -> Iterator[range]:
    """Group consecutive pieces into runs of at most `limit` tokens, in order.

    A run that is too long is cut before its highest-ranked piece, again and again. So an
    insertion changes the run that it lands in and seldom another, where filling runs from the
    left would move every later cut. A piece that is longer than `limit` is a run of its own.
    """
    start_of, end_of, rank_of = (np.array(each, dtype=np.int64) for each in (starts, ends, ranks))
    pending = [range(len(starts))] if len(starts) else []
    while pending:
        run = pending.pop()
        if len(run) == 1 or end_of[run[-1]] - start_of[run[0]] <= limit:
            yield run
            continue
        cuts = np.arange(run.start + 1, run.stop)
        room = np.minimum(start_of[cuts] - start_of[run[0]], end_of[run[-1]] - start_of[cuts])
        cut = _best(cuts[room >= min(limit // 4, room.max())], rank_of)
        pending += [range(cut, run.stop), range(run.start, cut)]


def _best(cuts: Ints, rank_of: Ints) -> int:
    # Repeated text ties, and halving it keeps the work near linear.
    tied = cuts[rank_of[cuts] == rank_of[cuts].max()]
    return int(tied[len(tied) // 2])
