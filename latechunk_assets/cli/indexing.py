"""Commands that make or change an index."""

import os
import sys
import time
from dataclasses import asdict
from functools import partial
from importlib import resources
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import click

from latechunk_assets.buckets import SCHEME, S3Url
from latechunk_assets.cli.common import (
    config_file,
    config_option,
    json_option,
    note,
    open_project,
    say,
    say_json,
)
from latechunk_assets.cli.reporting import report_listing, report_problems
from latechunk_assets.cli.running import run_update
from latechunk_assets.errors import UsageError
from latechunk_assets.wording import count

if TYPE_CHECKING:
    from latechunk_assets.pipeline.plan import Plan
    from latechunk_assets.project import Project
    from latechunk_assets.store.records import Generation

SOME_UNREADABLE = 3


@click.command()
@click.argument("source", type=click.Path())
@config_option
def init(source: str) -> None:
    """Write a latechunk.toml for the documents in SOURCE, a path or an s3:// address."""
    import tomlkit

    file = config_file()
    if source.lower().startswith(SCHEME):
        path = str(S3Url.parse(source))
    elif Path(source).exists():
        is_absolute = Path(source).is_absolute()
        path = Path(source if is_absolute else os.path.relpath(source, file.parent)).as_posix()
    else:
        raise UsageError(f"{source} does not exist. Name the folder that holds your documents.")
    template = Template(resources.files(__package__).joinpath("template.toml").read_text())
    try:
        with file.open("x", encoding="utf-8") as output:
            output.write(template.substitute(source=tomlkit.string(path).as_string()))
    except FileExistsError:
        raise UsageError(f"{file} exists already. Edit it, or delete it first.") from None
    say(f"Wrote {file}. Next: latechunk index")


@click.command()
@click.option("--allow-shrink", is_flag=True, help="Publish even if most documents have gone.")
@click.option("--reembed", is_flag=True, help="Encode everything again, using no cached vector.")
@config_option
@json_option
def index(allow_shrink: bool, reembed: bool, as_json: bool) -> None:
    """Bring the index up to date and publish it."""
    started = time.perf_counter()
    from latechunk_assets.pipeline.update import update
    from latechunk_assets.store.model_pins import disown_vectors

    project = open_project()
    if reembed:
        disown_vectors(project.state)
    plan, tokens = update(project, partial(run_update, allow_shrink=allow_shrink))
    live = project.generations.require_live()
    report_listing(plan.listing)
    report_problems(live.problems)
    if plan.live is None or plan.live.number != live.number:
        from latechunk_assets.evaluation.language_hint import language_hint

        if hint := language_hint(project, live):
            note(hint)
    _say_outcome(project, plan, live, tokens, time.perf_counter() - started, as_json)
    project.check_labels_path()
    if live.problems:
        sys.exit(SOME_UNREADABLE)


def _say_outcome(
    project: "Project", plan: "Plan", live: "Generation", tokens: int, seconds: float, as_json: bool
) -> None:
    from latechunk_assets.pipeline.changes import DocumentCounts, published_changes

    changes = published_changes(project, plan.live, live)
    documents = asdict(DocumentCounts.of(project.state, live, changes.documents))
    if as_json:
        say_json(
            {
                "generation": live.number,
                "chunks": live.chunks,
                "tokens_encoded": tokens,
                "seconds": round(seconds, 2),
                "documents": documents,
                "files": asdict(changes.files),
                "settings_changed": [change._asdict() for change in changes.settings],
                "problems": [problem.model_dump() for problem in live.problems],
                "skipped": plan.listing.unsupported,
                "unmatched": plan.listing.unmatched,
            }
        )
        return
    counts = ", ".join(f"{number:,} {kind}" for kind, number in documents.items() if number)
    say(f"Generation {live.number}: {count(live.chunks, 'chunk')}. Documents: {counts or 0}.")
    for line in changes.lines() if plan.live else ():
        say(f"  {line}")
    say(f"Encoded {count(tokens, 'token')} in {seconds:,.1f} s.")


@click.command()
@click.argument("generation", type=int, required=False)
@config_option
@json_option
def rollback(generation: int | None, as_json: bool) -> None:
    """Make an earlier GENERATION live: by default, the one before."""
    live = open_project().generations.roll_back(generation)
    if as_json:
        say_json({"generation": live.number, "restored_from": live.restored_from})
    else:
        say(f"Generation {live.restored_from} is live again, as generation {live.number}.")
        say("Automatic updates are paused until you run `latechunk index`.")
