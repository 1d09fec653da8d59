"""A list item's number, in the styles that documents show. Styles go by Word's names."""

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_ALPHABETS = {
    "lowerLetter": _LATIN,
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "chicago": "*†‡§",
}
_SMALL = (
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_IRREGULAR = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_HAN = ("", *"一二三四五六七八九")
_LARGEST_IN_LETTERS = 4000
# How HTML and OpenDocument name a style.
STYLE_OF_SAMPLE = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def numeral(number: int, style: str) -> str:
    """Digits stand in for a style that is not known here."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number < _LARGEST_IN_LETTERS:
        return str(number)
    if "upper" in style or "Upper" in style:
        return numeral(number, style.replace("upper", "lower").replace("Upper", "Lower")).upper()
    if alphabet := _ALPHABETS.get(style):
        repeats, letter = divmod(number - 1, len(alphabet))
        return alphabet[letter] * (repeats + 1)
    tens, ones = divmod(number, 10)
    match style:
        case "lowerRoman":
            return _roman(number)
        case "ordinal":
            endings = {} if tens % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
            return f"{number}{endings.get(ones, 'th')}"
        case "cardinalText" | "ordinalText" if number < 100:
            return _in_words(number, as_ordinal=style == "ordinalText").capitalize()
        case "decimalEnclosedCircle" if number <= 20:
            return chr(ord("①") + number - 1)
        case _ if "Counting" in style and number < 100:
            return _HAN[tens] * (tens > 1) + "十" * (tens > 0) + _HAN[ones]
    return str(number)


def _roman(number: int) -> str:
    letters = ""
    for value, symbol in _ROMAN:
        repeats, number = divmod(number, value)
        letters += symbol * repeats
    return letters


def _in_words(number: int, *, as_ordinal: bool) -> str:
    words = [_SMALL[number]] if number < 20 else [_TENS[number // 10], _SMALL[number % 10]]
    *first, last = filter(None, words)
    if as_ordinal:
        last = _IRREGULAR.get(last) or (last[:-1] + "ieth" if last.endswith("y") else last + "th")
    return "-".join([*first, last])
