"""The head: the few lines that tell a passage which document it is in, and who is meant."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import takewhile

from latechunk_assets.chunking.chunkers import Chunk
from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.encoding.layouts.parties import find_parties

SHORTEST_OPENING = 12


class Heads:
    """The heads of one document's windows."""

    def __init__(self, title: str, text: str, tokenizer: Tokenizer, tokens: int) -> None:
        self._clipped = cache(partial(tokenizer.clip, tokens=tokens))
        self.parties = self._clipped("; ".join(find_parties(text)))
        self._title = self._clipped(_one_line(title))
        opening = _one_line(text.lstrip()[: tokens * 32]).lstrip("# ")
        if self._title and opening.startswith(_one_line(title)):
            opening = opening.removeprefix(_one_line(title)).lstrip()
        room = tokens - tokenizer.count(self._title)
        self._opening = tokenizer.clip(opening, max(room, min(tokens, SHORTEST_OPENING)))

    def above(self, chunks: Sequence[Chunk], *, whole_document: bool = False) -> str:
        """Title, opening, the headings that these chunks share, and the document's parties.

        Each of the last two may take as many tokens as the first two together.
        """
        if whole_document and len(chunks) == 1:
            return _lines(self._title, self._path(chunks))  # The rest would repeat the chunk.
        return _lines(self._title, self._opening, self._path(chunks), self.parties)

    def keywords(self, chunk: Chunk) -> str:
        """The head without the opening, whose words say little about the rest of a document."""
        return _lines(self._title, self._path([chunk]), self.parties)

    def _path(self, chunks: Sequence[Chunk]) -> str:
        levels = zip(*(chunk.headings for chunk in chunks), strict=False)
        shared = (level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
        path = " > ".join(heading for heading in shared if heading != self._title)
        return self._clipped(path)


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip()
