"""The one resource: a project, with its settings as they were when the run began."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from latechunk_assets.defs.liveness import alive
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.project import Project


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    config_file: str
    _run_id: str = ""
    _stages: Stages | None = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["ProjectResource"]:
        if context.run is None or context.instance is None:  # A sensor's tick.
            yield self
            return
        self._run_id = context.run.run_id
        with alive(context.instance, self._run_id):
            yield self

    def open(self) -> Project:
        return Project.open(Path(self.config_file))

    @property
    def stages(self) -> Stages:
        if self._stages is None:
            self._stages = Stages(self.open(), self._run_id)
        return self._stages
