"""Has OCR read the pages that need it, or says which could not be read and why."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from latechunk_assets.documents import ocr
from latechunk_assets.documents.formats.pdf.legibility import Defect
from latechunk_assets.documents.formats.pdf.page import Page, Span, rows_of
from latechunk_assets.documents.ocr.engine import Reading, scale_for
from latechunk_assets.documents.ocr.pictures import read_pictures

ILLEGIBLE = "OCR could not make out its text, which may be blurred or in a script that it lacks"
_HEIGHT = 800
"""In points, as on ordinary paper. A picture has no size of its own."""
_TYPE_IN_BOX = 0.72
"""The size of a line's type, for the height of the box that OCR draws around it."""


def recover(
    pdf: pdfium.PdfDocument, defects: Mapping[int, Defect]
) -> tuple[dict[int, Page], dict[int, str]]:
    """By their numbers: the pages that OCR read, and the cause for each that has unread text."""
    if not ocr.is_installed():
        return {}, {n: f"{defect.value}; {ocr.HOW_TO_INSTALL}" for n, defect in defects.items()}
    read, unread = {}, {}
    readings = read_pictures((_picture(pdf, number) for number in defects), len(defects))
    for number, reading in zip(defects, readings, strict=True):
        if reading.lines:
            read[number] = page_from(reading)
        elif not reading.legible or defects[number] is not Defect.SCAN:
            unread[number] = f"{defects[number].value}, and {ILLEGIBLE}"
    return read, unread


def _picture(pdf: pdfium.PdfDocument, number: int) -> Image.Image:
    with closing(pdf[number - 1]) as page:
        picture: Image.Image = page.render(scale=scale_for(*page.get_size())).to_pil()
        return picture.convert("L")


def page_from(reading: Reading) -> Page:
    if not reading.lines:
        return Page([], _HEIGHT)
    scale = _HEIGHT / reading.height
    lengths = [len(line.text) for line in reading.lines]
    usual = float(np.median(np.repeat([line.height for line in reading.lines], lengths)))
    spans = []
    for line in reading.lines:
        # A box's height depends on its letters, so only a clear difference is one of size.
        larger = line.height > 1.4 * usual and len(line.text) > 3
        size = max(round((line.height if larger else usual) * _TYPE_IN_BOX * scale), 1)
        margin = min(0.15 * size, (line.right - line.left) * scale / 4)
        left, right = line.left * scale + margin, line.right * scale - margin
        spans.append(Span(line.text, left, right, line.middle * scale + 0.3 * size, size))
    return Page([span for row in rows_of(spans) for span in row], _HEIGHT)


def omissions(unread: Mapping[int, str]) -> Iterator[str]:
    for cause in dict.fromkeys(unread.values()):
        yield f"{_named([number for number in unread if unread[number] == cause])}: {cause}"


def _named(numbers: list[int]) -> str:
    """As "pages 1–3, 7", and short enough to leave room for the cause."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ]
    names = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:8]]
    more = f" and {sum(map(len, runs[8:]))} more" if runs[8:] else ""
    return f"page{'s' * (len(numbers) > 1)} {', '.join(names)}{more}"
