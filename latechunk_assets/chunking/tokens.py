"""The model's tokenizer, and the way between character offsets and token offsets."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tokenizers

from latechunk_assets.arrays import Ints

# A tokenizer needs about a hundred times its input in memory, so it gets long text in blocks.
BLOCK_CHARACTERS = 100_000


@dataclass(frozen=True, slots=True)
class TokenOffsets:
    """Where each token lies in a text. Several tokens can share one character."""

    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def overlapping(self, start: int, end: int) -> tuple[int, int]:
        """The half-open range of tokens that hold any part of `text[start:end]`."""
        first = int(self.ends.searchsorted(start, side="right"))
        return first, max(first, int(self.starts.searchsorted(end)))

    def count(self, start: int, end: int) -> int:
        first, last = self.overlapping(start, end)
        return last - first

    def reach(self, start: int, tokens: int, end: int) -> int:
        """The furthest offset, up to `end`, that is at most `tokens` tokens past `start`."""
        beyond = self.overlapping(start, end)[0] + tokens
        return min(end, int(self.starts[beyond])) if beyond < len(self) else end


@dataclass(frozen=True, slots=True)
class ModelInput:
    """A text as the model reads it: its tokens, between the model's special tokens."""

    ids: Ints
    offsets: TokenOffsets
    leading_specials: int

    def positions(self, start: int, end: int) -> tuple[int, int]:
        """The range of `ids` that holds the characters from `start` to `end`."""
        first, last = self.offsets.overlapping(start, end)
        return first + self.leading_specials, last + self.leading_specials


class Tokenizer:
    def __init__(self, file: Path) -> None:
        self._backend = tokenizers.Tokenizer.from_file(str(file))
        self._backend.no_truncation()
        self._backend.no_padding()
        # A document that spells out "[SEP]" means those five characters.
        self._backend.encode_special_tokens = True
        specials = self._backend.encode("a").special_tokens_mask
        self._leading_specials = specials.index(0)
        self._trailing_specials = specials[::-1].index(0)

    def offsets(self, text: str) -> TokenOffsets:
        blocks = [
            _pairs(self._backend.encode(text[start:end], add_special_tokens=False).offsets) + start
            for start, end in _blocks(text)
        ]
        return _token_offsets(np.concatenate(blocks))

    def count(self, text: str) -> int:
        return len(self._backend.encode(text, add_special_tokens=False))

    def clip(self, text: str, tokens: int) -> str:
        """The start of `text`, up to `tokens` tokens long."""
        opening = text[: max(0, tokens) * 32]
        if not opening:
            return ""
        return opening[: self.offsets(opening).reach(0, tokens, len(opening))].rstrip()

    def model_input(self, text: str) -> ModelInput:
        encoding = self._backend.encode(text)
        own = slice(self._leading_specials, len(encoding) - self._trailing_specials)
        offsets = _token_offsets(_pairs(encoding.offsets[own]))
        return ModelInput(np.array(encoding.ids, dtype=np.int64), offsets, self._leading_specials)


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Cut before a space, where no tokenizer joins what is on either side."""
    start = 0
    while (end := start + BLOCK_CHARACTERS) < len(text):
        space = text.rfind(" ", start + BLOCK_CHARACTERS // 2, end)
        end = space if space > 0 else end
        yield start, end
        start = end
    yield start, len(text)


def _pairs(offsets: list[tuple[int, int]]) -> Ints:
    return np.array(offsets, dtype=np.int64).reshape(-1, 2)


def _token_offsets(pairs: Ints) -> TokenOffsets:
    # Normalization can reorder combining marks, and the searches need sorted offsets.
    return TokenOffsets(np.maximum.accumulate(pairs[:, 0]), np.maximum.accumulate(pairs[:, 1]))
