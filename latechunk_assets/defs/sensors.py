"""Automation. Each tick compares what is with what should be, and asks for the difference.

No event has to be caught, so a change during a run, a failed run and a restart are all one case.
"""

import uuid
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg
from cronsim import CronSim
from pydantic import BaseModel

from latechunk_assets.buckets import S3Url
from latechunk_assets.defs.jobs import EVALUATE, UPDATE
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.evaluation.freshness import evaluation_inputs, is_evaluated
from latechunk_assets.pipeline.plan import Run, make_plan
from latechunk_assets.project import Project
from latechunk_assets.runtime.inputs import report_inputs
from latechunk_assets.runtime.liveness import is_busy
from latechunk_assets.runtime.tags import range_tags, register_shards, run_tags
from latechunk_assets.store.records import now
from latechunk_assets.store.retention import prune

SECONDS_BETWEEN_TICKS = 5
# Each look at a bucket is paid for.
BUCKET_CRON = "* * * * *"
ROUND_TAG = "latechunk/round"
FIRST_RETRY, LAST_RETRY = timedelta(seconds=15), timedelta(minutes=15)

Reply = dg.SkipReason | list[dg.RunRequest]


class Cursor(BaseModel):
    work: str = ""
    """A fingerprint of what was last asked for."""
    attempts: int = 0
    retry_at: datetime | None = None
    settled_at: datetime | None = None
    """When the index was last seen to be up to date."""
    rounds: list[list[Run]] = []
    """What workers are to do next, if the round with this id ends well."""
    round_id: str = ""
    reason: str = ""

    @classmethod
    def of(cls, context: dg.SensorEvaluationContext) -> "Cursor":
        return cls.model_validate_json(context.cursor or "{}")

    def attempting(self, work: str) -> "Cursor":
        """The same work is tried again ever less often."""
        attempts = self.attempts if self.work == work else 0
        retry_at = now() + min(FIRST_RETRY * 2 ** min(attempts, 10), LAST_RETRY)
        update = {"work": work, "attempts": attempts + 1, "retry_at": retry_at}
        return self.model_copy(update=update)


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
    cursor = Cursor.of(context)
    is_same_layout = all(
        set(run.shards) <= set(project.shards) for runs in cursor.rounds for run in runs
    )
    if cursor.rounds and is_same_layout and _has_succeeded(context.instance, cursor.round_id):
        return _next_round(context, project, cursor)
    due = _next_scheduled(project, cursor)
    if not due or isinstance(project.state.location, Path):
        prune(project.state, project.shards, project.keep)
    if due:
        return dg.SkipReason(f"The next scheduled update is at {due:%Y-%m-%d %H:%M}.")
    register_shards(context.instance, project.shards)
    plan = make_plan(project)
    report_inputs(context.instance, project, plan)
    if plan.live and plan.live.restored_from:
        return dg.SkipReason("The index was rolled back. `latechunk index` resumes updates.")
    if not plan.runs:
        context.update_cursor(Cursor(settled_at=now()).model_dump_json())
        return dg.SkipReason("The index is up to date.")
    if pause := _pause_after_failure(cursor, plan.fingerprint):
        return pause
    rounds = plan.rounds if project.settings.workers.enabled else [plan.runs]
    update = {"rounds": rounds, "reason": ", ".join(plan.reasons)}
    return _next_round(
        context, project, cursor.attempting(plan.fingerprint).model_copy(update=update)
    )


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
    cursor = Cursor.of(context)
    if pause := _pause_after_failure(cursor, inputs):
        return pause
    register_shards(context.instance, project.shards)
    context.update_cursor(cursor.attempting(inputs).model_dump_json())
    return [dg.RunRequest(tags=range_tags(project.shards))]


def _next_round(context: dg.SensorEvaluationContext, project: Project, cursor: Cursor) -> Reply:
    runs, *later = cursor.rounds
    tags = {"latechunk/reason": cursor.reason, ROUND_TAG: uuid.uuid4().hex}
    update = {"rounds": later, "round_id": tags[ROUND_TAG]}
    context.update_cursor(cursor.model_copy(update=update).model_dump_json())
    return [
        dg.RunRequest(
            asset_selection=list(map(dg.AssetKey, run.assets)), tags=tags | run_tags(project, run)
        )
        for run in runs
    ]


def _has_succeeded(instance: dg.DagsterInstance, round_id: str) -> bool:
    runs = instance.get_runs(dg.RunsFilter(tags={ROUND_TAG: round_id}))
    return bool(runs) and all(run.is_success for run in runs)


def _next_scheduled(project: Project, cursor: Cursor) -> datetime | None:
    """When to look at the source again, or None for now."""
    places = (project.settings.source.path, project.state.location)
    in_bucket = any(isinstance(place, S3Url) for place in places)
    cron = project.settings.automation.cron or (BUCKET_CRON if in_bucket else None)
    if cron is None or cursor.settled_at is None:
        return None
    due: datetime = next(CronSim(cron, cursor.settled_at.astimezone()))
    return due if due > now() else None


def _pause_after_failure(cursor: Cursor, work: str) -> dg.SkipReason | None:
    """Work that is still to do after it was asked for has failed."""
    if cursor.work == work and cursor.retry_at and now() < cursor.retry_at:
        return dg.SkipReason(f"The last run failed. The next try is at {cursor.retry_at:%X} UTC.")
    return None
