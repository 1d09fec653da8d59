"""The head: the few lines that tell a passage which document it is in, and who is meant."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import takewhile

from latechunk_assets.chunking.chunkers import Chunk
from latechunk_assets.chunking.embedded_data import without_data
from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.documents.builder import one_line

# The most tokens for a title, for a path of headings, and for a head where the opening is near.
LINE_TOKENS = 32
SHORTEST_OPENING = 12
OPENING_CHARACTERS = 10_000


class Heads:
    """The heads of one document's windows. Title and opening take `tokens` together."""

    def __init__(self, title: str, text: str, tokenizer: Tokenizer, tokens: int) -> None:
        line_tokens = min(tokens, LINE_TOKENS)
        self._clipped = cache(partial(tokenizer.clip, tokens=line_tokens))
        self._title = self._clipped(one_line(title))
        opening = one_line(without_data(text.lstrip()[:OPENING_CHARACTERS])).lstrip("# ")
        if self._title and opening.startswith(one_line(title)):
            opening = opening.removeprefix(one_line(title)).lstrip()
        taken, least = tokenizer.count(self._title), min(tokens, SHORTEST_OPENING)
        self._opening = tokenizer.clip(opening, max(tokens - taken, least))
        self._first_words = tokenizer.clip(self._opening, max(line_tokens - taken, least))

    def above(self, chunks: Sequence[Chunk], *, is_brief: bool, is_alone: bool) -> str:
        """Title, opening, and the headings that these chunks share.

        A document's first chunks are its opening, so they need little of it, and a lone one none.
        """
        opening = self._first_words if is_brief else self._opening
        lines = (self._title, "" if is_alone else opening, self._path(chunks))
        return "\n".join(filter(None, lines))

    def _path(self, chunks: Sequence[Chunk]) -> str:
        levels = zip(*(chunk.headings for chunk in chunks), strict=False)
        shared = (level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
        path = " > ".join(heading for heading in shared if heading != self._title)
        return self._clipped(path)


def under_header(header: str, text: str) -> str:
    """A table's rows, below those lines of its header that they do not hold themselves."""
    return "\n".join([*(line for line in header.splitlines() if line not in text), text])
