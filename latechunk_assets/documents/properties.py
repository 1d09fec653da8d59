"""What a file says of itself, in the form that metadata has for every format."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

MAX_VALUE_LENGTH = 2_000
"""Metadata goes out with every hit, so a property that holds a whole text is cut."""
_MAX_VALUES = 1_000
_MAX_DEPTH = 10
_W3C_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_PDF_DAY = re.compile(r"(?:D:)?(\d{8})")


def properties(
    *,
    author: str | None = None,
    subject: str | None = None,
    keywords: str | None = None,
    created: date | str | None = None,
    **others: object,
) -> dict[str, Any]:
    """A document's own properties under the common keys. Empty ones are left out."""
    words = [word.strip() for word in re.split("[,;]", keywords or "") if word.strip()]
    common = {"author": author, "subject": subject, "keywords": words, "created": iso_day(created)}
    return plain_values({**common, **others})


def iso_day(value: date | str | None) -> str | None:
    """The day as 2024-03-01, from a date, an ISO 8601 text or a PDF's D:20240301120000."""
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    text = (value or "").strip()
    if match := _W3C_DAY.match(text) or _PDF_DAY.match(text):
        try:
            return date.fromisoformat(match[0].removeprefix("D:")).isoformat()
        except ValueError:
            return None
    return text if re.fullmatch(r"\d{4}(-\d\d)?", text) else None


def plain_values(fields: Mapping[Any, object]) -> dict[str, Any]:
    """Fields such as front matter's as JSON holds them, with dates in ISO 8601."""
    budget = iter(range(_MAX_VALUES))  # YAML's aliases can repeat a value without end.

    def plain(value: object, depth: int = 0) -> Any:
        if depth > _MAX_DEPTH or next(budget, None) is None:
            return None
        match value:
            case Mapping():
                pairs = ((str(key), plain(item, depth + 1)) for key, item in value.items())
                return {key: item for key, item in pairs if item is not None} or None
            case list() | tuple():
                items = (plain(item, depth + 1) for item in value)
                return [item for item in items if item is not None] or None
            case date():
                return value.isoformat()
            case float() if not math.isfinite(value):
                return None
            case None | int() | float():
                return value
            case _:
                return str(value).replace("\0", "").strip()[:MAX_VALUE_LENGTH] or None

    return plain(fields) or {}
