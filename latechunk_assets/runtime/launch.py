"""Runs the jobs for a command, on the project's own Dagster instance, where the UI sees them."""

from collections.abc import Mapping, Sequence

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError, DagsterExecutionInterruptedError

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.project import Project
from latechunk_assets.runtime.inputs import report_inputs
from latechunk_assets.runtime.instance import open_instance
from latechunk_assets.runtime.tags import (
    ALLOW_SHRINK_TAG,
    EVALUATE_JOB,
    SYSTEMS_TAG,
    UPDATE_JOB,
    range_tags,
    run_tags,
)

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_update(
    definitions: dg.Definitions, project: Project, plan: Plan, *, allow_shrink: bool
) -> int:
    """Carry out a plan, and return the number of tokens that the model read."""
    tags = {ALLOW_SHRINK_TAG: "true"} if allow_shrink else {}
    with open_instance(project) as instance:
        report_inputs(instance, project, plan)
        if project.settings.workers.enabled:
            from latechunk_assets.runtime.workers import run_on_workers

            run_ids = run_on_workers(definitions, project, instance, plan.rounds, tags)
        else:
            run_ids = [
                _run(definitions, instance, UPDATE_JOB, tags | run_tags(project, run), run.assets)
                for run in plan.runs
            ]
        return sum(sum(_numbers(instance, run_id, "tokens encoded")) for run_id in run_ids)


def run_evaluation(definitions: dg.Definitions, project: Project, systems: Sequence[str]) -> int:
    """Evaluate the live generation, and return its number."""
    tags = range_tags(project.shards) | {SYSTEMS_TAG: " ".join(systems)}
    with open_instance(project) as instance:
        return _numbers(instance, _run(definitions, instance, EVALUATE_JOB, tags), "generation")[0]


def _run(
    definitions: dg.Definitions,
    instance: dg.DagsterInstance,
    job_name: str,
    tags: Mapping[str, str],
    assets: Sequence[str] = (),
) -> str:
    """Run a job in this process, and return the run's id."""
    job = definitions.resolve_job_def(job_name)
    selection = list(map(dg.AssetKey, assets)) or None
    try:
        return job.execute_in_process(_QUIET, instance, tags=tags, asset_selection=selection).run_id
    except DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except DagsterAssetCheckFailedError as error:
        cause = " ".join(str(error).split())
        raise LatechunkError(f"{cause}. Nothing was published. Run the command again.") from None


def _numbers(instance: dg.DagsterInstance, run_id: str, name: str) -> list[int]:
    """A figure of each asset that reports it. A run repeats it on each of its partitions."""
    events = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = {it.asset_key: it.metadata for event in events if (it := event.asset_materialization)}
    return [int(str(metadata[name].value)) for metadata in made.values() if name in metadata]
