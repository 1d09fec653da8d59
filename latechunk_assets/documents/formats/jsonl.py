"""A corpus with one JSON object a line, as BEIR writes it."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, cast

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import MAX_TEXT_LENGTH, MB, UnreadableFile, enforce

# NaN is how pandas writes a missing value, and no JSON reader further on would accept it.
_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
# No valid text holds a lone surrogate. Unlike "surrogateescape", this also works for UTF-16.
_BAD_BYTE = "\udcff"
_MARK_BAD_BYTES = "latechunk-mark"
codecs.register_error(
    _MARK_BAD_BYTES, lambda error: (_BAD_BYTE, cast(UnicodeDecodeError, error).end)
)


def read(path: Path, doc_id: str) -> Iterator[Document | UnreadableFile]:
    """Each row's document, or the reason why it has none."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors=_MARK_BAD_BYTES) as file:
        for number, line in enumerate(_lines(file), 1):
            try:
                if row := _row(line, encoding):
                    yield _document(_fields(row), number)
            except (UnreadableFile, ValueError, RecursionError) as error:
                yield UnreadableFile(f"line {number}: {UnreadableFile.because(error)}")


def _lines(file: TextIO) -> Iterator[str]:
    """Of a line that is over the limit, only enough to tell."""
    while line := file.readline(MAX_TEXT_LENGTH + 1):
        yield line
        while line and not line.endswith("\n"):
            line = file.readline(MB)


def _row(line: str, encoding: str) -> str:
    enforce(len(line), MAX_TEXT_LENGTH, "characters")
    if (position := line.find(_BAD_BYTE)) >= 0:
        name = encoding.removesuffix("-sig").upper()
        raise UnreadableFile(f"not valid {name} at column {position + 1}; save the file as UTF-8")
    # Files that were joined end to end keep their byte-order marks.
    return line.lstrip("\ufeff").strip()


def _fields(row: str) -> dict[str, Any]:
    try:
        fields = _JSON.decode(row)
    except json.JSONDecodeError as error:
        raise UnreadableFile(
            f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        ) from None
    if not isinstance(fields, dict):
        raise UnreadableFile("not a JSON object; write one object a line")
    return fields


def _document(fields: dict[str, Any], line: int) -> Document:
    id_field = "id" if fields.get("_id") is None else "_id"
    doc_id = _string(fields, id_field)
    if not doc_id.strip():
        raise UnreadableFile('no "_id" or "id"; give every row one')
    if "text" not in fields:
        raise UnreadableFile(f'no "text" among the fields {", ".join(fields)}; rename one to it')
    metadata = {key: fields[key] for key in fields if key not in ("_id", id_field, "text", "title")}
    if isinstance(metadata.get("metadata"), dict | None):
        metadata |= metadata.pop("metadata", None) or {}
    text, title = _string(fields, "text"), _string(fields, "title")
    return Document(doc_id, text, title, metadata=metadata, line=line)


def _string(fields: dict[str, Any], name: str) -> str:
    match value := fields.get(name):
        case None:
            return ""
        case str():
            return value
        case float() if value.is_integer():  # Spreadsheets and pandas turn 7 into 7.0.
            return str(int(value))
        case int() | float() if not isinstance(value, bool):
            return str(value)
        case _:
            raise UnreadableFile(f'"{name}" must be a string or a number')
