"""Fonts that draw other characters than their codes say: in Symbol, an `m` is a µ."""

import re

_SYMBOL = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xE6), 0xF1, 0xF2],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⟩∫",
        strict=True,
    )
)
# Of the picture fonts, the signs that carry meaning in a form or a table. The rest are bullets.
_PICTURES = {
    font: dict(zip(codes, signs, strict=True))
    for font, codes, signs in (
        ("wingdings", b"(*JKLoqx\xa8\xdf\xe0\xe1\xe2\xfb\xfc\xfd\xfe", "☎✉☺😐☹☐☐☒☐←→↑↓✗✓☒☑"),
        ("wingdings 2", b"OPQRST\xa3", "✗✓☒☑☒☒☐"),
        ("wingdings 3", b"pq", "▲▼"),
        ("webdings", b"ar", "✓✗"),
    )
}
_PRIVATE = 0xF000
_PRIVATE_CODE = re.compile("[\uf020-\uf0ff]")


def is_symbol_font(font: str) -> bool:
    return font.lower() == "symbol" or font.lower() in _PICTURES


def as_drawn(text: str, font: str) -> str:
    """Office stores such a font's codes either as they are, or moved to a private range."""
    if not is_symbol_font(font):
        return text
    signs = _PICTURES.get(font.lower(), _SYMBOL)

    def drawn(character: str) -> str:
        code = ord(character) - (_PRIVATE if _PRIVATE_CODE.match(character) else 0)
        return chr(code) if code <= 0x20 or code > 0xFF else signs.get(code, "•")

    return "".join(map(drawn, text))


def private_as_drawn(text: str, font: str) -> str:
    """For text in an ordinary font, whose private codes alone are drawn in `font`."""
    return _PRIVATE_CODE.sub(lambda code: as_drawn(code[0], font), text)
