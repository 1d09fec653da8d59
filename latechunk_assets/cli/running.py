"""Commands that start Dagster, and the runs that other commands ask of it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn, get_args

import click

from latechunk_assets.choices import Queue
from latechunk_assets.cli.common import config_option, note, open_project
from latechunk_assets.errors import UsageError

if TYPE_CHECKING:
    from latechunk_assets.pipeline.plan import Plan
    from latechunk_assets.project import Project


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@config_option
def ui(port: int) -> None:
    """Run Dagster's web UI and daemon, which keep the index up to date."""
    project = open_project()
    note(f"Dagster is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    _start(project, "latechunk_assets.runtime.dev_server", str(port))


@click.command()
@click.option("--only", type=click.Choice(get_args(Queue)), help="Take work from one queue only.")
@config_option
def worker(only: Queue | None) -> None:
    """Work on this project's shards, as one of many machines."""
    project = open_project()
    if not project.settings.workers.enabled:
        raise UsageError(f"Workers are off. Set workers.enabled = true in {project.config_file}.")
    # One run at a time, in one lasting process, which therefore loads the model once.
    options = ["--concurrency=1", f"--queues={only or ','.join(get_args(Queue))}"]
    options += [f"--hostname=latechunk-{os.getpid()}@%h", "--loglevel=info"]
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    _start(project, "celery", "--app=latechunk_assets.runtime.celery_app", "-q", "worker", *options)


def _start(project: "Project", module: str, *arguments: str) -> NoReturn:
    from latechunk_assets.runtime.home import become
    from latechunk_assets.runtime.services import check_services

    check_services(project)
    become(project, module, *arguments)


def run_update(project: "Project", plan: "Plan", *, allow_shrink: bool) -> int:
    """Carry out a plan, and return the number of tokens that the model read."""
    from latechunk_assets.runtime.home import Agreement, prepare_home

    agreement = Agreement(prepare_home(project))
    if not plan.runs and agreement.holds(project):
        return 0
    from latechunk_assets.defs.build import build_definitions
    from latechunk_assets.runtime import launch

    definitions = build_definitions(project.config_file)
    tokens = launch.run_update(definitions, project, plan, allow_shrink=allow_shrink)
    agreement.note(project)
    return tokens


def run_evaluation(project: "Project", systems: Sequence[str]) -> int:
    """Evaluate the live generation, and return its number."""
    from latechunk_assets.defs.build import build_definitions
    from latechunk_assets.runtime import launch

    return launch.run_evaluation(build_definitions(project.config_file), project, systems)
