"""What LangChain and LlamaIndex carry beside a hit's text."""

from typing import Any

from latechunk_assets.retrieval.hits import Hit, Hits


def hit_metadata(hit: Hit, hits: Hits) -> dict[str, Any]:
    """A framework has no place for what concerns the whole reply, so each hit repeats that."""
    of_document = {"path": hit.path, "title": hit.title, "metadata": dict(hit.metadata)}
    of_reply = {"weak": hits.weak, "notes": list(hits.notes)}
    return hit.source | of_document | {"copies": list(hit.copies), "stale": hit.stale} | of_reply
