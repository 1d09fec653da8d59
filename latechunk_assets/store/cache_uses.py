"""How long the cache keeps a window.

Token codes can give their text away, so a window goes when its document does. While the document
stays, so does a window that was made or used in the last week, such as one of other settings.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

import pyarrow as pa

from latechunk_assets.store import tables, vector_cache
from latechunk_assets.store.records import now
from latechunk_assets.store.state import State

FOLDER = "uses"
KEEP_UNUSED = timedelta(days=7)
# A run may have read a document since the caller looked at what the shards hold.
JUST_USED = timedelta(minutes=5)
_USES = pa.schema({"window": pa.string(), "content": pa.string(), "at": pa.timestamp("us", "UTC")})


class ShardTables(NamedTuple):
    documents: str
    embeddings: str | None


def record_uses(state: State, uses: Iterable[tuple[str, str]]) -> None:
    """Note windows, each with the content of its document. Do so before they are cached."""
    at = now()
    _save(state, ({"window": window, "content": content, "at": at} for window, content in uses))


def prune_cache(
    state: State, kept: Collection[ShardTables], released: Collection[ShardTables]
) -> None:
    """`released` were in use until now."""
    cache = vector_cache.VectorCache(state)  # First, so that every pack it knows is on record.
    records = list(state.files(FOLDER))
    contents = _distinct(state, {it.documents for it in kept}, "content")
    in_use = _distinct(state, {it.embeddings for it in kept if it.embeddings}, "window_key")
    last_uses: dict[tuple[str, str], tables.Row] = {}
    for use in _recorded(state, records):
        age = now() - use["at"]
        if age < (KEEP_UNUSED if use["content"] in contents else JUST_USED):
            same = (use["window"], use["content"])
            last_uses[same] = max(use, last_uses.get(same, use), key=lambda it: it["at"])
    for window, content in _windows(state, set(released).difference(kept)):
        if content in contents:
            last_uses[window, content] = {"window": window, "content": content, "at": now()}
    spare = [use for use in last_uses.values() if use["window"] not in in_use]
    if spare:
        _save(state, spare)
    wanted = in_use.union(use["window"] for use in spare)
    cache.keep_only(wanted.__contains__)
    for name in records:
        state.delete(name)


def _save(state: State, uses: Iterable[tables.Row]) -> None:
    tables.save_table(state, _USES, tables.batched(uses, _USES), FOLDER)


def _recorded(state: State, names: Iterable[str]) -> Iterator[tables.Row]:
    for name in names:
        with suppress(FileNotFoundError, pa.ArrowInvalid):
            yield from tables.read_rows(state, name)


def _distinct(state: State, names: Iterable[str], column: str) -> set[str]:
    return set[str]().union(*(tables.distinct(state, name, column) for name in names))


def _windows(state: State, shards: Iterable[ShardTables]) -> Iterator[tuple[str, str]]:
    for documents, embeddings in shards:
        if embeddings:
            with suppress(FileNotFoundError, pa.ArrowInvalid):
                rows = tables.read_rows(state, documents, ["version", "content"])
                contents = {row["version"]: row["content"] for row in rows if row["content"]}
                for row in tables.read_rows(
                    state, embeddings, ["window_key", "version"], version=contents
                ):
                    yield row["window_key"], contents[row["version"]]
