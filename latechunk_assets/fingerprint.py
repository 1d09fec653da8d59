"""Names for content: equal things get equal names, on any machine."""

import hashlib
import json
from pathlib import Path

from pydantic_core import to_jsonable_python

DIGITS = 32


def fingerprint(*parts: object) -> str:
    """Name anything that JSON or pydantic can write down."""
    return fingerprint_bytes(json.dumps(parts, sort_keys=True, default=to_jsonable_python).encode())


def fingerprint_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGITS]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
