"""Which reader takes which file. Nothing here imports a parser."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from os.path import splitext

from latechunk_assets.documents.limits import MAX_FILE_BYTES, MAX_TEXT_LENGTH

ENTRY_POINT_GROUP = "latechunk.readers"


@dataclass(frozen=True, slots=True)
class Reader:
    function: str
    """`module:name` of a function from a path and a document id to a `Document`."""
    version: str
    max_bytes: int | None = MAX_FILE_BYTES
    isolated: bool = True
    """Whether it can hang or crash, and so runs in the worker process."""
    holds_many: bool = False
    """Whether the function yields documents that carry their own ids."""


def _ours(module: str) -> str:
    return f"latechunk_assets.documents.formats.{module}:read"


# Raise a version whenever its reader's output changes: files of that format are then read again.
_BUILT_IN = {
    ("txt", "text"): Reader(_ours("text"), "text-1", MAX_TEXT_LENGTH, isolated=False),
    ("md", "markdown"): Reader(_ours("markdown"), "markdown-1", MAX_TEXT_LENGTH),
    ("jsonl", "ndjson"): Reader(_ours("jsonl"), "jsonl-1", None, isolated=False, holds_many=True),
    ("html", "htm", "xhtml"): Reader(_ours("html"), "html-1", MAX_TEXT_LENGTH),
    ("pdf",): Reader(_ours("pdf"), "pdf-1"),
    ("docx",): Reader(_ours("docx"), "docx-1"),
    ("pptx",): Reader(_ours("pptx"), "pptx-1"),
    ("epub",): Reader(_ours("epub"), "epub-1"),
}


def reader_for(path: str) -> Reader | None:
    # Listing calls this for every file, and `Path.suffix` takes several times as long.
    return readers().get(splitext(path)[1][1:].lower())  # noqa: PTH122


@cache
def readers() -> dict[str, Reader]:
    """Readers by extension. One that a user installed replaces ours."""
    found = {name: reader for names, reader in _BUILT_IN.items() for name in names}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        function = f"{entry.module}:{entry.attr}"
        release = entry.dist.version if entry.dist else ""
        found[entry.name.lstrip(".").lower()] = Reader(function, f"{function}-{release}")
    return found
