"""Small SVG plots. Their mid-tone colours read on light and dark backgrounds alike.

Places across are percentages, so a plot fits any width with its text at full size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from latechunk_assets.evaluation.results import Evaluation
from latechunk_assets.evaluation.wording import points, query_count, signed_points
from latechunk_assets.terminal import printable

INK = "#777e89"
COLOURS = {"better": "#1f9172", "worse": "#d0573f", "unclear": INK}
TREND_COLOUR = "#4a80d1"
WIDTH = 640
ROW_HEIGHT = 38


@dataclass(frozen=True, slots=True)
class _Axis:
    """Lays scores along a stretch of the plot, from one round tick to another."""

    ticks: Sequence[float]
    start: float
    end: float

    @classmethod
    def covering(cls, scores: Sequence[float], start: float, end: float) -> "_Axis":
        low, high = min(scores), max(scores)
        step = next((s for s in (0.01, 0.02, 0.05, 0.1, 0.2) if high - low <= 6 * s), 0.5)
        first, last = math.floor(low / step), math.ceil(high / step)
        if first == last:
            first, last = first - 1, last + 1
        return cls([index * step for index in range(first, last + 1)], start, end)

    def __call__(self, score: float) -> float:
        share = (score - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + share * (self.end - self.start)


def gain_plot(evaluation: Evaluation) -> str:
    """Each system's gain over naive as a dot, and its 95% interval as a bar. The best is first."""
    results = evaluation.at(evaluation.level).values()
    rows = sorted(((it, it.gain) for it in results if it.gain), key=lambda row: -row[1].mean)
    ends = [end for _, gain in rows for end in (gain.low, gain.high)]
    x = _Axis.covering([0, *ends], start=6, end=94)
    bottom = ROW_HEIGHT * len(rows) + 4
    captions = [
        f"Points of {evaluation.level} nDCG@10, 95% intervals",
        *(f"† On a sample of {query_count(it.queries)}" for it in results if it.sampled),
    ]
    svg = _canvas(bottom + 30 + 18 * len(captions), title="Gain over naive chunking")

    for tick in x.ticks:
        label = f"{100 * tick:+.0f}" if tick else "naive"
        _draw(svg, "text", label, x=x(tick), y=bottom + 14, text_anchor="middle")
    for index, (result, gain) in enumerate(rows):
        y, colour = ROW_HEIGHT * index + 27, COLOURS[gain.direction]
        live = result.system == evaluation.live
        name = result.system + (" (live)" if live else "") + (" †" if result.sampled else "")
        row = _draw(svg, "g", font_weight=700 if live else 400)
        _draw(row, "text", name, x=0, y=y - 12)
        _draw(
            row, "text", signed_points(gain.mean), x=100, y=y - 12, fill=colour, text_anchor="end"
        )
        _draw(row, "line", x1=0, x2=100, y1=y, y2=y, stroke=INK, opacity=0.2)
        _draw(row, "line", x1=x(0), x2=x(0), y1=y - 7, y2=y + 7, stroke=INK, stroke_width=1.5)
        bar = _draw(row, "g", stroke=colour, stroke_width=5, stroke_linecap="round", opacity=0.45)
        _draw(bar, "line", x1=x(gain.low), x2=x(gain.high), y1=y, y2=y)
        _draw(row, "circle", cx=x(gain.mean), cy=y, r=5, fill=colour)
    for index, caption in enumerate(captions):
        _draw(svg, "text", caption, x=50, y=bottom + 40 + 18 * index, text_anchor="middle")
    return tostring(svg, encoding="unicode")


def trend_plot(history: Sequence[tuple[str, float]]) -> str:
    """Labelled scores from left to right. There must be two or more."""
    y = _Axis.covering([score for _, score in history], start=150, end=26)
    xs = [14 + 80 * index / (len(history) - 1) for index in range(len(history))]
    dots = [(x, y(score)) for x, (_, score) in zip(xs, history, strict=True)]
    svg = _canvas(184, title="nDCG@10 of the live search, over time")

    for tick in y.ticks:
        _draw(svg, "line", x1=9, x2=100, y1=y(tick), y2=y(tick), stroke=INK, opacity=0.2)
        _draw(svg, "text", f"{100 * tick:.0f}", x=7, y=y(tick) + 4, text_anchor="end")
    for (x1, y1), (x2, y2) in pairwise(dots):
        _draw(svg, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=TREND_COLOUR, stroke_width=2)
    for (x, height), (label, score) in zip(dots, history, strict=True):
        dot = _draw(svg, "circle", cx=x, cy=height, r=4, fill=TREND_COLOUR)
        _draw(dot, "title", f"{label}: {points(score)}")
    for end in (0, -1):
        (x, height), figure = dots[end], points(history[end][1])
        _draw(svg, "text", figure, x=x, y=height - 11, fill=TREND_COLOUR, text_anchor="middle")
    _draw(svg, "text", history[0][0], x=9, y=174)
    _draw(svg, "text", history[-1][0], x=100, y=174, text_anchor="end")
    return tostring(svg, encoding="unicode")


def _canvas(height: int, title: str) -> Element:
    svg = Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "role": "img",
            "width": str(WIDTH),
            "height": str(height),
            "font-family": "system-ui, sans-serif",
            "font-size": "13",
            "fill": INK,
        },
    )
    _draw(svg, "title", title)
    return svg


def _draw(parent: Element, tag: str, text: str = "", **attributes: str | float) -> Element:
    element = SubElement(parent, tag)
    element.text = printable(text)
    for name, value in attributes.items():
        unit = "%" if name in ("x", "x1", "x2", "cx") else ""
        element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{value:g}{unit}")
    return element
