"""Which reader takes which file. Nothing here imports a parser."""

import zlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from os.path import splitext

from latechunk_assets.documents import ocr
from latechunk_assets.documents.limits import MAX_FILE_BYTES, MAX_TEXT_LENGTH, MB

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
    """Whether the function yields documents with their own ids, and an error for a bad row."""
    on_request: bool = False
    """Whether its files are read only if an include pattern names their type."""
    uses_ocr: bool = False
    has_attachments: bool = False


def _ours(module: str) -> str:
    return f"latechunk_assets.documents.formats.{module}:read"


# Raise a version whenever its reader's output changes: files of that format are then read again.
_BUILT_IN = {
    ("txt", "text"): Reader(_ours("text"), "text-2", MAX_TEXT_LENGTH, isolated=False),
    ("md", "markdown"): Reader(_ours("markdown"), "markdown-2", MAX_TEXT_LENGTH),
    ("jsonl", "ndjson"): Reader(_ours("jsonl"), "jsonl-2", None, isolated=False, holds_many=True),
    ("html", "htm", "xhtml"): Reader(_ours("html"), "html-2", MAX_TEXT_LENGTH),
    ("pdf",): Reader(_ours("pdf"), "pdf-4", uses_ocr=True),
    ("png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp"): Reader(
        _ours("image"), "image-1", on_request=True, uses_ocr=True
    ),
    ("docx",): Reader(_ours("docx"), "docx-2"),
    ("pptx",): Reader(_ours("pptx"), "pptx-2"),
    ("epub",): Reader(_ours("epub"), "epub-2"),
    ("odt",): Reader(_ours("odt"), "odt-1"),
    ("rtf",): Reader(_ours("rtf"), "rtf-1"),
    ("rst",): Reader(_ours("rst"), "rst-1", 10 * MB),  # docutils parses slowly.
    ("xlsx", "xlsm"): Reader(_ours("spreadsheets.xlsx"), "xlsx-1"),
    ("xls",): Reader(_ours("spreadsheets.xls"), "xls-1", MAX_TEXT_LENGTH),
    ("ods",): Reader(_ours("spreadsheets.ods"), "ods-1"),
    ("csv", "tsv"): Reader(_ours("spreadsheets.csv"), "csv-1", MAX_TEXT_LENGTH),
    ("eml",): Reader(_ours("mail.eml"), "eml-1", MAX_TEXT_LENGTH, has_attachments=True),
    ("msg",): Reader(_ours("mail.msg"), "msg-1", MAX_TEXT_LENGTH, has_attachments=True),
}


def extension(path: str) -> str:
    # Listing calls this for every file, and `Path.suffix` takes several times as long.
    return splitext(path)[1][1:].lower()  # noqa: PTH122


def reader_for(path: str) -> Reader | None:
    return readers().get(extension(path))


def holds_many(path: str) -> bool:
    """Whether the file's rows are documents with their own ids."""
    reader = reader_for(path)
    return reader is not None and reader.holds_many


def reader_version(path: str) -> str:
    """Changes when the same bytes may give another document."""
    reader = reader_for(path)
    if reader is None:
        return ""
    if reader.has_attachments:
        every_version = " ".join(map(_version, readers().values()))
        return f"{reader.version}+{zlib.crc32(every_version.encode()):x}"
    return _version(reader)


def _version(reader: Reader) -> str:
    return f"{reader.version}+ocr" if reader.uses_ocr and ocr.is_installed() else reader.version


@cache
def readers() -> dict[str, Reader]:
    """Readers by extension. One that a user installed replaces ours."""
    found = {name: reader for names, reader in _BUILT_IN.items() for name in names}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        function = f"{entry.module}:{entry.attr}"
        release = entry.dist.version if entry.dist else ""
        found[entry.name.lstrip(".").lower()] = Reader(function, f"{function}-{release}-2")
    return found
