"""What a reader for another type of file needs. See docs/documents.md."""

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.document import Document, Heading, Table
from latechunk_assets.documents.grid import Cell
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.properties import properties

__all__ = [
    "Cell",
    "Document",
    "DocumentBuilder",
    "Heading",
    "Table",
    "UnreadableFile",
    "properties",
    "read_text",
]
