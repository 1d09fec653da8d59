"""Automation. Each tick compares what is with what should be, and asks for the difference.

No event has to be caught, so a change during a run, a failed run and a restart are all one case.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

import dagster as dg
from cronsim import CronSim
from pydantic import BaseModel

from latechunk_assets.defs.inputs import report_inputs
from latechunk_assets.defs.jobs import EVALUATE, UPDATE, range_tags, register_shards
from latechunk_assets.defs.liveness import is_busy
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.evaluation.freshness import evaluation_inputs, is_evaluated
from latechunk_assets.pipeline.plan import make_plan
from latechunk_assets.project import Project
from latechunk_assets.store.records import now
from latechunk_assets.store.retention import prune

SECONDS_BETWEEN_TICKS = 5
FIRST_RETRY, LAST_RETRY = timedelta(seconds=15), timedelta(minutes=15)

Reply = dg.SkipReason | list[dg.RunRequest]


class Cursor(BaseModel):
    work: str = ""
    """A fingerprint of what was last asked for."""
    attempts: int = 0
    retry_at: datetime | None = None
    settled_at: datetime | None = None
    """When the index was last seen to be up to date."""

    @classmethod
    def of(cls, context: dg.SensorEvaluationContext) -> "Cursor":
        return cls.model_validate_json(context.cursor or "{}")


@dg.sensor(
    job=UPDATE,
    minimum_interval_seconds=SECONDS_BETWEEN_TICKS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def keep_index_current(context: dg.SensorEvaluationContext, latechunk: ProjectResource) -> Reply:
    """Updates the index when a file, the chunker or the model changes, or on `automation.cron`."""
    project = latechunk.open()  # Broken settings fail the tick, which the UI shows with its cause.
    if is_busy(context.instance, UPDATE.name):
        return dg.SkipReason("An update is running.")
    register_shards(context.instance, project.shards)
    prune(project.state, project.shards, project.keep)
    if due := _next_scheduled(project, Cursor.of(context)):
        return dg.SkipReason(f"The next scheduled update is at {due:%Y-%m-%d %H:%M}.")
    plan = make_plan(project)
    report_inputs(context.instance, project, plan)
    if plan.live and plan.live.restored_from:
        return dg.SkipReason("The index was rolled back. `latechunk index` resumes updates.")
    if not plan.runs:
        context.update_cursor(Cursor(settled_at=now()).model_dump_json())
        return dg.SkipReason("The index is up to date.")
    tags = {"latechunk/reason": ", ".join(plan.reasons)}
    requests = [
        dg.RunRequest(
            asset_selection=list(map(dg.AssetKey, run.assets)), tags=tags | range_tags(run.shards)
        )
        for run in plan.runs
    ]
    return _unless_just_failed(context, plan.fingerprint, requests)


@dg.sensor(
    job=EVALUATE,
    minimum_interval_seconds=3 * SECONDS_BETWEEN_TICKS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def keep_evaluation_current(
    context: dg.SensorEvaluationContext, latechunk: ProjectResource
) -> Reply:
    """Evaluates each new generation, and the live one when the labels change."""
    project = latechunk.open()
    live = project.generations.live()
    if live is None or not project.label_files:
        return dg.SkipReason("An evaluation needs an index and labels.")
    if is_busy(context.instance, EVALUATE.name) or is_busy(context.instance, UPDATE.name):
        return dg.SkipReason("A run is in progress.")
    if is_evaluated(project, inputs := evaluation_inputs(project, live)):
        return dg.SkipReason("The live generation has been evaluated.")
    register_shards(context.instance, project.shards)
    return _unless_just_failed(context, inputs, [dg.RunRequest(tags=range_tags(project.shards))])


def _next_scheduled(project: Project, cursor: Cursor) -> datetime | None:
    """When to look at the source again, or None for now."""
    cron = project.settings.automation.cron
    if cron is None or cursor.settled_at is None:
        return None
    due: datetime = next(CronSim(cron, cursor.settled_at.astimezone()))
    return due if due > now() else None


def _unless_just_failed(
    context: dg.SensorEvaluationContext, work: str, requests: Sequence[dg.RunRequest]
) -> Reply:
    """Work that is still to do after its run has failed. Try it again, ever less often."""
    cursor = Cursor.of(context)
    attempts = cursor.attempts if cursor.work == work else 0
    if attempts and cursor.retry_at and now() < cursor.retry_at:
        return dg.SkipReason(f"The last run failed. The next try is at {cursor.retry_at:%X} UTC.")
    retry_at = now() + min(FIRST_RETRY * 2 ** min(attempts, 10), LAST_RETRY)
    update = {"work": work, "attempts": attempts + 1, "retry_at": retry_at}
    context.update_cursor(cursor.model_copy(update=update).model_dump_json())
    return list(requests)
