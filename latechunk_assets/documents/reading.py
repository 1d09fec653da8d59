"""Turns a file into documents, or says in one line why it cannot."""

import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import (
    MAX_PARSER_SECONDS,
    MAX_TEXT_LENGTH,
    UnreadableFile,
    enforce,
)
from latechunk_assets.documents.reader_process import Worker
from latechunk_assets.documents.registry import reader_for

__all__ = ["FileReader", "UnreadableFile", "holds_many", "reader_version"]

_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK_FILE_BYTES = 4_096


def holds_many(path: str) -> bool:
    """Whether the file's rows are documents with their own ids."""
    reader = reader_for(path)
    return reader is not None and reader.holds_many


def reader_version(path: str) -> str:
    """Changes when the same bytes may give another document."""
    reader = reader_for(path)
    return reader.version if reader else ""


class FileReader:
    """Reads one file at a time. Leaving the `with` block ends its worker process."""

    def __init__(self, seconds_per_file: float = MAX_PARSER_SECONDS) -> None:
        self._worker = Worker(seconds_per_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.stop()

    def read(self, path: Path, doc_id: str) -> Iterator[Document]:
        """The file's documents; none if it is empty. `UnreadableFile` may follow some rows."""
        try:
            for document in self._parse(path, doc_id):
                enforce(len(document.text), MAX_TEXT_LENGTH, "characters")
                yield _without_surrogates(document)
        except Exception as error:
            raise UnreadableFile.because(error) from error

    def _parse(self, path: Path, doc_id: str) -> Iterator[Document]:
        reader = reader_for(path.name)
        if reader is None:
            raise UnreadableFile("no reader takes this type of file")
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFile("not a regular file")
        if reader.max_bytes:
            enforce(status.st_size, reader.max_bytes, "bytes")
        if status.st_size <= _BLANK_FILE_BYTES and not path.read_bytes().strip():
            return
        if reader.holds_many:
            yield from resolve_name(reader.function)(path, doc_id)
            return
        if reader.isolated:
            document = self._worker.read(reader.function, path, doc_id)
        else:
            document = resolve_name(reader.function)(path, doc_id)
        if document.text.strip():
            yield document


def _without_surrogates(document: Document) -> Document:
    """Arrow refuses lone surrogates. Replacing them one for one keeps every offset."""
    return replace(
        document,
        doc_id=_scrub(document.doc_id),
        text=_scrub(document.text),
        title=_scrub(document.title),
        headings=tuple(replace(one, text=_scrub(one.text)) for one in document.headings),
        metadata=_scrub(document.metadata),
    )


def _scrub(value: Any) -> Any:
    match value:
        case str():
            return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        case Mapping():
            return {_scrub(key): _scrub(item) for key, item in value.items()}
        case list() | tuple():
            return [_scrub(item) for item in value]
        case _:
            return value
