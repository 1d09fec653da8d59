"""Finds the lines of text in a picture, with RapidOCR. Its models come in its wheel."""

import math
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

PIXELS = 3_000_000
"""What a page is scaled to: about 180 dots an inch on Letter or A4."""
_MAX_SIDE = 6_000
_SURE = 0.9
_MIN_CONFIDENCE = 0.6


class TextLine(NamedTuple):
    """Positions are pixels from the top left, with the page upright and straight."""

    text: str
    left: float
    right: float
    middle: float
    height: float


class Reading(NamedTuple):
    lines: list[TextLine]
    height: float
    legible: bool
    """False if much of the text could not be made out, as in a script that the model lacks."""


class _Found(NamedTuple):
    text: str
    corners: Any
    confidence: float

    @property
    def length(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


def scale_for(width: float, height: float) -> float:
    return min(math.sqrt(PIXELS / max(width * height, 1)), _MAX_SIDE / max(width, height, 1))


def recognise(picture: Image.Image) -> Reading:
    """A page may have gone through the scanner sideways or upside down."""
    found = _find(picture)
    if sum(line.height for line in found) > sum(line.length for line in found):
        picture = picture.transpose(Image.Transpose.ROTATE_90)
        found = _find(picture)
    if found and _confidence(found) < _SURE:
        turned = _find(picture.transpose(Image.Transpose.ROTATE_180))
        found = max(found, turned, key=_confidence)
    if found and _confidence(found) < _SURE - 0.05:
        return Reading([], picture.height, legible=False)
    sure = [line for line in found if line.confidence >= _MIN_CONFIDENCE and line.text.strip()]
    return Reading(_straightened(sure), picture.height, legible=True)


def _find(picture: Image.Image) -> list[_Found]:
    result = _engine()(picture.convert("RGB"))
    if not getattr(result, "txts", None):
        return []
    return list(map(_Found, result.txts, result.boxes, result.scores))


@cache
def _engine() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.max_side_len": _MAX_SIDE,
            "Global.text_score": 0,  # Doubtful lines tell us that the page is upside down.
            "Global.use_cls": False,  # It turns single lines over, often wrongly.
        }
    )


def _confidence(found: list[_Found]) -> float:
    """A long line with few characters is one whose script the model passed over."""

    def of(line: _Found) -> float:
        return line.confidence * min(1, 2.5 * len(line.text) * line.height / max(line.length, 1))

    length = sum(line.length for line in found)
    return sum(of(line) * line.length for line in found) / max(length, 1)


def _straightened(found: list[_Found]) -> list[TextLine]:
    """Undo the page's skew, which would put the ends of a row on different lines."""
    turn = _turn(_skew(found)) if found else None
    lines = []
    for line in found:
        xs, ys = (line.corners @ turn).T.tolist()
        lines.append(TextLine(line.text.strip(), min(xs), max(xs), fmean(ys), line.height))
    return lines


def _skew(found: list[_Found]) -> float:
    """The angle at which the most ends of lines are level with each other."""
    corners = np.array([line.corners for line in found])
    ends = np.concatenate([corners[:, [0, 3]].mean(axis=1), corners[:, [1, 2]].mean(axis=1)])
    reach = 0.2 * np.median([line.height for line in found])
    angles = np.radians(np.linspace(-10, 10, 201))
    heights = (np.sort((ends @ _turn(angle))[:, 1]) for angle in angles)
    level = np.array([np.searchsorted(ys, ys + reach).sum() for ys in heights])
    return float(np.median(angles[level == level.max()]))


def _turn(angle: float) -> Any:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
