from contextlib import ExitStack, contextmanager
from functools import cached_property

import dagster as dg
import pytest
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_graphql.test.utils import execute_dagster_graphql
from dagster_ui import Ui, every_shard

from latechunk_assets.defs.build import build_definitions
from latechunk_assets.runtime.home import home_of, prepare_home

CODE = InProcessCodeLocationOrigin(LoadableTargetOrigin(module_name="latechunk_assets.definitions"))


class Daemon:
    """Does in this process, and when a test says so, what Dagster's daemon would."""

    def __init__(self, site):
        self.site, self._cursors = site, {}
        self._home, self._running = home_of(site.project), ExitStack()

    @contextmanager
    def instance(self):
        with dg.DagsterInstance.from_config(str(self._home)) as instance:
            yield instance

    def tick(self, name="keep_index_current"):
        """Evaluate a sensor or the schedule once, and return the runs that it asks for."""
        definitions = build_definitions(self.site.config)
        options = {"repository_def": definitions.get_repository_def()}
        options["resources"] = definitions.resources
        with self.instance() as instance:
            if name == "scheduled_update":
                with dg.build_schedule_context(instance, **options) as context:
                    instigator = definitions.resolve_schedule_def(name)
                    result = instigator.evaluate_tick(context)
            else:
                with dg.build_sensor_context(
                    instance, self._cursors.get(name), **options
                ) as context:
                    instigator = definitions.resolve_sensor_def(name)
                    result = instigator.evaluate_tick(context)
                self._cursors[name] = result.cursor
        return [
            run.with_replaced_attrs(job_name=run.job_name or instigator.job_name)
            for run in result.run_requests
        ]

    def step(self, name="keep_index_current"):
        """Tick, and carry out what that asks for."""
        return [
            self.run(it.job_name, it.tags, it.asset_selection, it.asset_check_keys)
            for it in self.tick(name)
        ]

    def settle(self, name="keep_index_current"):
        """Step until nothing is asked for, and return the runs."""
        runs = []
        while more := self.step(name):
            runs += more
            assert len(runs) < 8
        return runs

    def run(self, job_name, tags, assets=None, checks=None):
        job = build_definitions(self.site.config).resolve_job_def(job_name)
        quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        keys = set(map(dg.AssetKey.from_coercible, assets or ()))
        job = job.get_subset(asset_selection=keys, asset_check_selection=checks and set(checks))
        with self.instance() as instance:
            return job.execute_in_process(quiet, instance, tags=tags, raise_on_error=False)

    def materialize(self, *assets):
        """As the UI's button does: these assets, or all."""
        return self.run("__ASSET_JOB", every_shard(self.site), assets)

    def ask(self, query, **variables):
        context = self._workspace.create_request_context()
        return execute_dagster_graphql(context, query, variables).data

    def stop(self):
        self._running.close()
        vars(self).pop("_workspace", None)

    @cached_property
    def _workspace(self):
        instance = self._running.enter_context(self.instance())
        workspace = WorkspaceProcessContext(instance, InProcessTestWorkspaceLoadTarget(CODE))
        return self._running.enter_context(workspace)


@pytest.fixture
def daemon(site):
    site.write("a.txt", "Zebra.")
    prepare_home(site.project)
    daemon = Daemon(site)
    yield daemon
    daemon.stop()


@pytest.fixture
def ui(site, daemon):
    return Ui(site, daemon.ask)
