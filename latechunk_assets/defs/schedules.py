"""`automation.cron` as a Dagster schedule, in this machine's time zone."""

from contextlib import suppress

import dagster as dg
from tzlocal import get_localzone_name

from latechunk_assets.defs.jobs import PLAN, UPDATE
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.pipeline.plan import PUBLISHING, Run
from latechunk_assets.runtime.handover import planning_run
from latechunk_assets.runtime.outlook import Outlook
from latechunk_assets.runtime.shape import Shape
from latechunk_assets.runtime.tags import SCHEDULE, register_shards, run_tags
from latechunk_assets.runtime.verdicts import PAUSED
from latechunk_assets.store.records import STAGES


def schedules(shape: Shape) -> list[dg.ScheduleDefinition]:
    """A cron that Dagster cannot read must not stop the rest. The sensor reports it."""
    with suppress(dg.DagsterInvalidDefinitionError):
        return [_schedule(shape.cron, on_workers=shape.on_workers)] if shape.cron else []
    return []


def _time_zone() -> str:
    with suppress(LookupError, ValueError):  # TZ may hold a rule in place of a name.
        return get_localzone_name() or "UTC"
    return "UTC"


def _schedule(cron: str, *, on_workers: bool) -> dg.ScheduleDefinition:
    """On workers an update is many runs, so there the tick only plans it for the sensor."""

    @dg.schedule(
        cron,
        name=SCHEDULE,
        job=PLAN if on_workers else UPDATE,
        execution_timezone=_time_zone(),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Updates the index on `automation.cron`.",
    )
    def schedule(
        context: dg.ScheduleEvaluationContext, latechunk: ProjectResource
    ) -> dg.RunRequest | dg.SkipReason:
        project = latechunk.open()
        waiting = dg.RunsFilter(
            statuses=[dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING],
            tags={"dagster/schedule_name": SCHEDULE},
        )
        if context.instance.get_runs_count(waiting):
            return dg.SkipReason("The last tick's update has yet to start.")
        if (live := project.generations.live()) and live.restored_from:
            return dg.SkipReason(PAUSED)
        if on_workers:
            return planning_run(project, may_update=True).with_replaced_attrs(job_name=None)
        outlook = Outlook.take_in_a_tick(project)
        if outlook and not outlook.reasons:
            return dg.SkipReason("The index is up to date.")
        register_shards(context.instance, project.shards)
        tags = run_tags(project, Run(STAGES + PUBLISHING, tuple(project.shards)))
        return dg.RunRequest(tags=tags | (outlook.update().tags if outlook else {}))

    return schedule
