"""Filters name documents, and the vector table is then asked for their chunks alone."""

import json
from collections.abc import Mapping
from typing import Any

from latechunk_assets.documents.listing import path_patterns
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import read_rows


def allowed_documents(
    state: State, generation: Generation, options: SearchOptions
) -> frozenset[str] | None:
    """The ids of the documents to search, or None for all."""
    if not options.paths and not options.where:
        return options.doc_ids
    patterns = path_patterns(options.paths)
    matching = frozenset(
        row["doc_id"]
        for shard in generation.shards.values()
        for row in read_rows(state, shard.raw_documents.table, ["doc_id", "path", "metadata"])
        if patterns is None or patterns.match_file(row["path"].lower())
        if not options.where or _has_values(json.loads(row["metadata"]), options.where)
    )
    return matching if options.doc_ids is None else matching & options.doc_ids


def _has_values(metadata: Mapping[str, Any], wanted: Mapping[str, str]) -> bool:
    return all(key in metadata and _holds(metadata[key], value) for key, value in wanted.items())


def _holds(value: Any, wanted: str) -> bool:
    """Numbers and booleans are typed as JSON spells them. A list holds each of its items."""
    if isinstance(value, list):
        return any(_holds(item, wanted) for item in value)
    return wanted == (value if isinstance(value, str) else json.dumps(value))
