"""The HTTP API's replies, as OpenAPI describes them."""

from dataclasses import dataclass
from typing import Literal

from latechunk_assets.choices import Method, Mode
from latechunk_assets.retrieval.hits import Hit, StoredChunk


@dataclass(frozen=True, slots=True)
class Results:
    query: str
    hits: list[Hit]


@dataclass(frozen=True, slots=True)
class Passage:
    """A chunk, and the text on each side of it. So no client has to count code points."""

    chunk: StoredChunk
    title: str
    before: str
    after: str
    more_before: bool
    more_after: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    """Dense search with the index's vectors and with naive ones, over the same documents."""

    method: Method
    documents: int
    hits: list[Hit]
    naive: list[Hit]


@dataclass(frozen=True, slots=True)
class Status:
    generation: int
    documents: int
    chunks: int
    model: str
    method: Method
    mode: Mode
    can_compare: bool


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]
    generation: int


@dataclass(frozen=True, slots=True)
class Refusal:
    detail: str
