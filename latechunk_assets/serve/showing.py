"""Hits and passages with their text laid out, for a client that shows them."""

from dataclasses import asdict
from typing import Any

from latechunk_assets.documents.document import Document
from latechunk_assets.retrieval.hits import Hit, StoredChunk
from latechunk_assets.retrieval.snapshot import Snapshot
from latechunk_assets.serve.blocks import Block
from latechunk_assets.serve.layout import chunk_blocks, document_blocks
from latechunk_assets.serve.matching_words import MatchingWords
from latechunk_assets.serve.replies import Passage


def shown_hits(snapshot: Snapshot, query: str, hits: list[Hit]) -> list[dict[str, Any]]:
    words = MatchingWords(query, snapshot.generation.recipe.language)
    return [
        hit.to_json() | {"blocks": list(map(asdict, chunk_blocks(hit, hit.path, words)))}
        for hit in hits
    ]


def passage_of(
    snapshot: Snapshot,
    document: Document,
    chunk: StoredChunk,
    margins: tuple[int, int],
    query: str | None,
    original: str | None,
) -> Passage:
    """Without a query, the text is not laid out."""
    text, path = document.text, snapshot.describe(document.doc_id).path
    start, end = max(chunk.start - margins[0], 0), min(chunk.end + margins[1], len(text))
    blocks: list[Block] = []
    if query is not None:
        words = MatchingWords(query, snapshot.generation.recipe.language)
        shown = _whole_lines(text, range(start, end), chunk)
        blocks = document_blocks(document, path, words, shown, range(chunk.start, chunk.end))
    return Passage(
        chunk=chunk,
        title=document.title,
        path=path,
        line=document.line,
        metadata=document.metadata,
        original=original,
        before=text[start : chunk.start],
        after=text[chunk.end : end],
        more_before=start > 0,
        more_after=end < len(text),
        blocks=blocks,
    )


def _whole_lines(text: str, shown: range, chunk: StoredChunk) -> range:
    """Half a row would put its values under the wrong columns."""
    first = text.find("\n", shown.start, chunk.start) if shown.start else -1
    last = text.rfind("\n", chunk.end, shown.stop) if shown.stop < len(text) else -1
    return range(shown.start if first < 0 else first + 1, shown.stop if last < 0 else last)
