"""Compares the source, the index and Dagster's record, tells Dagster, and says what to run.

The state is the truth. Where the record alone falls short of it, as after a failed run or with a
new home, the assets are run again: they reuse everything, and so only enter what is there.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice, pairwise

from cronsim import CronSim
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

from latechunk_assets.pipeline.changes import pending_changes
from latechunk_assets.pipeline.plan import PUBLISHING, Plan, Run, make_plan
from latechunk_assets.pipeline.upkeep import upkeep
from latechunk_assets.project import Project
from latechunk_assets.runtime import verdicts, versions
from latechunk_assets.runtime.course import Course
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.tags import register_shards
from latechunk_assets.store.records import STAGES, Generation, Stage, now

# Dagster ends a tick after 60 seconds.
SECONDS_IN_A_TICK = 10.0
EVALUATION = ("naive_vectors", "retrieval_eval")
NOT_EVALUATED = {"evaluation": "None. It is optional: name your labels as path under [eval]."}
_TICKS_COMPARED = 50
_BACKFILLS_UNDER_WAY = BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])


@dataclass(frozen=True, slots=True)
class Outlook:
    project: Project
    plan: Plan
    reasons: list[str]
    """Why the index is stale, with the names of the files and settings."""
    must_purge: bool = False
    seconds: float = 0

    @classmethod
    def of(cls, project: Project, plan: Plan) -> "Outlook":
        live = plan.live
        if live and live.restored_from:
            return cls(project, plan, [*plan.reasons, verdicts.PAUSED])
        named = pending_changes(project, plan).lines() if live and plan.reasons else []
        return cls(project, plan, list(named or plan.reasons))

    @classmethod
    def take(cls, project: Project) -> "Outlook":
        started = time.perf_counter()
        must_purge = upkeep(project)
        outlook = cls.of(project, make_plan(project))
        return replace(outlook, must_purge=must_purge, seconds=time.perf_counter() - started)

    @classmethod
    def take_in_a_tick(cls, project: Project) -> "Outlook | None":
        """None if the source is too large or too far away for that."""
        threads = ThreadPoolExecutor(1)
        try:
            return threads.submit(cls.take, project).result(SECONDS_IN_A_TICK)
        except TimeoutError:
            return None
        finally:
            threads.shutdown(wait=False)

    @property
    def is_paused(self) -> bool:
        return bool(self.plan.live and self.plan.live.restored_from)

    def tell(self, ledger: Ledger) -> None:
        register_shards(ledger.instance, self.project.shards)
        versions.report_sources(ledger, self.plan.sources.values())
        versions.report_settings(ledger, self.project)
        verdicts.report_check(ledger.instance, verdicts.labels_found(self.project))
        if self.plan.live:
            tell_of(ledger, self.project, self.plan.live)

    def update(self) -> Course:
        return Course.of(self.project, self.plan, "; ".join(self.reasons))

    def course(self, ledger: Ledger, *, may_update: bool) -> Course:
        """What automation is to do. Under a schedule, it may not take in changes."""
        plan = self.plan
        if self.is_paused:
            return Course(reason=verdicts.PAUSED)
        if plan.runs and (may_update or plan.cannot_wait):
            return self.update()
        if self.must_purge:
            reason = "deleted text is due to go"
            return Course(reason=reason, work=plan.fingerprint, rounds=[[Run(PUBLISHING)]])
        if plan.runs or not plan.live:
            return Course(reason=f"Waiting for the schedule: {'; '.join(self.reasons)}")
        # Between two of its runs, a backfill leaves gaps that it is about to fill.
        if not ledger.instance.get_backfills_count(_BACKFILLS_UNDER_WAY):
            return mending(ledger, self.project, plan.live)
        return Course(reason="A backfill is under way.")


def tell_of(ledger: Ledger, project: Project, live: Generation) -> None:
    verdicts.report_live(ledger, live)
    if not project.settings.eval.path:  # With nothing to evaluate, nothing is out of date.
        for asset in EVALUATION:
            if ledger.entry(asset) and not ledger.shows(asset, versions.NO_LABELS):
                ledger.report(asset, ledger.stamp(asset, versions.NO_LABELS), NOT_EVALUATED)


def mending(ledger: Ledger, project: Project, live: Generation) -> Course:
    """One run, from the first stage and over the shards that Dagster has wrong. Or none."""
    wrong = [
        (number, shard)
        for shard in live.shards
        for number, stage in enumerate(STAGES)
        if not ledger.shows(stage, _version(live, stage, shard), shard)
    ]
    reason, run = "Dagster's record is behind the index", Run(PUBLISHING)
    if wrong:
        first, last = (list(live.shards).index(wrong[end][1]) for end in (0, -1))
        run = Run(STAGES[min(wrong)[0] :] + PUBLISHING, tuple(live.shards)[first : last + 1])
    elif ledger.shows("vector_table", versions.table_version(live)) and ledger.shows(
        "catalog", versions.catalog_version(live)
    ):
        checked = ledger.entry("catalog")
        if checked and now() - checked.made_at < checking_period(project.settings.automation.cron):
            return Course(reason="The index is up to date.")
        reason = "the index is due its check"
    return Course(reason=reason, work=f"mend {live.number}", rounds=[[run]])


def checking_period(cron: str | None) -> timedelta:
    """How long `catalog` goes without a run: a day, or the longest wait between scheduled ones."""
    ticks = islice(CronSim(cron, datetime(2024, 1, 1)), _TICKS_COMPARED) if cron else ()
    return max([timedelta(days=1), *(later - tick for tick, later in pairwise(ticks))])


def _version(live: Generation, stage: Stage, shard: str) -> str:
    return versions.stage_version(stage, getattr(live.shards[shard], stage))
