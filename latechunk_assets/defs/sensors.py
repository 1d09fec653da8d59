"""The sensor that keeps the index current. Each tick compares what is with what should be.

No event has to be caught, so a change during a run, a failed run and a restart are all one case.
"""

from datetime import datetime, timedelta

import dagster as dg
from pydantic import BaseModel

from latechunk_assets.buckets import S3Url
from latechunk_assets.defs.jobs import PLAN, UPDATE
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.runtime import outlook, verdicts
from latechunk_assets.runtime.course import Course, Retries
from latechunk_assets.runtime.handover import Handover, planning_run
from latechunk_assets.runtime.home import Agreement
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.liveness import is_busy
from latechunk_assets.runtime.tags import INDEX_POOL, SCHEDULE, WORK_TAG, checks_of
from latechunk_assets.store.records import now

SECONDS_BETWEEN_TICKS = 5
# Each look at a bucket is paid for. Under a schedule, a look only shows what is waiting.
BUCKET_PAUSE, SCHEDULED_BUCKET_PAUSE = timedelta(minutes=1), timedelta(minutes=15)
# A large source is looked at for no more than a fifth of the time.
REST_AFTER_A_LONG_LOOK = 4

Reply = dg.SkipReason | list[dg.RunRequest]


class Memory(BaseModel):
    course: Course = Course(reason="")
    retries: Retries = Retries()
    news: str = ""
    """As it was at the last look."""
    next_look: datetime | None = None
    is_slow: bool = False
    """Whether a look takes too long for a tick."""


@dg.sensor(
    jobs=[UPDATE, PLAN],
    minimum_interval_seconds=SECONDS_BETWEEN_TICKS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def keep_index_current(context: dg.SensorEvaluationContext, latechunk: ProjectResource) -> Reply:
    """Shows what is stale, and updates the index unless `automation.cron` says when to."""
    Agreement(context.instance.root_directory).end()
    memory = Memory.model_validate_json(context.cursor or "{}")
    try:
        reply = _Tick(context, latechunk.open(), memory).reply()
    except LatechunkError as error:  # A failed tick is easy to miss, so the graph shows it too.
        verdicts.report_check(context.instance, verdicts.fault(error))
        raise
    context.update_cursor(memory.model_dump_json())
    return reply


def ledger_of(context: dg.SensorEvaluationContext) -> Ledger:
    assert context.repository_def
    return Ledger(context.instance, context.repository_def.asset_graph)


class _Tick:
    def __init__(
        self, context: dg.SensorEvaluationContext, project: Project, memory: Memory
    ) -> None:
        self._context, self._instance = context, context.instance
        self._project, self._memory = project, memory

    def reply(self) -> Reply:
        memory = self._memory
        if is_busy(self._instance, INDEX_POOL):
            return dg.SkipReason("An update is running.")
        if memory.course.can_go_on(self._instance, self._project):
            return self._next_round()
        found = Handover.collect(self._instance)
        if found is None:
            if not self._is_time_to_look():
                return dg.SkipReason(f"The next look is at {memory.next_look:%X} UTC.")
            may_update = not self._project.settings.automation.cron or self._has_failed()
            found = None if memory.is_slow else self._look(may_update)
            if found is None:
                self._rest(outlook.SECONDS_IN_A_TICK)
                return [planning_run(self._project, may_update=may_update)]
        self._rest(found.seconds)
        if not found.course.rounds:
            memory.course, memory.retries = found.course, Retries()
            return dg.SkipReason(found.course.reason)
        if pause := memory.retries.pause(found.course.work):
            return dg.SkipReason(pause)
        memory.retries.attempt(found.course.work)
        memory.course = found.course
        return self._next_round()

    def _look(self, may_update: bool) -> Handover | None:
        seen = outlook.Outlook.take_in_a_tick(self._project)
        if seen is None:
            return None
        seen.tell(ledger := ledger_of(self._context))
        verdicts.report_check(
            self._instance, self._schedule_fault() or verdicts.currency(seen.reasons)
        )
        return Handover(course=seen.course(ledger, may_update=may_update), seconds=seen.seconds)

    def _schedule_fault(self) -> dg.AssetCheckResult | None:
        assert self._context.repository_def
        cron = self._project.settings.automation.cron
        schedules = self._context.repository_def.schedule_defs
        if cron is None or any((it.name, it.cron_schedule) == (SCHEDULE, cron) for it in schedules):
            return None
        return verdicts.fault(
            f'Dagster has no schedule for "{cron}". Reload the definitions, and if none appears, '
            "write automation.cron more plainly."
        )

    def _next_round(self) -> Reply:
        assert self._context.repository_def
        job = self._context.repository_def.get_job(UPDATE.name)
        return [
            dg.RunRequest(
                job_name=job.name,
                asset_selection=list(map(dg.AssetKey, run.assets)),
                asset_check_keys=list(checks_of(job, run.assets)),
                tags=tags,
            )
            for run, tags in self._memory.course.begin_round(self._project)
        ]

    def _has_failed(self) -> bool:
        """An update that has failed does not wait for the schedule's next tick."""
        last = self._instance.get_runs(dg.RunsFilter(tags={WORK_TAG: UPDATE.name}), limit=1)
        last_round = self._memory.course.last_round(self._instance)
        return any(run.is_failure for run in [*last, *last_round])

    def _is_time_to_look(self) -> bool:
        memory = self._memory
        is_due = memory.next_look is None or memory.next_look <= now()
        return is_due or memory.news != self._news()

    def _news(self) -> str:
        """Changes with the settings and with each update, whose result is to show at once."""
        last = self._instance.get_run_ids(dg.RunsFilter(tags={WORK_TAG: UPDATE.name}), limit=1)
        return fingerprint(self._project.settings, last)

    def _rest(self, seconds_looking: float) -> None:
        project, memory, pause = self._project, self._memory, timedelta()
        places = project.settings.source.path, project.state.location
        if any(isinstance(place, S3Url) for place in places):
            pause = SCHEDULED_BUCKET_PAUSE if project.settings.automation.cron else BUCKET_PAUSE
        memory.is_slow = seconds_looking >= outlook.SECONDS_IN_A_TICK
        if memory.is_slow:
            pause = max(pause, timedelta(seconds=REST_AFTER_A_LONG_LOOK * seconds_looking))
        memory.next_look, memory.news = now() + pause, self._news()
