"""An evaluation as tables: one set of cells for the terminal, Markdown and the HTML report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from latechunk_assets.evaluation.results import BASELINE, Evaluation, Result
from latechunk_assets.evaluation.wording import interval, points, query_count, signed_points

PROBLEMS_SHOWN = 10
LEGEND = (
    "Scores are points out of 100. Gain is in nDCG@10, over naive. R@10 is recall. "
    "Top 5 is the share of queries with an answer among the first five hits, "
    "and Missed the share with none among the first ten."
)
GAIN_COLUMN = "Gain"
INTERVAL = "95% interval"
QUALITY_COLUMNS = ("System", "nDCG@10", GAIN_COLUMN, INTERVAL, "R@10", "MRR", "Top 5", "Missed")
GAIN_STYLES = {"better": "green", "worse": "red"}
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|#~&$]")


@dataclass(frozen=True, slots=True)
class Line:
    cells: Sequence[str]
    live: bool
    direction: str = ""


@dataclass(frozen=True, slots=True)
class Sheet:
    """A table, before it takes any format."""

    title: str
    columns: Sequence[str]
    lines: Sequence[Line]
    notes: Sequence[str] = ()


def sheets(evaluation: Evaluation) -> list[Sheet]:
    """Quality at each level, the verdict's level first; what each part adds; and cost."""
    levels = dict.fromkeys(result.level for result in evaluation.results)
    quality = [_quality_sheet(evaluation, level) for level in levels]
    steps = [_steps_sheet(evaluation)] if len(evaluation.steps) > 1 else []
    return [*quality, *steps, _cost_sheet(evaluation)]


def terminal_table(evaluation: Evaluation) -> RenderableType:
    blocks: list[RenderableType] = [_rich_sheet(sheet) for sheet in sheets(evaluation)]
    blocks.append(Text(f"{LEGEND}\n{_facts(evaluation)}".strip(), style="dim"))
    if evaluation.problems:
        problems = Table.grid(padding=(0, 1))
        problems.add_column()
        problems.add_column(overflow="fold")
        for problem in _first_problems(evaluation):
            problems.add_row("-", Text(problem))
        blocks.append(Group(Text("Problems in the labels", style="bold yellow"), problems))
    spaced = (part for block in blocks for part in (block, Text()))
    return Group(*spaced, Text(evaluation.verdict, style="bold"))


def markdown_table(evaluation: Evaluation) -> str:
    blocks = [_escape(evaluation.verdict), *map(_markdown_sheet, sheets(evaluation)), LEGEND]
    if evaluation.about:
        blocks.append(_escape(_facts(evaluation)))
    if evaluation.problems:
        blocks.append("#### Problems in the labels")
        blocks.append("\n".join(f"- {_escape(line)}" for line in _first_problems(evaluation)))
    return "\n\n".join(blocks) + "\n"


def _quality_sheet(evaluation: Evaluation, level: str) -> Sheet:
    results = evaluation.at(level)
    return Sheet(
        title=f"By {level}, {query_count(results[BASELINE].queries)}",
        columns=QUALITY_COLUMNS,
        lines=[_quality_line(result, evaluation.live) for result in results.values()],
        notes=[
            f"† {result.system} ran on a sample of {query_count(result.queries)}, "
            f"where naive scores {points(result.ndcg - result.gain.mean)}."
            for result in results.values()
            if result.sampled and result.gain
        ],
    )


def _quality_line(result: Result, live: str) -> Line:
    gain = result.gain
    cells = (
        _name(result, live) + (" †" if result.sampled else ""),
        points(result.ndcg),
        signed_points(gain.mean) if gain else "",
        interval(gain) if gain else "",
        points(result.metrics["recall@10"]),
        points(result.metrics["mrr"]),
        f"{result.metrics['success@5']:.1%}",
        f"{result.metrics['missed']:.1%}",
    )
    return Line(cells, live=result.system == live, direction=gain.direction if gain else "")


def _steps_sheet(evaluation: Evaluation) -> Sheet:
    lines = [
        Line(
            cells=(step.part, step.system, signed_points(step.gain.mean), interval(step.gain)),
            live=False,
            direction=step.gain.direction,
        )
        for step in evaluation.steps
    ]
    columns = ("Part", "System", GAIN_COLUMN, INTERVAL)
    return Sheet("What each part adds to those above it", columns, lines)


def _cost_sheet(evaluation: Evaluation) -> Sheet:
    results = evaluation.at("document")
    baseline_tokens = results[BASELINE].tokens_encoded

    def cells(result: Result) -> dict[str, str]:
        tokens, encoding = result.tokens_encoded, result.seconds_encoding
        row = {
            "System": _name(result, evaluation.live),
            "Tokens to index": f"{tokens:,}",
            "Against naive": f"{tokens / baseline_tokens:.2f}×" if baseline_tokens else "",
        }
        if encoding is not None:
            row["Seconds"] = f"{encoding + (result.llm.seconds if result.llm else 0):,.1f}"
        return row | {"ms a query": f"{result.query_ms:,.1f}"}

    lines = [Line([*cells(it).values()], it.system == evaluation.live) for it in results.values()]
    notes = [
        f"Contextual Retrieval also took {use.calls:,} calls to a language model, which read "
        f"{use.tokens_read:,} tokens and wrote {use.tokens_written:,}. Its seconds include their "
        f"{use.seconds:,.1f}, as if made one at a time."
        for use in {result.llm for result in results.values() if result.llm}
    ]
    return Sheet("Cost", [*cells(results[BASELINE])], lines, notes)


def _name(result: Result, live: str) -> str:
    return f"{result.system} (live)" if result.system == live else result.system


def _facts(evaluation: Evaluation) -> str:
    return " · ".join(f"{name}: {value}" for name, value in evaluation.about.items())


def _first_problems(evaluation: Evaluation) -> list[str]:
    shown = list(evaluation.problems[:PROBLEMS_SHOWN])
    hidden = len(evaluation.problems) - len(shown)
    return [*shown, f"and {hidden:,} more, listed in the HTML report"] if hidden else shown


def _rich_sheet(sheet: Sheet) -> RenderableType:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(sheet.columns):
        table.add_column(column, justify="right" if index else "left", overflow="fold")
    for line in sheet.lines:
        cells = [
            Text(cell, style=GAIN_STYLES.get(line.direction, "") if column == GAIN_COLUMN else "")
            for column, cell in zip(sheet.columns, line.cells, strict=True)
        ]
        table.add_row(*cells, style="bold" if line.live else "")
    notes = (Text(note, style="dim") for note in sheet.notes)
    return Group(Text(sheet.title, style="bold cyan"), table, *notes)


def _markdown_sheet(sheet: Sheet) -> str:
    rows = [sheet.columns, [":--", *["--:"] * (len(sheet.columns) - 1)]]
    for line in sheet.lines:
        cells = map(_escape, line.cells)
        rows.append([f"**{cell}**" if line.live and cell else cell for cell in cells])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"#### {sheet.title}", table, *map(_escape, sheet.notes)])


def _escape(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))
