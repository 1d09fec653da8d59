"""How a value of metadata is read: as text, as a number, or as a time."""

import json
import math
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

# Not "007" or "+44", which are codes.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_TIME = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2})([T ][0-9]{2}:.+)?)?)?")


class Period(NamedTuple):
    """A year, a month, a day or a second, in seconds by its own clock. `end` is just past it."""

    start: float
    end: float
    offset: float | None
    """How far that clock is ahead of UTC, if it says."""


def as_text(value: Any) -> str:
    """One spelling for all that reads alike: 2024 and 2024.0, NFC and NFD."""
    if isinstance(value, date):
        return value.isoformat()
    text = unicodedata.normalize("NFC", value) if isinstance(value, str) else json.dumps(value)
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def as_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def as_period(text: str) -> Period | None:
    """The period that an ISO 8601 date names, such as 2024, 2024-03 or 2024-03-01T09:30Z."""
    if not (parts := _TIME.fullmatch(text)):
        return None
    year, month, day, clock = parts.groups()
    try:
        if clock:
            start = datetime.fromisoformat(text)
            end = start + timedelta(seconds=1)
        elif day:
            start = datetime(int(year), int(month), int(day))
            end = start + timedelta(days=1)
        else:
            start = datetime(int(year), int(month or 1), 1)
            end = (start + timedelta(days=31 if month else 366)).replace(day=1)
    except (ValueError, OverflowError):
        return None
    offset = start.utcoffset()
    return Period(
        _seconds(start), _seconds(end), None if offset is None else offset.total_seconds()
    )


def _seconds(time: datetime) -> float:
    return math.floor(time.replace(tzinfo=UTC).timestamp())
