"""A command's update on Celery workers: launch each round's runs, wait, and retry the lost."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster._core.definitions.reconstruct import ReconstructableRepository

from latechunk_assets.errors import LatechunkError, first_line
from latechunk_assets.pipeline.plan import Run
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.runtime.liveness import LOCK_TAG, fail_dead_runs
from latechunk_assets.runtime.tags import QUEUE_TAG, UPDATE_JOB, run_tags

MOST_TRIES = 3
SECONDS_BETWEEN_LOOKS = 0.5


def run_on_workers(
    definitions: dg.Definitions,
    project: Project,
    instance: dg.DagsterInstance,
    rounds: Sequence[Sequence[Run]],
    tags: Mapping[str, str],
) -> list[str]:
    """Return the ids of the runs that succeeded."""
    dispatch = _Dispatch(definitions, project, instance, tags)
    try:
        with progress("On workers", sum(map(len, rounds)), "runs") as bar:
            for runs in rounds:
                for run in runs:
                    dispatch.launch(run)
                while dispatch.pending:
                    time.sleep(SECONDS_BETWEEN_LOOKS)
                    dispatch.collect()
                    bar.update(len(dispatch.succeeded) - bar.n)
    finally:
        dispatch.cancel()
    return dispatch.succeeded


class _Dispatch:
    def __init__(
        self,
        definitions: dg.Definitions,
        project: Project,
        instance: dg.DagsterInstance,
        tags: Mapping[str, str],
    ) -> None:
        self._project, self._instance = project, instance
        self._job = definitions.resolve_job_def(UPDATE_JOB)
        self._tags = {**self._job.run_tags, **tags}
        self._tries: Counter[Run] = Counter()
        self.pending: dict[str, Run] = {}
        self.succeeded: list[str] = []

    def launch(self, run: Run) -> None:
        code = ReconstructableRepository.for_module("latechunk_assets.definitions", "defs")
        assets = set(map(dg.AssetKey, run.assets))
        created = self._instance.create_run_for_job(
            self._job.get_subset(asset_selection=assets),
            tags=self._tags | run_tags(self._project, run),
            asset_selection=assets,
            job_code_origin=code.get_reconstructable_job(UPDATE_JOB).get_python_origin(),
        )
        self._tries[run] += 1
        self.pending[created.run_id] = run
        self._instance.launch_run(created.run_id, workspace=None)  # type: ignore[arg-type]

    def collect(self) -> None:
        """Take in the runs that have ended. One that failed goes on from its cached batches."""
        fail_dead_runs(self._instance)
        for ended in self._instance.get_runs(dg.RunsFilter(run_ids=list(self.pending))):
            if not ended.is_finished:
                continue
            run = self.pending.pop(ended.run_id)
            if ended.is_success:
                self.succeeded.append(ended.run_id)
            elif LOCK_TAG not in ended.tags and not self._has_worker(ended.tags[QUEUE_TAG]):
                raise LatechunkError(
                    f"No worker takes the {ended.tags[QUEUE_TAG]} queue. Start `latechunk worker`."
                )
            elif ended.is_failure and self._tries[run] < MOST_TRIES:
                self.launch(run)
            else:
                raise LatechunkError(self._cause(ended.run_id))

    def cancel(self) -> None:
        for run_id in self.pending:
            if (run := self._instance.get_run_by_id(run_id)) and not run.is_finished:
                self._instance.report_run_canceled(run)
                with suppress(KeyError):  # It had not reached Celery yet.
                    self._instance.run_launcher.terminate(run_id)

    def _has_worker(self, queue: str) -> bool:
        launcher: Any = self._instance.run_launcher
        replies = launcher.celery.control.inspect().active_queues() or {}
        return any(each["name"] == queue for queues in replies.values() for each in queues)

    def _cause(self, run_id: str) -> str:
        for event in self._instance.all_logs(run_id, dg.DagsterEventType.STEP_FAILURE):
            if error := event.get_dagster_event().step_failure_data.error:
                message = first_line((error.cause or error).message.strip())
                return message.partition(": ")[2] or message
        return (
            f"Run {run_id} was stopped, or lost its worker {MOST_TRIES} times. See `latechunk ui`."
        )
