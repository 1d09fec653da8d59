"""An update as rounds of runs, and its retries. The sensors and `latechunk index` share these."""

import uuid
from datetime import datetime, timedelta
from typing import Self

import dagster as dg
from pydantic import BaseModel

from latechunk_assets.pipeline.plan import Plan, Run
from latechunk_assets.project import Project
from latechunk_assets.runtime.tags import REASON_TAG, run_tags
from latechunk_assets.store.records import now

ROUND_TAG = "latechunk/round"
FIRST_RETRY, LAST_RETRY = timedelta(seconds=15), timedelta(minutes=15)
LONGEST_REASON = 400


class Course(BaseModel):
    """A round's runs may go side by side. The next round begins when all have succeeded."""

    reason: str
    """Why there is work, or why there is none."""
    work: str = ""
    """A fingerprint of the work, which changes with anything that could make it succeed."""
    rounds: list[list[Run]] = []
    round_id: str = ""
    """Of the round that was begun last."""

    @classmethod
    def of(cls, project: Project, plan: Plan, reason: str) -> Self:
        rounds = plan.rounds if project.settings.workers.enabled else [plan.runs]
        return cls(reason=reason, work=plan.fingerprint, rounds=rounds)

    @property
    def tags(self) -> dict[str, str]:
        return {REASON_TAG: self.reason[:LONGEST_REASON]}

    def begin_round(self, project: Project) -> list[tuple[Run, dict[str, str]]]:
        """The runs to launch, each with its tags."""
        self.round_id = uuid.uuid4().hex
        tags = self.tags | {ROUND_TAG: self.round_id}
        return [(run, tags | run_tags(project, run)) for run in self.rounds.pop(0)]

    def last_round(self, instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
        return list(instance.get_runs(dg.RunsFilter(tags={ROUND_TAG: self.round_id})))

    def can_go_on(self, instance: dg.DagsterInstance, project: Project) -> bool:
        """Otherwise a new plan finds what is left, so nothing is repeated but what failed."""
        shards = {shard for runs in self.rounds for run in runs for shard in run.shards}
        if not self.rounds or not shards <= set(project.shards):
            return False
        runs = self.last_round(instance)
        return bool(runs) and all(run.is_success for run in runs)


class Retries(BaseModel):
    """Work that is still to do after it was asked for has failed. It is tried ever less often."""

    work: str = ""
    attempts: int = 0
    next_at: datetime | None = None

    def attempt(self, work: str) -> None:
        earlier = self.attempts if self.work == work else 0
        self.work, self.attempts = work, earlier + 1
        self.next_at = now() + min(FIRST_RETRY * 2 ** min(earlier, 10), LAST_RETRY)

    def pause(self, work: str) -> str | None:
        if self.work == work and self.next_at and now() < self.next_at:
            return f"The last run did not finish. The next try is at {self.next_at:%X} UTC."
        return None
