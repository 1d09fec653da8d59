"""The file that a document was read from, but only as it was when it was indexed."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from fastapi import HTTPException
from fastapi.responses import StreamingResponse

from latechunk_assets.buckets import S3Url
from latechunk_assets.documents.bucket import downloaded
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.retrieval.snapshot import Snapshot

PIECE_BYTES = 1 << 20


def has_original(snapshot: Snapshot, document: Document) -> bool:
    """A row's file holds other rows, which may be out of scope or not indexed at all."""
    return document.line is None and snapshot.shows_all_of(snapshot.describe(document.doc_id).path)


def original(snapshot: Snapshot, document: Document) -> StreamingResponse:
    """A PDF goes to the browser's viewer. Any other file is a download, so no script in it runs."""
    if not has_original(snapshot, document):
        raise HTTPException(404, "This document is only a part of its file, which is not served.")
    path = snapshot.describe(document.doc_id).path
    copy = _checked_copy(snapshot, path, snapshot.file_sha256(document.doc_id))
    kind, place = "application/octet-stream", "attachment"
    if path.lower().endswith(".pdf"):
        kind, place = "application/pdf", "inline"
    name = quote(PurePosixPath(path).name, safe="")
    headers = {"Content-Disposition": f"{place}; filename*=utf-8''{name}"}
    headers["Content-Length"] = str(copy.tell())
    return StreamingResponse(_pieces(copy), media_type=kind, headers=headers)


def _checked_copy(snapshot: Snapshot, path: str, sha256: str | None) -> IO[bytes]:
    """What is sent is what was checked, whatever is written or linked in the file's place."""
    with ExitStack() as unless_sent:
        copy = unless_sent.enter_context(tempfile.TemporaryFile())
        with suppress(OSError, UnreadableFile), _on_disk(snapshot, path) as file:
            if file.is_file():
                with file.open("rb") as source:
                    shutil.copyfileobj(source, copy)
        copy.seek(0)
        if hashlib.file_digest(copy, "sha256").hexdigest() != sha256:
            raise HTTPException(
                409,
                f"{path} has changed, or cannot be read, since it was indexed. "
                "Run `latechunk index`, and search again.",
            )
        unless_sent.pop_all()
    return copy


def _on_disk(snapshot: Snapshot, path: str) -> AbstractContextManager[Path]:
    """The source is a folder, or else the one file."""
    source = snapshot.project.settings.source.path
    if isinstance(source, S3Url):
        return downloaded(source if PurePosixPath(source.key).name == path else source / path)
    return nullcontext(source / path if source.is_dir() else source)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece
