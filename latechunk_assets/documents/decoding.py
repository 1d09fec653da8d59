"""Bytes to text, for any file that a user saved."""

import io
from collections.abc import Sequence
from pathlib import Path

# Among all the code pages it knows, chardet reads a short Western text as Hebrew or Czech.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp949", "gb18030"),
)


def read_text(path: Path) -> str:
    """The file's text, with LF for every line end. Raises OSError or UnicodeDecodeError."""
    return decode(path.read_bytes())


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    return io.TextIOWrapper(io.BytesIO(data), _encoding(data, len(data), encodings)).read()


def _encoding(data: bytes, examined: int, encodings: Sequence[str]) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=max(examined, 1), include_encodings=encodings)
    # It names none for a text full of control codes, such as a coloured log.
    return found["encoding"] or "utf-8"
