"""Runs the jobs in this process, on the project's own Dagster instance, where the UI sees them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError, DagsterExecutionInterruptedError
from filelock import FileLock
from platformdirs import user_state_path
from sqlalchemy.exc import DatabaseError

from latechunk_assets.defs.build import build_definitions
from latechunk_assets.defs.inputs import report_inputs
from latechunk_assets.defs.interrupts import redelivering_interrupts
from latechunk_assets.defs.jobs import (
    ALLOW_SHRINK_TAG,
    EVALUATE,
    SYSTEMS_TAG,
    UPDATE,
    range_tags,
    register_shards,
)
from latechunk_assets.defs.liveness import fail_dead_runs
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.project import Project

HOME_FOLDER = "dagster"
_SETUP_LOCK = "setup.lock"
# Dagster uses its home as a glob and in URLs. With these, it would miss its settings.
_NOT_LITERAL = frozenset("[*?%")
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def prepare_home(project: Project) -> Path:
    """The folder for DAGSTER_HOME. A user may edit the dagster.yaml in it."""
    home = project.state.folder / HOME_FOLDER
    if _NOT_LITERAL.intersection(str(home)):
        home = user_state_path("latechunk") / fingerprint(str(home))
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / _SETUP_LOCK):
        settings = home / "dagster.yaml"
        if not settings.exists() or not settings.stat().st_size:
            settings.write_bytes(resources.files(__package__).joinpath(settings.name).read_bytes())
    return home


def run_update(project: Project, plan: Plan, *, allow_shrink: bool) -> int:
    """Carry out a plan, and return the number of tokens that the model read."""
    tags = {ALLOW_SHRINK_TAG: "true"} if allow_shrink else {}
    tokens = 0
    with _instance(project) as instance:
        report_inputs(instance, project, plan)
        for run in plan.runs:
            result = _run(project, instance, UPDATE.name, tags | range_tags(run.shards), run.assets)
            for asset in {"late_chunked_vectors", "vector_table"}.intersection(run.assets):
                tokens += _number(result, asset, "tokens encoded")
    return tokens


def run_evaluation(project: Project, systems: Sequence[str]) -> int:
    """Evaluate the live generation, and return its number."""
    tags = range_tags(project.shards) | {SYSTEMS_TAG: " ".join(systems)}
    with _instance(project) as instance:
        return _number(_run(project, instance, EVALUATE.name, tags), "retrieval_eval", "generation")


@contextmanager
def _instance(project: Project) -> Iterator[dg.DagsterInstance]:
    home = prepare_home(project)
    try:
        # Two processes that create Dagster's databases at once trip over each other.
        with FileLock(home / _SETUP_LOCK):
            instance = dg.DagsterInstance.from_config(str(home))
            register_shards(instance, project.shards)
            fail_dead_runs(instance)
        with instance, redelivering_interrupts():
            yield instance
    except DatabaseError as error:
        raise LatechunkError(
            f"Dagster cannot use its record of runs: {error.orig}. Check the free space, "
            f"or delete {home}, which holds nothing of the index."
        ) from None


def _run(
    project: Project,
    instance: dg.DagsterInstance,
    job: str,
    tags: Mapping[str, str],
    assets: Sequence[str] = (),
) -> dg.ExecuteInProcessResult:
    try:
        return (
            build_definitions(project.config_file)
            .resolve_job_def(job)
            .execute_in_process(
                _QUIET,
                instance,
                tags=tags,
                asset_selection=list(map(dg.AssetKey, assets)) or None,
            )
        )
    except DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except DagsterAssetCheckFailedError as error:
        cause = " ".join(str(error).split())
        raise LatechunkError(f"{cause}. Nothing was published. Run the command again.") from None


def _number(result: dg.ExecuteInProcessResult, asset: str, name: str) -> int:
    return int(str(result.asset_materializations_for_node(asset)[0].metadata[name].value))
