"""What a search is asked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import get_args

from latechunk_assets.choices import Mode
from latechunk_assets.errors import UsageError

MAX_HITS = 1_000
MAX_QUERY_CHARACTERS = 10_000
MAX_NEIGHBOURS = 20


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
