"""Dates and times, which a spreadsheet holds as a number of days, as their format shows them."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from latechunk_assets.documents.formats.spreadsheets.format_codes import Token

_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FIELD = re.compile(r"\[?(y+|m+|d+|h+|s+|a{3,}|e+)\]?")
_SECONDS = {"h": 3_600, "m": 60, "s": 1}
_DAY = 86_400


def is_date(tokens: Sequence[Token]) -> bool:
    codes = {token.code for token in tokens}
    # In `0 days`, with no quotation marks, the letters are only letters.
    return any(map(_FIELD.fullmatch, codes)) and not (
        codes & {"#", "?", "general"} or ("0" in codes and "." not in codes)
    )


def shown_date(days: float, tokens: Sequence[Token], from_1904: bool) -> str:
    """Raises OverflowError for a number that is no date."""
    places = sum(token.code == "0" for token in tokens)
    seconds, fraction = divmod(round(abs(days) * _DAY * 10**places), 10**places)
    if days < 0 and not any(token.code.startswith("[") for token in tokens):
        raise OverflowError
    # Excel counts a 29 February 1900.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    moment = epoch + timedelta(seconds=seconds)
    twelve_hours = any(token.code in ("am/pm", "a/p") for token in tokens)
    minutes, decimals = _minute_positions(tokens), iter(f"{fraction:0{places}}")
    pieces = ["-" if days < 0 else ""]
    for position, token in enumerate(tokens):
        code = token.code
        if code.startswith("["):
            pieces.append(str(seconds // _SECONDS[code[1]]).zfill(len(code) - 2))
        elif code in ("am/pm", "a/p"):
            pieces.append(code.upper().split("/")[moment.hour >= 12])
        elif code == "0":
            pieces.append(next(decimals))
        elif position in minutes:
            pieces.append(str(moment.minute).zfill(len(code)))
        elif _FIELD.fullmatch(code):
            pieces.append(_field(code, moment, twelve_hours))
        elif not code.startswith("g"):  # The name of an era. Years are given in ours.
            pieces.append(token.text)
    return "".join(pieces)


def _minute_positions(tokens: Sequence[Token]) -> set[int]:
    """An `m` after hours or before seconds is no month."""
    fields = [(n, it.code.strip("[]")) for n, it in enumerate(tokens) if _FIELD.fullmatch(it.code)]
    kinds = " " + "".join(code[0] for _, code in fields) + " "
    return {
        position
        for index, (position, code) in enumerate(fields)
        if code in ("m", "mm") and (kinds[index] == "h" or kinds[index + 2] == "s")
    }


def _field(code: str, moment: datetime, twelve_hours: bool) -> str:
    kind, width = code[0], len(code)
    if kind in "ye":
        return f"{moment.year % 100:02}" if code in ("y", "yy") else str(moment.year)
    if kind in "mda" and width > 2:
        name = _MONTHS[moment.month - 1] if kind == "m" else _WEEKDAYS[moment.weekday()]
        return name[: 3 if width == 3 else 1 if code == "mmmmm" else None]
    hour = (moment.hour % 12 or 12) if twelve_hours else moment.hour
    number = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[kind]
    return str(number).zfill(min(width, 2))
