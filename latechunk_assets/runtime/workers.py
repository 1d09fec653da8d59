"""A command's update on Celery workers: launch each round's runs, and wait for them."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster._core.definitions.reconstruct import ReconstructableRepository

from latechunk_assets.errors import LatechunkError, first_line
from latechunk_assets.pipeline.plan import Run, make_plan
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.runtime.course import Course
from latechunk_assets.runtime.liveness import LOCK_TAG, fail_dead_runs
from latechunk_assets.runtime.tags import QUEUE_TAG

MOST_TRIES = 3
SECONDS_BETWEEN_LOOKS = 0.5


class Workers:
    def __init__(
        self,
        job: dg.JobDefinition,
        project: Project,
        instance: dg.DagsterInstance,
        tags: Mapping[str, str],
    ) -> None:
        self._job, self._project, self._instance = job, project, instance
        self._tags = {**job.run_tags, **tags}

    def carry_out(self, course: Course) -> list[str]:
        """Return the ids of the runs that succeeded. A retry is a new plan, as under the sensor."""
        ended: list[dg.DagsterRun] = []
        for _ in range(MOST_TRIES):
            ended += self._follow(course)
            unfinished = [run for run in course.last_round(self._instance) if not run.is_success]
            if not unfinished:
                return [run.run_id for run in ended if run.is_success]
            self._require_workers(unfinished)
            if not all(run.is_failure for run in unfinished):  # Someone has stopped it.
                break
            course = Course.of(self._project, make_plan(self._project), course.reason)
        raise LatechunkError(self._cause(unfinished[0].run_id))

    def _follow(self, course: Course) -> list[dg.DagsterRun]:
        """Go through the rounds for as long as they succeed, and return their runs."""
        ended: list[dg.DagsterRun] = []
        with progress("On workers", sum(map(len, course.rounds)), "runs") as bar:
            while course.rounds and all(run.is_success for run in ended):
                try:
                    for run, tags in course.begin_round(self._project):
                        self._launch(run, tags)
                    while (runs := course.last_round(self._instance)) and (
                        pending := sum(not run.is_finished for run in runs)
                    ):
                        bar.update(len(ended) + len(runs) - pending - bar.n)
                        time.sleep(SECONDS_BETWEEN_LOOKS)
                        fail_dead_runs(self._instance)
                finally:
                    self._cancel(course)
                ended += runs
        return ended

    def _launch(self, run: Run, tags: Mapping[str, str]) -> None:
        code = ReconstructableRepository.for_module("latechunk_assets.definitions", "defs")
        assets = set(map(dg.AssetKey, run.assets))
        created = self._instance.create_run_for_job(
            self._job.get_subset(asset_selection=assets),
            tags={**self._tags, **tags},
            asset_selection=assets,
            job_code_origin=code.get_reconstructable_job(self._job.name).get_python_origin(),
        )
        self._instance.launch_run(created.run_id, workspace=None)  # type: ignore[arg-type]

    def _cancel(self, course: Course) -> None:
        for run in course.last_round(self._instance):
            if not run.is_finished:
                self._instance.report_run_canceled(run)
                with suppress(KeyError):  # It had not reached Celery yet.
                    self._instance.run_launcher.terminate(run.run_id)

    def _require_workers(self, runs: list[dg.DagsterRun]) -> None:
        for queue in {run.tags[QUEUE_TAG] for run in runs if LOCK_TAG not in run.tags}:
            if not self._has_worker(queue):
                raise LatechunkError(
                    f"No worker takes the {queue} queue. Start `latechunk worker`."
                )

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
