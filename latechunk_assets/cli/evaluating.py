"""Commands that measure the index on the user's labels."""

from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click

from latechunk_assets.choices import Method, System
from latechunk_assets.cli.common import (
    config_option,
    count,
    json_option,
    note,
    open_project,
    say,
    say_json,
    say_table,
)


@click.command("eval")
@click.option(
    "--system",
    "systems",
    type=click.Choice(get_args(System)),
    multiple=True,
    help="Compare only these, besides naive and the live search.",
)
@config_option
@json_option
def evaluate(systems: tuple[str, ...], as_json: bool) -> None:
    """Compare your search with naive chunking and others, on your labels."""
    from rich.console import Console

    from latechunk_assets.cli.running import run_evaluation
    from latechunk_assets.evaluation.llm import require_llm
    from latechunk_assets.evaluation.result_tables import terminal_table
    from latechunk_assets.evaluation.results import Evaluation
    from latechunk_assets.evaluation.testbed import require_labels
    from latechunk_assets.store.history import report_name

    project = open_project()
    require_labels(project)
    if any("contextual" in system for system in systems or project.settings.eval.systems):
        require_llm(project.settings.llm)
    project.generations.require_live()
    generation = run_evaluation(project, systems)
    evaluation = project.state.load(report_name(generation, ".json"), Evaluation)
    assert evaluation
    report = project.state.path(report_name(generation, ".html"))
    if as_json:
        for problem in evaluation.problems:
            note(problem)
        say_json(evaluation.summary() | {"report": report})
    else:
        Console().print(terminal_table(evaluation))
        say(f"\nReport: {report}")


@click.command()
@click.option(
    "--method", "methods", type=click.Choice(get_args(Method)), multiple=True, help="Default: all."
)
@click.option(
    "--size", "sizes", type=click.IntRange(8), multiple=True, help="Default: 64, 128 and 256."
)
@config_option
@json_option
def tune(methods: tuple[Method, ...], sizes: tuple[int, ...], as_json: bool) -> None:
    """Find the method and chunk size that suit your labels."""
    from latechunk_assets.evaluation import tuning
    from latechunk_assets.evaluation.testbed import Testbed
    from latechunk_assets.evaluation.wording import interval, points, signed_points

    project = open_project()
    result = tuning.tune(Testbed(project, project.generations.require_live()), sizes, methods)
    best, gain, chosen = result.best, result.gain, result.recommended
    settings = (
        f'[chunker]\nmax_tokens = {chosen.max_tokens}\n\n[embedding]\nmethod = "{chosen.method}"'
    )
    if not result.can_judge_sizes:
        note("Too few labels have a quote to judge chunk sizes: the others favour large chunks.")
    if as_json:
        advice = {"recommended": asdict(chosen), "settings": settings}
        say_json(asdict(result) | {"gain": gain.model_dump()} | advice)
        return
    say(f"Your search ({result.search}), by coverage of the labelled {result.level}s", bold=True)
    say("How much of the answer is in the first 256, 512 and 1,024 tokens retrieved.\n", dim=True)
    marks = {best: "best", result.current: "current"}
    say_table(
        ["method", "max_tokens", "choosing half", "held-out half", ""],
        (
            [it.method, it.max_tokens, points(it.choosing), points(it.held_out), marks.get(it)]
            for it in sorted(result.candidates, key=lambda it: -it.choosing)
        ),
    )
    if best == result.current:
        say("\nThe current settings did best. Keep them:")
    else:
        say(
            f"\nOn the {result.held_out_queries} queries that did not choose it, the best differs "
            f"from the current by {signed_points(gain.mean)} points "
            f"(95% interval {interval(gain)})."
        )
        say("Paste this into latechunk.toml:" if chosen == best else "No clear gain. Keep these:")
    say(f"\n{settings}")


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--count", "wanted", type=click.IntRange(1, 10_000), default=100, show_default=True)
@config_option
@json_option
def labels(file: Path, wanted: int, as_json: bool) -> None:
    """Have your language model write a CSV FILE of questions, for you to check."""
    from latechunk_assets.evaluation.starter_labels import write_starter_labels

    written = write_starter_labels(open_project(), file, wanted)
    if as_json:
        say_json({"file": file, "questions": written})
    else:
        say(f"Wrote {count(written, 'model-labelled question')} to {file}.")
        say("Mend or delete the poor ones, and empty the origin of each that you have checked.")
        say("Then name the file as path under [eval], and run `latechunk eval`.")
