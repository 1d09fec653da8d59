"""What a search is asked."""

from dataclasses import dataclass, field
from typing import get_args

from latechunk_assets.choices import Mode
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.filters import Filter, Paths, Scope, Where, narrowed

MAX_HITS = 1_000
MAX_QUERY_CHARACTERS = 10_000
MAX_NEIGHBOURS = 20


@dataclass(frozen=True, slots=True)
class SearchOptions:
    k: int = 10
    mode: Mode | None = None
    """By default, and so too for `rerank`, what the project's settings say."""
    rerank: bool | None = None
    paths: Paths | None = None
    """Patterns as in a .gitignore file. None allows every file, and an empty list none."""
    where: Where | None = None
    """Values that a document's metadata must have."""
    doc_ids: frozenset[str] | None = None
    neighbours: int = 0
    """How many chunks to return from each side of a hit."""
    scope: Scope = ()
    """What the asker may see. `paths` and `where` only narrow it."""
    filter: Filter = field(init=False)
    """`paths` and `where`, checked."""

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MAX_HITS:
            raise UsageError(f"k is {self.k}. Ask for 1 to {MAX_HITS:,} hits.")
        if self.mode not in (None, *get_args(Mode)):
            raise UsageError(f"mode is {self.mode!r}. Choose from {', '.join(get_args(Mode))}.")
        check_neighbours(self.neighbours)
        object.__setattr__(self, "filter", Filter.of(self.paths, self.where))

    @property
    def filters(self) -> Scope:
        """All that a document must pass."""
        return narrowed(self.scope, self.filter)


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
