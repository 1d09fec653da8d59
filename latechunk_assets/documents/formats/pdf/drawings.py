"""Takes from a page what is drawn beside its text: the rules of tables, and pictures."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.formats.pdf.page import Frame, Rule

_THIN = 2.5
_MAX_PATHS = 5_000
_MAX_RULES = 20_000
_MAX_SEGMENTS = 2_000
"""More are a map or a plot."""
_MAX_DEPTH = 15


@dataclass(slots=True)
class Drawings:
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    pictured: float = 0.0
    """The share of the page that pictures cover."""
    paths: int = 0
    texts: list[Any] = field(default_factory=list)
    """PDFium's text objects."""


def read_drawings(page: pdfium.PdfPage, frame: Frame) -> Drawings:
    found = Drawings()
    width, height = page.get_size()
    for item, kind, matrix in _objects(page.raw, None, 0):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.texts.append(item)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = _bounds(item, matrix)
            found.pictured += (right - left) * (top - bottom) / max(width * height, 1)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            found.paths += 1
            for line in _lines(item, matrix) if found.paths <= _MAX_PATHS else ():
                left, top, right, bottom = frame.area(*line)
                if bottom - top <= _THIN < right - left:
                    found.across.append(Rule(round((top + bottom) / 2), left, right))
                elif right - left <= _THIN < bottom - top:
                    found.down.append(Rule(round((left + right) / 2), top, bottom))
    if len(found.across) + len(found.down) > _MAX_RULES:
        found.across, found.down = [], []
    found.across, found.down = _joined(found.across), _joined(found.down)
    return found


def _objects(
    parent: Any, matrix: pdfium.PdfMatrix | None, depth: int
) -> Iterator[tuple[Any, int, pdfium.PdfMatrix | None]]:
    """Bare handles, since pypdfium2's objects take longer to make than the page to read."""
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    for index in range(count(parent)):
        item = get(parent, index)
        kind = raw.FPDFPageObj_GetType(item)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield item, kind, matrix
        elif depth < _MAX_DEPTH:
            yield from _objects(item, _placement(item, matrix), depth + 1)


def _placement(item: Any, outer: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    own = pdfium.PdfMatrix.from_raw(matrix)
    return own.multiply(outer) if outer else own


def _bounds(item: Any, matrix: pdfium.PdfMatrix | None) -> tuple[float, ...]:
    edges = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(item, *edges)
    bounds = tuple(edge.value for edge in edges)
    return tuple(matrix.on_rect(*bounds)) if matrix else bounds


def _lines(path: Any, matrix: pdfium.PdfMatrix | None) -> Iterator[tuple[float, ...]]:
    """A thin path is one line, and a filled box has a top and a bottom. Others are taken apart."""
    fill, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroked)
    if not stroked.value and _is_white(path):
        return
    left, bottom, right, top = bounds = _bounds(path, matrix)
    segments = raw.FPDFPath_CountSegments(path)
    if min(right - left, top - bottom) <= _THIN:
        yield bounds
    elif segments <= 5 and not stroked.value:
        yield from ((left, y, right, y) for y in (top, bottom))
    elif segments <= _MAX_SEGMENTS:
        placement = _placement(path, matrix)
        x, y, points = ctypes.c_float(), ctypes.c_float(), []
        for index in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            straight = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
            points.append((placement.on_point(x.value, y.value), straight))
        yield from ((*start, *end) for (start, _), (end, straight) in pairwise(points) if straight)


def _is_white(path: Any) -> bool:
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
    known = raw.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    return bool(known) and (min(red.value, green.value, blue.value) > 252 or not alpha.value)


def _joined(rules: list[Rule]) -> list[Rule]:
    """A table's rule is often drawn a cell at a time."""
    joined: list[Rule] = []
    for rule in sorted(rules):
        if joined and joined[-1].at == rule.at and rule.start <= joined[-1].end + 1:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, rule.end))
        else:
            joined.append(rule)
    return joined
