"""The one resource: a project, with its settings as they were when the run began."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socket import gethostname

import dagster as dg

from latechunk_assets.errors import UsageError
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.project import Project
from latechunk_assets.runtime.home import Agreement
from latechunk_assets.runtime.liveness import alive
from latechunk_assets.runtime.tags import SETTINGS_TAG


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    config_file: str
    _run_id: str = ""
    _expected_settings: str | None = None
    _stages: Stages | None = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["ProjectResource"]:
        if context.run is None or context.instance is None:  # A sensor's tick.
            yield self
            return
        self._run_id = context.run.run_id
        self._expected_settings = context.run.tags.get(SETTINGS_TAG)
        Agreement(context.instance.root_directory).end()
        with alive(context.instance, self._run_id):
            yield self

    def open(self) -> Project:
        return Project.open(Path(self.config_file))

    @property
    def stages(self) -> Stages:
        if self._stages is None:
            project = self.open()
            if self._expected_settings and self._expected_settings != project.shared_settings:
                raise UsageError(
                    f"{project.config_file} on {gethostname()} differs from the settings that "
                    "this update was planned with. Give every machine the same settings."
                )
            self._stages = Stages(project, self._run_id)
        return self._stages
