"""Reads a file's pictures one by one, and keeps each result so that none is read twice."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from PIL import Image

from latechunk_assets.documents.ocr.engine import Reading, TextLine, recognise
from latechunk_assets.documents.slow_work import kept_folder, report_progress

_VERSION = b"ocr-1"
"""Raise it to have every picture read again."""


def read_pictures(pictures: Iterable[Image.Image], total: int) -> Iterator[Reading]:
    report_progress(0, total)
    for done, picture in enumerate(pictures, 1):
        reading = _kept_or_read(picture)
        report_progress(done, total)
        yield reading


def _kept_or_read(picture: Image.Image) -> Reading:
    folder = kept_folder()
    if folder is None:
        return recognise(picture)
    # By its pixels, since a message can have several attachments, each with a page 1.
    path = folder / f"{hashlib.sha256(_VERSION + picture.tobytes()).hexdigest()}.json"
    with suppress(OSError, ValueError, TypeError):  # Not there, or cut short by a crash.
        lines, height, legible = json.loads(path.read_bytes())
        return Reading([TextLine(*line) for line in lines], height, legible)
    reading = recognise(picture)
    with suppress(OSError):  # A full disk should not cost the text.
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(reading))
    return reading
