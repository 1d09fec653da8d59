"""Commands that make or change an index."""

import os
import sys
import time
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, get_args

import click

from latechunk_assets.buckets import SCHEME, S3Url
from latechunk_assets.choices import Queue
from latechunk_assets.cli.common import (
    config_file,
    config_option,
    count,
    json_option,
    note,
    open_project,
    say,
    say_json,
    some,
)
from latechunk_assets.errors import UsageError

if TYPE_CHECKING:
    from latechunk_assets.store.records import Problem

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
@config_option
@json_option
def index(allow_shrink: bool, as_json: bool) -> None:
    """Bring the index up to date and publish it."""
    started = time.perf_counter()
    from latechunk_assets.pipeline.plan import make_plan
    from latechunk_assets.pipeline.raw_documents.ingest import retry_unopened_files
    from latechunk_assets.pipeline.status import DocumentCounts, published_versions
    from latechunk_assets.store.retention import prune

    project = open_project()
    retry_unopened_files(project)
    plan = make_plan(project)
    before, tokens = published_versions(project, plan.live), 0
    if plan.runs:
        from latechunk_assets.defs.launch import run_update

        tokens = run_update(project, plan, allow_shrink=allow_shrink)
    else:
        prune(project.state, project.shards, project.keep)
    live = project.generations.require_live()
    documents = asdict(DocumentCounts.since(before, project, live))
    seconds = round(time.perf_counter() - started, 2)

    if others := plan.listing.unsupported:
        note(f"Skipped {count(len(others), 'file')} that no reader takes: {some(others)}")
    report_problems(live.problems)
    if as_json:
        totals = {"generation": live.number, "chunks": live.chunks, "tokens_encoded": tokens}
        say_json(totals | {"seconds": seconds, "documents": documents, "skipped": others})
    else:
        counts = ", ".join(f"{number:,} {kind}" for kind, number in documents.items() if number)
        say(f"Generation {live.number}: {count(live.chunks, 'chunk')}. Documents: {counts or 0}.")
        say(f"Encoded {count(tokens, 'token')} in {seconds:,.1f} s.")
    if live.problems:
        sys.exit(SOME_UNREADABLE)


def report_problems(problems: "list[Problem]") -> None:
    for problem in problems:
        stale = " (its last good text is still searchable, as stale)" if problem.stale else ""
        note(f"Could not read {problem.path}: {problem.cause}{stale}")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@config_option
def ui(port: int) -> None:
    """Run Dagster's web UI and daemon, which keep the index up to date."""
    from latechunk_assets.defs.instance import become

    project = open_project()
    note(f"Dagster is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    options = ["-m", "latechunk_assets.definitions", "--port", str(port), "--log-level", "warning"]
    become(project, "dagster", "dev", *options)


@click.command()
@click.option("--only", type=click.Choice(get_args(Queue)), help="Take work from one queue only.")
@config_option
def worker(only: Queue | None) -> None:
    """Work on this project's shards, as one of many machines."""
    from latechunk_assets.defs.instance import become

    project = open_project()
    if not project.settings.workers.enabled:
        raise UsageError(f"Workers are off. Set workers.enabled = true in {project.config_file}.")
    # One run at a time, in one lasting process, which therefore loads the model once.
    options = ["--concurrency=1", f"--queues={only or ','.join(get_args(Queue))}"]
    options += [f"--hostname=latechunk-{os.getpid()}@%h", "--loglevel=info"]
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    become(project, "celery", "--app=latechunk_assets.defs.celery_app", "-q", "worker", *options)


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
