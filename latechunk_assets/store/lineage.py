"""Where a chunk came from."""

import json

from latechunk_assets.errors import UsageError
from latechunk_assets.store import tables
from latechunk_assets.store.records import Generation
from latechunk_assets.store.sql_views import open_catalog, select
from latechunk_assets.store.state import State

_DOCUMENT = """
    SELECT doc_id, path, line, sha256, title, version, stale FROM documents
    WHERE doc_id = $1 OR doc_id IN (SELECT doc_id FROM chunks WHERE chunk_id = $1)
    ORDER BY doc_id = $1 DESC
"""
_CHUNKS = """
    SELECT * EXCLUDE (doc_id) FROM chunks
    WHERE doc_id = $1 AND $2 IN (doc_id, chunk_id) ORDER BY position
"""


def lineage(state: State, generation: Generation, name: str) -> tables.Row:
    """The history of a document and its chunks, or of one chunk, given either's id."""
    with open_catalog(state, generation) as catalog:
        documents = select(catalog, _DOCUMENT, name).to_pylist()
        if not documents:
            raise UsageError(
                f"No document or chunk has the id {name!r}. `latechunk search --json` shows both."
            )
        chunks = select(catalog, _CHUNKS, documents[0]["doc_id"], name).to_pylist()
    return {
        "generation": generation.number,
        "published_by_run": generation.run_id,
        "settings": json.loads(generation.recipe.model_dump_json()),
        "document": documents[0],
        "chunks": chunks,
    }
