"""What is kept of a pass of the model."""

from dataclasses import dataclass

from latechunk_assets.arrays import Floats
from latechunk_assets.chunking.tokens import TokenOffsets


@dataclass(frozen=True, slots=True)
class Encoded:
    """A window's chunks."""

    vectors: Floats
    codes: list[bytes]
    """For each chunk, the codes of its tokens."""
    arithmetic: str
    """The precision and the device that made them."""


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: Floats
    tokens: Floats
    """A row for each token of the text, to be matched with codes."""
    offsets: TokenOffsets
