"""What every reader returns. Offsets are half-open code points into `Document.text`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Heading:
    start: int
    level: int
    text: str
    """Empty for a mere end to the headings of this level, as before a page's footer."""
    end: int | None = None
    """Where the heading stops and its body begins. By default, at the end of its line."""


@dataclass(frozen=True, slots=True)
class Table:
    """A stretch of the text with a line for each row, and ` | ` between its cells."""

    start: int
    end: int
    header: str
    """What a row cannot be read without: lines of caption and units, then the header rows."""


@dataclass(frozen=True, slots=True)
class Document:
    doc_id: str
    text: str
    title: str = ""
    headings: tuple[Heading, ...] = ()
    page_starts: tuple[int, ...] = ()
    """Where each page or slide begins. Empty for a format without pages."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    line: int | None = None
    """The document's line in a file that holds many."""
    tables: tuple[Table, ...] = ()
    omissions: tuple[str, ...] = ()
    """The parts of the file that could not be read, each with its place and cause."""


@dataclass(frozen=True, slots=True)
class Section:
    start: int
    end: int
    headings: tuple[str, ...] = ()
    """The path of headings above the text, outermost first."""
