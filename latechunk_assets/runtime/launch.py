"""Runs the jobs for a command, on the project's own Dagster instance, where the UI sees them."""

from collections.abc import Mapping, Sequence

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.errors import DagsterAssetCheckFailedError, DagsterExecutionInterruptedError
from dagster._core.execution.execute_in_process import core_execute_in_process

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.project import Project
from latechunk_assets.runtime import verdicts
from latechunk_assets.runtime.course import Course
from latechunk_assets.runtime.following import exports_due
from latechunk_assets.runtime.instance import open_instance
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.outlook import Outlook, mending, tell_of
from latechunk_assets.runtime.run_history import forget_old_runs
from latechunk_assets.runtime.tags import (
    ALLOW_SHRINK_TAG,
    COMMAND_TAG,
    EVALUATE_JOB,
    EXPORT_JOB,
    SYSTEMS_TAG,
    UPDATE_JOB,
    checks_of,
)

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_update(
    definitions: dg.Definitions, project: Project, plan: Plan, *, allow_shrink: bool
) -> int:
    """Carry out a plan, and return the number of tokens that the model read."""
    tags = {COMMAND_TAG: "index"} | ({ALLOW_SHRINK_TAG: "true"} if allow_shrink else {})
    with open_instance(project) as instance:
        launcher, outlook = _Launcher(definitions, project, instance), Outlook.of(project, plan)
        outlook.tell(launcher.ledger())
        try:
            run_ids = launcher.update(outlook.update(), tags) if plan.runs else []
        except (LatechunkError, KeyboardInterrupt):
            verdicts.report_check(instance, verdicts.currency(outlook.reasons))
            raise
        live, ledger = project.generations.require_live(), launcher.ledger()
        tell_of(ledger, project, live)
        run_ids += launcher.update_here(mending(ledger, project, live), {})
        verdicts.report_check(instance, verdicts.currency([]))
        if exports := exports_due(launcher.ledger(), project, live):
            try:
                launcher.run(EXPORT_JOB, tags, list(exports))
            except LatechunkError as error:
                raise LatechunkError(
                    f"The index is up to date, but not its export. {error}"
                ) from None
        tokens = sum(sum(_numbers(instance, run_id, "tokens encoded")) for run_id in run_ids)
        forget_old_runs(instance)
        return tokens


def run_evaluation(definitions: dg.Definitions, project: Project, systems: Sequence[str]) -> int:
    """Evaluate the live generation, and return its number."""
    with open_instance(project) as instance:
        launcher = _Launcher(definitions, project, instance)
        verdicts.report_live(launcher.ledger(), project.generations.require_live())
        run_id = launcher.run(EVALUATE_JOB, {COMMAND_TAG: "eval", SYSTEMS_TAG: " ".join(systems)})
        return _numbers(instance, run_id, "generation")[0]


class _Launcher:
    def __init__(
        self, definitions: dg.Definitions, project: Project, instance: dg.DagsterInstance
    ) -> None:
        self._definitions, self._project, self._instance = definitions, project, instance

    def ledger(self) -> Ledger:
        return Ledger(self._instance, self._definitions.resolve_asset_graph())

    def update(self, course: Course, tags: dict[str, str]) -> list[str]:
        """Return the ids of the runs that succeeded."""
        if self._project.settings.workers.enabled:
            from latechunk_assets.runtime.workers import Workers

            job = self._definitions.resolve_job_def(UPDATE_JOB)
            return Workers(job, self._project, self._instance, tags).carry_out(course)
        return self.update_here(course, tags)

    def update_here(self, course: Course, tags: dict[str, str]) -> list[str]:
        runs = course.begin_round(self._project) if course.rounds else []
        return [self.run(UPDATE_JOB, tags | run_tags, run.assets) for run, run_tags in runs]

    def run(self, job_name: str, tags: Mapping[str, str], assets: Sequence[str] = ()) -> str:
        """Run a job in this process, and return the run's id."""
        job = self._definitions.resolve_job_def(job_name)
        keys = frozenset(map(dg.AssetKey, assets))
        part = (
            job.get_subset(asset_selection=keys, asset_check_selection=checks_of(job, assets))
            if keys
            else job
        )
        try:
            # The job's own `execute_in_process` takes no selection of checks.
            result = core_execute_in_process(
                _QUIET,
                InMemoryJob(part),
                self._instance,
                output_capturing_enabled=False,
                raise_on_error=True,
                run_tags={**job.run_tags, **tags},
                asset_selection=keys or None,
            )
        except DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except DagsterAssetCheckFailedError as error:
            cause = " ".join(str(error).split())
            raise LatechunkError(
                f"{cause}. Nothing was published. Run the command again."
            ) from None
        return result.run_id


def _numbers(instance: dg.DagsterInstance, run_id: str, name: str) -> list[int]:
    """A figure of each asset and partition that reports it."""
    events = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = (it.metadata for event in events if (it := event.asset_materialization))
    return [int(str(metadata[name].value)) for metadata in made if name in metadata]
