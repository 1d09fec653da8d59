"""Takes a page's characters from PDFium, and groups them into positioned runs of words."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

# PDFium puts this code in place of a hyphen that ends a line, and omits the line break.
_HYPHEN = "\x02"
_LINE = re.compile(r"[^\r\n\x02]+\x02?")
_WORD = re.compile(r"\S+")
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-medi|bx", re.IGNORECASE)
_CLEAN = {
    **dict.fromkeys([*range(9), *range(14, 32), *range(0x7F, 0xA0), 0xFFFE, 0xFFFF]),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys([0xF0A7, 0xF0B7, 0xF0D8], "•"),  # Word's bullets, in symbol fonts.
    ord(_HYPHEN): "-",
}
WIDE_GAP = 1.2
"""In ems. More white space than this parts table cells or columns, not words."""


@dataclass(frozen=True, slots=True)
class Span:
    """Text on one baseline. Positions are points from the top left, with the text upright."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    cells: int = 1


@dataclass(frozen=True, slots=True)
class Page:
    spans: list[Span]
    height: float


def read_page(page: pdfium.PdfPage) -> Page:
    text_page = page.get_textpage()
    characters = _Characters(text_page, page.get_bbox())
    spans = list(characters.spans())
    text_page.close()
    return Page(spans, page.get_height())


def body_size(spans: Iterable[Span]) -> float:
    """The size in which most of the text is set."""
    lengths: Counter[float] = Counter()
    for span in spans:
        lengths[span.size] += len(span.text)
    return max(lengths, key=lengths.__getitem__, default=0.0)


class _Characters:
    def __init__(self, text_page: pdfium.PdfTextPage, page_box: tuple[float, ...]) -> None:
        self._handle = text_page.raw
        self._page_box = page_box
        # Asking for each character keeps string offsets equal to PDFium's indexes.
        codes = (raw.FPDFText_GetUnicode(self._handle, i) for i in range(text_page.count_chars()))
        self._text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        self._box = raw.FS_RECTF()

    def spans(self) -> Iterator[Span]:
        for line in _LINE.finditer(self._text):
            if words := [word.span() for word in _WORD.finditer(self._text, *line.span())]:
                yield from (span for span in self._split(words) if span.text.strip())

    def _split(self, words: list[tuple[int, int]]) -> Iterator[Span]:
        """Cut a line at its wide gaps."""
        turns, size = self._turns_and_size(words[0][0])
        measured = self._measured(words, turns, size)
        first, last, left, right = next(measured)
        for start, end, word_left, word_right in measured:
            if max(word_left - right, left - word_right) > WIDE_GAP * size:
                yield self._span(first, last, left, right)
                first, left, right = start, word_left, word_right
            last, left, right = end, min(left, word_left), max(right, word_right)
        yield self._span(first, last, left, right)

    def _measured(
        self, words: list[tuple[int, int]], turns: int, size: float
    ) -> Iterator[tuple[int, int, float, float]]:
        for start, end in words:
            left, right = self._extent(start, end, turns)
            if right - left <= (end - start) * WIDE_GAP * size:
                yield start, end, left, right
            else:  # Some tables draw a row of marks as one word, with wide letter spacing.
                yield from ((i, i + 1, *self._extent(i, i + 1, turns)) for i in range(start, end))

    def _span(self, start: int, end: int, left: float, right: float) -> Span:
        # The ends of a span are often a bullet, a drop capital or a footnote mark.
        inner = _WORD.search(self._text, (start + end - 1) // 2, end)
        middle = inner.start() if inner else start
        turns, size = self._turns_and_size(middle)
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, middle, x, y)
        # A space at the end of a line tells Korean words apart from the halves of one.
        text = self._text[start : end + (self._text[end : end + 1] == " ")].translate(_CLEAN)
        paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        bold = all(map(self._is_bold, (start, middle, end - 1)))
        return Span(paired, left, right, self._upright(x.value, y.value, turns)[1], size, bold)

    def _turns_and_size(self, index: int) -> tuple[int, float]:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        # Bitmap fonts state a size in units of their own.
        return turns, round(size * 2) / 2 if size > 2 else 10.0

    def _extent(self, start: int, end: int, turns: int) -> tuple[float, float]:
        box, edges = self._box, []
        for index in (start, end - 1):
            raw.FPDFText_GetLooseCharBox(self._handle, index, box)
            edges.append(self._upright(box.left, box.top, turns)[0])
            edges.append(self._upright(box.right, box.bottom, turns)[0])
        return min(edges), max(edges)

    def _upright(self, x: float, y: float, turns: int) -> tuple[float, float]:
        left, bottom, right, top = self._page_box
        match turns:
            case 0:
                return x - left, top - y
            case 1:
                return y - bottom, x - left
            case 2:
                return right - x, y - bottom
            case _:
                return top - y, right - x

    def _is_bold(self, index: int) -> bool:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return bool(_BOLD_FONT.search(name.value.rpartition(b"+")[2]))
