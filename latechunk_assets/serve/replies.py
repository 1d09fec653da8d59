"""The HTTP API's replies, as OpenAPI describes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from latechunk_assets.choices import Method, Mode
from latechunk_assets.retrieval.hits import Hit, StoredChunk
from latechunk_assets.serve.blocks import Block
from latechunk_assets.store.records import Problem


@dataclass(frozen=True, slots=True)
class Results:
    query: str
    hits: list[Hit]
    weak: bool
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Choices:
    """`folders` and `files` are patterns that match just those."""

    folders: list[str]
    files: list[str]
    metadata: dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Passage:
    """A chunk, and the text on each side of it. So no client has to count code points."""

    chunk: StoredChunk
    title: str
    path: str
    line: int | None
    metadata: Mapping[str, Any]
    original: str | None
    """The address of the document's file, if that is served."""
    before: str
    after: str
    more_before: bool
    more_after: bool
    blocks: list[Block]


@dataclass(frozen=True)
class Comparison:
    """Dense search with the index's vectors and with naive ones, over the same documents."""

    method: Method
    documents: int
    hits: list[Hit]
    naive: list[Hit]
    notes: tuple[str, ...]
    """Which documents are left out, and what to run."""


@dataclass(frozen=True, slots=True)
class Status:
    generation: int
    documents: int
    chunks: int
    model: str
    method: Method
    mode: Mode
    can_compare: bool
    report: str | None
    """The address of the latest evaluation's report."""
    unreadable: int
    """How many files could not be read, wholly or in part. `problems` has the first of them."""
    problems: list[Problem]


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]
    generation: int


@dataclass(frozen=True, slots=True)
class Refusal:
    detail: str
