"""Turns a file into documents, or says in one line why it cannot."""

import re
import stat
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

from latechunk_assets.documents.attachments import Envelope, unpack
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import (
    MAX_PARSER_SECONDS,
    MAX_TEXT_LENGTH,
    UnreadableFile,
    enforce,
    in_one_line,
)
from latechunk_assets.documents.reader_process import Worker
from latechunk_assets.documents.registry import (
    Reader,
    extension,
    holds_many,
    reader_for,
    reader_version,
)
from latechunk_assets.fingerprint import fingerprint_bytes

__all__ = ["FileReader", "UnreadableFile", "holds_many", "reader_version"]

MAX_NAMED_OMISSIONS = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK_FILE_BYTES = 4_096


class FileReader:
    """Reads one file at a time. Leaving the `with` block ends its worker process."""

    def __init__(self, seconds_per_file: float = MAX_PARSER_SECONDS) -> None:
        self._worker = Worker(seconds_per_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.stop()

    def read(
        self,
        path: Path,
        doc_id: str,
        omit: Callable[[str], object] | None = None,
        keep: Path | None = None,
    ) -> Iterator[Document]:
        """The file's documents; none if it is empty. `UnreadableFile` may follow some rows.

        `omit` is told of each part that was left out: a bad row, or one of a document's
        omissions. Without it, a bad row makes the file unreadable. `keep` is a folder in which
        slow readers may keep their work on these bytes.
        """
        left_out, found = _Omissions(), False
        try:
            for document in self._parse(path, doc_id, keep):
                if isinstance(document, UnreadableFile):
                    if omit is None:
                        raise document
                    left_out.add(str(document))
                    continue
                for omission in document.omissions:
                    left_out.add(omission)
                if holds_many(path.name) or document.text.strip():
                    enforce(len(document.text), MAX_TEXT_LENGTH, "characters")
                    found = True
                    yield _without_surrogates(document)
        except Exception as error:
            raise UnreadableFile.because(error) from error
        if left_out.count and not found:
            raise UnreadableFile(left_out.summary)
        if omit:
            for cause in left_out.causes:
                omit(cause)

    def _parse(
        self, path: Path, doc_id: str, keep: Path | None
    ) -> Iterator[Document | UnreadableFile]:
        reader = _checked_reader(path)
        if reader is None:
            return
        if reader.holds_many:
            yield from resolve_name(reader.function)(path, doc_id)
            return
        document = self._run(reader, path, doc_id, keep)
        if isinstance(document, Envelope):
            document = unpack(document, partial(self._read_attachment, keep=keep))
        yield replace(document, metadata={"type": extension(path.name), **document.metadata})

    def _run(
        self, reader: Reader, path: Path, doc_id: str, keep: Path | None
    ) -> Document | Envelope:
        if reader.isolated:
            return self._worker.read(reader.function, path, doc_id, keep)
        return cast(Document, resolve_name(reader.function)(path, doc_id))

    def _read_attachment(
        self, name: str, data: bytes, keep: Path | None
    ) -> Document | Envelope | None:
        reader = reader_for(name)
        if reader is None or reader.holds_many or reader.on_request:
            return None
        try:
            with TemporaryDirectory(prefix="latechunk-", ignore_cleanup_errors=True) as folder:
                path = Path(folder) / f"attachment.{extension(name)}"  # Its own name is not safe.
                path.write_bytes(data)
                own_keep = keep and keep / fingerprint_bytes(data)
                return self._run(reader, path, name, own_keep) if _checked_reader(path) else None
        except Exception as error:
            raise UnreadableFile.because(error) from error


def _checked_reader(path: Path) -> Reader | None:
    """The reader of a file that is within its limits. A blank file needs none."""
    reader = reader_for(path.name)
    if reader is None:
        raise UnreadableFile("no reader takes this type of file")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableFile("not a regular file")
    if reader.max_bytes:
        enforce(status.st_size, reader.max_bytes, "bytes")
    is_blank = status.st_size <= _BLANK_FILE_BYTES and not path.read_bytes().strip()
    return None if is_blank else reader


class _Omissions:
    """Names the first few, and only counts the rest: a dump can have a million bad rows."""

    def __init__(self) -> None:
        self.count = 0
        self._named: list[str] = []

    def add(self, cause: str) -> None:
        self.count += 1
        if self.count <= MAX_NAMED_OMISSIONS:
            self._named.append(in_one_line(cause))

    @property
    def causes(self) -> list[str]:
        rest = self.count - len(self._named)
        return [*self._named, f"{rest:,} more parts cannot be read"] if rest else self._named

    @property
    def summary(self) -> str:
        rest = f" (and {self.count - 1:,} more)" if self.count > 1 else ""
        return self._named[0] + rest


def _without_surrogates(document: Document) -> Document:
    """Arrow refuses lone surrogates. Replacing them one for one keeps every offset."""
    return replace(
        document,
        doc_id=_scrub(document.doc_id),
        text=_scrub(document.text),
        title=_scrub(document.title),
        headings=tuple(replace(one, text=_scrub(one.text)) for one in document.headings),
        tables=tuple(replace(one, header=_scrub(one.header)) for one in document.tables),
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
