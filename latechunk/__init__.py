"""Search a latechunk project, or embed a text's chunks with their document around them.

The integrations are modules of their own: `latechunk.dagster`, `.langchain` and `.llama_index`.
"""

from latechunk.embedding import Chunk, EmbeddedText, embed_chunks, embed_query
from latechunk_assets.documents.document import Document
from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.retrieval.hits import Hit, Hits, StoredChunk
from latechunk_assets.retrieval.index import Index, Options

__all__ = [
    "Chunk",
    "Document",
    "EmbeddedText",
    "Hit",
    "Hits",
    "Index",
    "LatechunkError",
    "Options",
    "StoredChunk",
    "UsageError",
    "embed_chunks",
    "embed_query",
]
