"""Plain text, as it is."""

from pathlib import Path

from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import UnreadableFile


def read(path: Path, doc_id: str) -> Document:
    return Document(doc_id, refuse_binary(read_text(path)))


def refuse_binary(text: str) -> str:
    # A stray NUL is harmless. Many mean a binary file, or a copy that has not been filled in yet.
    if text.count("\0") > max(len(text) // 10, 2):
        raise UnreadableFile("holds binary data, not text")
    return text
