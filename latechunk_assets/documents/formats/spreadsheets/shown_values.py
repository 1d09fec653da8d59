"""A cell's value as its number format shows it: 0.125 as 12.5%, and 45352 as 1 Mar 2024."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from xlrd.formatting import FDT, std_format_code_types, std_format_strings

from latechunk_assets.documents.formats.spreadsheets.format_codes import (
    GENERAL,
    Token,
    part_for,
    parts_of,
)
from latechunk_assets.documents.formats.spreadsheets.shown_dates import is_date, shown_date

ISO_DATE = "yyyy-mm-dd"
# These follow each reader's own system, so the file does not say whether day or month is first.
SYSTEM_FORMATS = {14: ISO_DATE, 22: f"{ISO_DATE} hh:mm"}
_ROUNDING = Context(prec=2_000, rounding=ROUND_HALF_UP)
_DIGITS = ("0", "#", "?")
_FRACTION = re.compile(r"(?:(?P<whole>[#,]+)[ n]+)?#+ */ *(?P<below>[#n]+)")


def built_in_format(number: int) -> str:
    """A format that files name by its number alone."""
    unknown = ISO_DATE if std_format_code_types.get(number) == FDT else GENERAL
    return SYSTEM_FORMATS.get(number) or str(std_format_strings.get(number, unknown))


def shown_text(text: str, number_format: str) -> str:
    part = parts_of(number_format)[-1]
    if not part.has("@"):
        return text
    return "".join(text if token.code == "@" else token.text for token in part.tokens)


def shown_number(number: float, number_format: str, from_1904: bool = False) -> str:
    if not math.isfinite(number):
        return "#NUM!"
    part, needs_minus = part_for(number, parts_of(number_format))
    if is_date(part.tokens):
        try:
            return shown_date(number, part.tokens, from_1904)
        except OverflowError:
            return shown_number(number, GENERAL)
    # A spreadsheet works to 15 digits, and so rounds 1.005 up although its binary value is less.
    size = Decimal(f"{abs(number):.15g}") * 100 ** sum(it.code == "%" for it in part.tokens)
    text = _shown_size(size, part.tokens)
    return f"-{text}" if needs_minus and re.search("[1-9]", text) else text


def _shown_size(size: Decimal, tokens: Sequence[Token]) -> str:
    shape = "".join(map(_shape, tokens))
    if "g" in shape or "#" not in shape:
        return "".join(_general(size) if it.code == "general" else it.text for it in tokens)
    if fraction := _FRACTION.search(shape):
        before, after = _text(tokens[: fraction.start()]), _text(tokens[fraction.end() :])
        below = _text(tokens[slice(*fraction.span("below"))])
        return before + _fraction(size, below, bool(fraction["whole"])) + after
    if "e" in shape:
        mantissa, exponent = tokens[: shape.index("e")], tokens[shape.index("e") + 1 :]
        step = max(shape[: len(mantissa)].partition(".")[0].count("#"), 1)
        places = shape[: len(mantissa)].partition(".")[2].count("#")
        power = Decimal(f"{size:.{places + step - 1}e}").adjusted() // step * step if size else 0
        sign = "-" if power < 0 else "+"
        return f"{_shown_size(size.scaleb(-power), mantissa)}E{sign}{_whole(abs(power), exponent)}"
    return _decimal(size, tokens, shape)


def _shape(token: Token) -> str:
    """One character a token, so that a regular expression can find the pieces."""
    if token.code in _DIGITS:
        return "#"
    if token.code in (".", ",", "/", "general", "e+", "e-"):
        return token.code[0]
    return "n" if token.text.isdecimal() else " "


def _decimal(size: Decimal, tokens: Sequence[Token], shape: str) -> str:
    thousands = sum(map(len, re.findall(r"(?<=#),++(?!#)", shape)))
    point = shape.index(".") if "." in shape else len(shape)
    places = shape[point:].count("#")
    rounded = _ROUNDING.quantize(size.scaleb(-3 * thousands), Decimal(1).scaleb(-places))
    whole, _, decimals = f"{rounded:f}".partition(".")
    digits = iter(decimals.rstrip("0"))
    after = (
        next(digits, "0" if token.code == "0" else "") if token.code in _DIGITS else token.text
        for token in tokens[point:]
        if token.code != ","
    )
    return _whole(int(whole), tokens[:point], "#,#" in shape[:point]) + "".join(after)


def _whole(number: int, tokens: Sequence[Token], grouped: bool = False) -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    places = [position for position, token in enumerate(tokens) if token.code in _DIGITS]
    digits = str(number or "").zfill(sum(token.code == "0" for token in tokens))
    if grouped:
        digits, places = re.sub(r"\B(?=(\d{3})+$)", ",", digits), places[:1]
    pieces = ["" if token.code in (*_DIGITS, ",") else token.text for token in tokens]
    for position in reversed(places[1:]):
        digits, pieces[position] = digits[:-1], digits[-1:]
    pieces.insert(places[0] if places else len(pieces), digits)
    return "".join(pieces)


def _fraction(size: Decimal, below: str, has_whole: bool) -> str:
    if below.isdecimal() and int(below):
        top, bottom = round(size * int(below)), int(below)
    else:
        top, bottom = Fraction(size).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, top = divmod(top, bottom) if has_whole else (0, top)
    return f"{whole or ''} {top}/{bottom}".strip() if top else str(whole)


def _general(size: Decimal) -> str:
    """As in a column that is wide enough: an account number is not cut to 1.23457E+11."""
    if size and not Decimal("1e-9") <= size < Decimal("1e15"):
        return f"{float(size):.6G}"
    digits = Context(prec=max(size.adjusted() + 3, 10), rounding=ROUND_HALF_UP)
    return f"{size.normalize(digits):f}"


def _text(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)
