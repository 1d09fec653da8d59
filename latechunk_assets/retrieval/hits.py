"""What a search returns."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from latechunk_assets.encoding.layouts.head import under_header

CHUNK_COLUMNS = ["doc_id", "start", "end", "text", "page", "headings", "chunk_id"]
CHUNK_COLUMNS += ["page_end", "table_header"]


@dataclass(frozen=True, slots=True)
class StoredChunk:
    doc_id: str
    start: int
    end: int
    text: str
    page: int | None
    headings: list[str]
    chunk_id: str
    page_end: int | None = field(default=None, kw_only=True)
    table_header: str = field(default="", kw_only=True)
    """In a table: its caption, units and column headers."""

    @property
    def citation(self) -> str:
        """Such as "contracts/acme.pdf, page 3 > 4. Delivery"."""
        place = self.doc_id
        if self.page_end and self.page_end != self.page:
            place += f", pages {self.page}–{self.page_end}"
        elif self.page:
            place += f", page {self.page}"
        return " > ".join([place, *self.headings])

    @property
    def passage(self) -> str:
        """What to give a language model: the text, below its table's header if it lacks that."""
        return _with_headers([self])

    @property
    def source(self) -> dict[str, Any]:
        """All but the text, for frameworks that carry that apart."""
        names = [name for name in (*CHUNK_COLUMNS, "citation") if name != "text"]
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True)
class Hit(StoredChunk):
    score: float
    stale: bool = False
    """The file can no longer be read, and this is its last good text."""
    before: tuple[StoredChunk, ...] = ()
    after: tuple[StoredChunk, ...] = ()
    path: str = ""
    """Its document's file. `title` and `metadata` are its document's too."""
    title: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    copies: tuple[str, ...] = ()
    """The ids of the other documents with the same text."""

    @property
    def passage(self) -> str:
        """The text, between that of the neighbours if any were asked for."""
        return _with_headers([*self.before, self, *self.after])

    def to_json(self) -> dict[str, Any]:
        optional = ("stale", "before", "after", "copies", "table_header")
        return {key: value for key, value in asdict(self).items() if value or key not in optional}


class Hits(list[Hit]):
    """The hits of one query, best first."""

    def __init__(
        self, hits: Iterable[Hit] = (), *, weak: bool = True, notes: Iterable[str] = ()
    ) -> None:
        super().__init__(hits)
        self.weak = weak
        """Whether even the best hit is a poor match."""
        self.notes = tuple(notes)
        """What to tell the user about the index that answered, if anything is amiss."""


def _with_headers(chunks: Iterable[StoredChunk]) -> str:
    """Chunks in a row. Each table's header is said once."""
    parts: list[str] = []
    header = ""
    for chunk in chunks:
        is_new, header = chunk.table_header != header, chunk.table_header
        parts.append(under_header(header, chunk.text) if is_new else chunk.text)
    return "\n\n".join(parts)


def search_reply(query: str, hits: Hits) -> dict[str, Any]:
    reply = {"query": query, "hits": [hit.to_json() for hit in hits], "weak": hits.weak}
    return reply | ({"notes": hits.notes} if hits.notes else {})
