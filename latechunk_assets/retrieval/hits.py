"""What a search is asked, and what it returns."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from latechunk_assets.choices import Mode
from latechunk_assets.errors import UsageError

MAX_HITS = 1_000
MAX_QUERY_CHARACTERS = 10_000
MAX_NEIGHBOURS = 20
CHUNK_COLUMNS = ["doc_id", "start", "end", "text", "page", "headings", "chunk_id"]


@dataclass(frozen=True, slots=True)
class SearchOptions:
    k: int = 10
    mode: Mode | None = None
    """By default, and so too for `rerank`, what the project's settings say."""
    rerank: bool | None = None
    paths: tuple[str, ...] = ()
    """Patterns as in a .gitignore file. A document's file must match one of them."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Values that a document's metadata must have."""
    doc_ids: frozenset[str] | None = None
    neighbours: int = 0
    """How many chunks to return from each side of a hit."""

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MAX_HITS:
            raise UsageError(f"k is {self.k}. Ask for 1 to {MAX_HITS:,} hits.")
        if self.mode not in (None, *get_args(Mode)):
            raise UsageError(f"mode is {self.mode!r}. Choose from {', '.join(get_args(Mode))}.")
        check_neighbours(self.neighbours)


@dataclass(frozen=True, slots=True)
class StoredChunk:
    doc_id: str
    start: int
    end: int
    text: str
    page: int | None
    headings: list[str]
    chunk_id: str

    @property
    def citation(self) -> str:
        """Such as "contracts/acme.pdf, page 3 > 4. Delivery"."""
        place = self.doc_id + (f", page {self.page}" if self.page else "")
        return " > ".join([place, *self.headings])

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

    @property
    def passage(self) -> str:
        """The text, between that of the neighbours if any were asked for."""
        return "\n\n".join(chunk.text for chunk in (*self.before, self, *self.after))

    def to_json(self) -> dict[str, Any]:
        optional = ("stale", "before", "after")
        return {key: value for key, value in asdict(self).items() if value or key not in optional}


def search_reply(query: str, hits: Iterable[Hit]) -> dict[str, Any]:
    return {"query": query, "hits": [hit.to_json() for hit in hits]}


def parse_where(conditions: Iterable[str]) -> dict[str, str]:
    parts = [condition.partition("=") for condition in conditions]
    if not all(equals for _, equals, _ in parts):
        raise UsageError("A `where` condition is KEY=VALUE, such as year=2024.")
    return {key: value for key, _, value in parts}


def check_neighbours(neighbours: int) -> None:
    if not 0 <= neighbours <= MAX_NEIGHBOURS:
        raise UsageError(f"neighbours is {neighbours}. Ask for 0 to {MAX_NEIGHBOURS}.")


def checked_query(query: str) -> str:
    if not query.strip():
        raise UsageError("The query is empty. Give some words to search for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(
            f"The query has {len(query):,} characters. Shorten it to {MAX_QUERY_CHARACTERS:,}."
        )
    # Bytes of another encoding reach us from a shell as lone surrogates.
    return query.encode(errors="replace").decode()
