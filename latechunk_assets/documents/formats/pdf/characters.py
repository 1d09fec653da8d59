"""Takes a page's characters from PDFium, as runs: words, or parts of one, in a single size."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.formats.pdf.page import WIDE_GAP, Frame

LINE_END_HYPHEN = "\x02"
"""PDFium puts this code in place of a hyphen that ends a line, and omits the line break."""
# Not `\s`, which takes the codes of some unnamed ligatures for spaces.
_WORD = re.compile("[^ \t\r\n\x02\xa0\u2000-\u200a\u202f\u3000]+\x02?|\x02")
_PLAIN_WORD = re.compile(r"[^\W\d_]+|[$(]*[\d,.]*\d")
"""One that has no raised part within it, if its ends are level."""
_BOLD_FONT = re.compile(r"bold|black|heavy|demi|-medi|bx", re.IGNORECASE)
_MAX_SLANT = math.radians(8)


@dataclass(slots=True)
class Run:
    """Its positions are those in which its own text is upright."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    turns: int
    slanted: bool
    start: int
    end: int
    """Its place among the page's characters."""


class Characters:
    def __init__(self, text_page: pdfium.PdfTextPage, page_box: tuple[float, ...]) -> None:
        self._handle = text_page.raw
        left, bottom, right, top = page_box
        self.frames = [Frame((left, bottom, right, top), turns) for turns in range(4)]
        self._axes = (0, left, 1), (1, bottom, 1), (0, right, -1), (1, top, -1)
        self.text = _text_of(text_page)
        self._box = raw.FS_RECTF()
        self._name = ctypes.create_string_buffer(128)

    def runs(self) -> Iterator[Run]:
        """In the order of drawing. Calls to PDFium are most of the cost of reading a file."""
        run, level = None, None
        for word in _WORD.finditer(self.text):
            start, end = word.span()
            first, last = self._box_of(start), self._box_of(end - 1)
            if first[1::2] == last[1::2] and _PLAIN_WORD.fullmatch(word[0]):
                run = self._run(start, end, first, last, like=run if last[1::2] == level else None)
                level = last[1::2]
                if run.right - run.left <= (end - start) * WIDE_GAP * run.size:
                    yield run
                    continue
            for run in self._parts(start, end):
                yield run
            level = last[1::2]

    def is_bold(self, index: int) -> bool:
        return bool(_BOLD_FONT.search(self.font(index)))

    def font(self, index: int) -> str:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._handle, index, self._name, len(self._name), None)
        return self._name.value.rpartition(b"+")[2].decode("latin-1")

    def is_faint(self, index: int) -> bool:
        """Pale or translucent. White is not: it stands on a dark ground."""
        red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
        if not raw.FPDFText_GetFillColor(self._handle, index, red, green, blue, alpha):
            return False
        return alpha.value < 160 or 450 < red.value + green.value + blue.value < 750

    def is_unnamed(self, index: int) -> bool:
        """Whether the font does not say which character this is, so that its code stands in."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1)

    def _parts(self, start: int, end: int) -> Iterator[Run]:
        """Cut a word where it rises or shrinks, and at the gaps of a row drawn as one word."""
        before = self._box_of(start)
        run = self._run(start, start + 1, before, before)
        first = before
        for index in range(start + 1, end):
            box = self._box_of(index)
            if box[1::2] != before[1::2] or abs(box[0] - before[2]) > WIDE_GAP * run.size:
                following = self._run(index, index + 1, box, box)
                so_far = self._run(run.start, index, first, before, like=run)
                if not _same_word(so_far, following):
                    yield so_far
                    run, first = following, box
            before = box
        yield self._run(run.start, end, first, before, like=run)

    def _run(
        self,
        start: int,
        end: int,
        first: tuple[float, ...],
        last: tuple[float, ...],
        like: Run | None = None,
    ) -> Run:
        baseline, size, turns, slanted = (
            (like.baseline, like.size, like.turns, like.slanted) if like else self._setting(start)
        )
        # Boxes are left, top, right, bottom, and text runs along one of the two axes.
        axis, origin, sign = self._axes[turns]
        edges = first[axis], first[axis + 2], last[axis], last[axis + 2]
        left, right = min(edges) - origin, max(edges) - origin
        if sign < 0:
            left, right = -right, -left
        return Run(self.text[start:end], left, right, baseline, size, turns, slanted, start, end)

    def _setting(self, index: int) -> tuple[float, float, int, bool]:
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        angle = math.atan2(matrix.b, matrix.a)
        quarters = round(angle / (math.pi / 2))
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        return (
            self.frames[quarters % 4].point(x.value, y.value)[1],
            # Bitmap fonts state a size in units of their own.
            round(size * 2) / 2 if size > 2 else 10.0,
            quarters % 4,
            abs(angle - quarters * math.pi / 2) > _MAX_SLANT,
        )

    def _box_of(self, index: int) -> tuple[float, ...]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        return box.left, box.top, box.right, box.bottom


def _text_of(text_page: pdfium.PdfTextPage) -> str:
    """With a character at each of PDFium's indexes. The quick call can omit or mask some."""

    def character(index: int) -> str:
        code = raw.FPDFText_GetUnicode(text_page.raw, index)
        return chr(code) if code <= 0x10FFFF else "\ufffd"

    text = text_page.get_text_range()
    if len(text) != text_page.count_chars():
        return "".join(map(character, range(text_page.count_chars())))
    return re.sub("\ufffe", lambda masked: character(masked.start()), text)


def _same_word(before: Run, after: Run) -> bool:
    if before.slanted or after.slanted:
        return before.slanted == after.slanted
    return (
        (before.size, before.turns) == (after.size, after.turns)
        and abs(before.baseline - after.baseline) < 0.2 * before.size
        and max(after.left - before.right, before.left - after.right) <= WIDE_GAP * before.size
    )
