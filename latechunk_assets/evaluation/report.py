"""An evaluation as one HTML page that needs no other file and makes no request."""

from collections.abc import Sequence
from importlib.resources import files

import jinja2

from latechunk_assets.evaluation.plots import gain_plot, trend_plot
from latechunk_assets.evaluation.result_tables import GAIN_COLUMN, LEGEND, sheets
from latechunk_assets.evaluation.results import BASELINE, Evaluation
from latechunk_assets.evaluation.systems import MEANINGS
from latechunk_assets.evaluation.wording import points, query_count, signed_points

EARLIER_EVALUATIONS_SHOWN = 11


def html_report(evaluation: Evaluation, history: Sequence[tuple[str, float]] = ()) -> str:
    """`history` is the label and headline of each earlier evaluation, oldest first."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(points=points, query_count=query_count, signed_points=signed_points)
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    results = evaluation.at(evaluation.level)
    trend = [*history[-EARLIER_EVALUATIONS_SHOWN:], ("this evaluation", evaluation.headline)]
    return environment.from_string(template).render(
        evaluation=evaluation,
        live=results[evaluation.live],
        baseline=results[BASELINE],
        sheets=sheets(evaluation),
        gain_column=GAIN_COLUMN,
        legend=LEGEND,
        systems={name: meaning for name, meaning in MEANINGS.items() if name in results},
        gain_plot=gain_plot(evaluation) if len(results) > 1 else "",
        trend_plot=trend_plot(trend) if history else "",
    )
