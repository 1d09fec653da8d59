"""Small SVG plots. Their mid-tone colours read on light and dark backgrounds alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from latechunk_assets.evaluation.results import Evaluation
from latechunk_assets.evaluation.wording import points, query_count, signed_points
from latechunk_assets.terminal import printable

INK = "#777e89"
COLOURS = {"better": "#1f9172", "worse": "#d0573f", "unclear": INK}
TREND_COLOUR = "#4a80d1"
WIDTH = 640
ROW_HEIGHT = 30


@dataclass(frozen=True, slots=True)
class _Axis:
    """Lays scores along a stretch of pixels, from one round tick to another."""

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
    """Each system's gain over naive as a dot, and its 95% interval as a bar."""
    results = evaluation.at(evaluation.level).values()
    rows = [(result, result.gain) for result in results if result.gain]
    ends = [end for _, gain in rows for end in (gain.low, gain.high)]
    x = _Axis.covering([0, *ends], start=150, end=WIDTH - 70)
    bottom = 12 + ROW_HEIGHT * len(rows)
    captions = [
        f"Gain over naive in {evaluation.level} nDCG@10 points, with 95% intervals",
        *(
            f"† {result.system}: on a sample of {query_count(result.queries)}"
            for result in results
            if result.sampled
        ),
    ]
    svg = _canvas(bottom + 34 + 18 * len(captions), title=captions[0])

    for tick in x.ticks:
        opacity = 0.2 if tick else 1
        _draw(svg, "line", x1=x(tick), x2=x(tick), y1=4, y2=bottom, stroke=INK, opacity=opacity)
        label = f"{100 * tick:+.0f}" if tick else "naive"
        _draw(svg, "text", label, x=x(tick), y=bottom + 17, text_anchor="middle")
    for index, (result, gain) in enumerate(rows):
        y = 8 + ROW_HEIGHT * (index + 0.5)
        colour = COLOURS[gain.direction]
        live = result.system == evaluation.live
        name = result.system + (" (live)" if live else "") + (" †" if result.sampled else "")
        row = _draw(svg, "g", font_weight=700 if live else 400, text_anchor="end")
        _draw(row, "text", name, x=x.start - 16, y=y + 4)
        bar = _draw(row, "g", stroke=colour, stroke_width=5, stroke_linecap="round", opacity=0.45)
        _draw(bar, "line", x1=x(gain.low), x2=x(gain.high), y1=y, y2=y)
        _draw(row, "circle", cx=x(gain.mean), cy=y, r=5, fill=colour)
        _draw(row, "text", signed_points(gain.mean), x=WIDTH - 16, y=y + 4, fill=colour)
    for index, caption in enumerate(captions):
        y = bottom + 42 + 18 * index
        _draw(svg, "text", caption, x=(x.start + x.end) / 2, y=y, text_anchor="middle")
    return tostring(svg, encoding="unicode")


def trend_plot(history: Sequence[tuple[str, float]]) -> str:
    """Labelled scores from left to right. There must be two or more."""
    y = _Axis.covering([score for _, score in history], start=150, end=26)
    left, right = 70, WIDTH - 40
    xs = [left + (right - left) * index / (len(history) - 1) for index in range(len(history))]
    svg = _canvas(184, title="nDCG@10 of the live search, over time")

    for tick in y.ticks:
        _draw(svg, "line", x1=44, x2=WIDTH - 16, y1=y(tick), y2=y(tick), stroke=INK, opacity=0.2)
        _draw(svg, "text", f"{100 * tick:.0f}", x=34, y=y(tick) + 4, text_anchor="end")
    path = " ".join(f"{x:g},{y(score):g}" for x, (_, score) in zip(xs, history, strict=True))
    _draw(svg, "polyline", points=path, fill="none", stroke=TREND_COLOUR, stroke_width=2)
    for x, (label, score) in zip(xs, history, strict=True):
        dot = _draw(svg, "circle", cx=x, cy=y(score), r=4, fill=TREND_COLOUR)
        _draw(dot, "title", f"{label}: {points(score)}")
        value = _draw(svg, "g", fill=TREND_COLOUR, text_anchor="middle")
        _draw(value, "text", points(score), x=x, y=y(score) - 11)
    _draw(svg, "text", history[0][0], x=44, y=174)
    _draw(svg, "text", history[-1][0], x=WIDTH - 16, y=174, text_anchor="end")
    return tostring(svg, encoding="unicode")


def _canvas(height: int, title: str) -> Element:
    svg = Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "role": "img",
            "width": str(WIDTH),
            "height": str(height),
            "viewBox": f"0 0 {WIDTH} {height}",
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
        element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{value:g}")
    return element
