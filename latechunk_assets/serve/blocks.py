"""Text as the page and the terminal show it: paragraphs, lists and tables, and never markup."""

from dataclasses import dataclass, field
from typing import Literal

Style = Literal["strong", "em", "s", "code", "word", "hit"]
"""`word` is a word of the query, and `hit` is the chunk within its document."""


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    styles: tuple[Style, ...] = ()


Runs = list[Run]


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["paragraph", "heading", "quote", "code", "item", "table", "page"]
    runs: Runs = field(default_factory=list)
    """Its text. A table's is the part of its caption that does not stand above it."""
    label: str = ""
    """An item's bullet or number, or the number of the page that begins here."""
    depth: int = 0
    """How far an item is nested."""
    header: list[Runs] = field(default_factory=list)
    rows: list[list[Runs]] = field(default_factory=list)


def plain(runs: Runs) -> str:
    return "".join(run.text for run in runs)
