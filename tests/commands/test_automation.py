import os
import signal
import socket
import subprocess
import sys

import dagster as dg
import pytest
from sqlalchemy.exc import OperationalError
from support import Site, prose, wait_for

from latechunk_assets.defs.build import build_definitions
from latechunk_assets.defs.jobs import UPDATE
from latechunk_assets.errors import UsageError
from latechunk_assets.pipeline import vector_table
from latechunk_assets.runtime.instance import prepare_home
from latechunk_assets.runtime.tags import WORK_TAG
from latechunk_assets.store.records import STAGES, shard_of


@pytest.fixture
def instance(site):
    site.write("a.txt", "Zebra.")
    with dg.DagsterInstance.from_config(str(prepare_home(site.project))) as instance:
        yield instance


@pytest.fixture
def tick(site, instance):
    """Runs a sensor once, and returns the runs that it asks for."""
    definitions, cursors = build_definitions(site.config), {}

    def run(name="keep_index_current"):
        options = {"definitions": definitions, "resources": definitions.resources}
        with dg.build_sensor_context(instance, cursors.get(name), **options) as it:
            result = definitions.resolve_sensor_def(name).evaluate_tick(it)
        cursors[name] = result.cursor
        return result.run_requests

    return run


def test_work_that_is_still_undone_is_retried_after_a_pause(tick, let_pass):
    assert tick()
    assert not tick()
    let_pass(seconds=20)
    assert tick()


def test_broken_settings_are_reported_and_change_nothing(site, tick):
    site.update()
    site.config.write_text("[source")
    with pytest.raises(UsageError, match="not valid TOML"):
        tick()
    site.set()
    assert not tick()


def test_a_rollback_is_not_undone(site, tick):
    site.update()
    site.write("a.txt", "Walrus.")
    site.update()
    site.run("rollback")
    assert not tick()


def test_with_a_cron_setting_changes_wait_for_it(site, tick, let_pass):
    site.set(automation={"cron": "0 0 1 1 *"})
    site.update()
    assert not tick()
    site.write("a.txt", "Walrus.")
    assert not tick()
    let_pass(days=366)
    assert tick()


def test_evaluations_are_asked_for_only_with_labels(site, tick):
    site.update()
    assert not tick("keep_evaluation_current")
    (site.folder / "labels.csv").write_text("question,document,quote\nzebra?,a.txt,Zebra\n")
    site.set(eval={"path": "labels.csv", "systems": ["bm25"]})
    assert tick("keep_evaluation_current")


def test_a_killed_run_does_not_block_and_a_living_one_does(site, instance, tick):
    job = build_definitions(site.config).resolve_job_def(UPDATE.name)
    run = instance.create_run_for_job(
        job, status=dg.DagsterRunStatus.STARTED, tags={WORK_TAG: job.name}
    )
    script = (
        "import sys, dagster; from latechunk_assets.runtime.liveness import alive\n"
        "with alive(dagster.DagsterInstance.from_config(sys.argv[1]), sys.argv[2]):\n"
        "    print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, site.state / "dagster", run.run_id]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert not tick()
        process.kill()
    assert tick()
    assert instance.get_run_by_id(run.run_id).is_failure


def test_index_shows_in_dagster_with_its_checks(site, instance):
    site.write("broken.pdf", "not a PDF")
    site.run("index", status=3)
    [run] = instance.get_runs()
    events = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = (event.dagster_event.event_specific_data for event in events)
    assert {check.check_name: check.passed for check in checks} == {
        **dict.fromkeys(["span_coverage", "unit_vectors", "one_model", "stores_agree"], True),
        "files_are_readable": False,
    }
    assert not instance.telemetry_enabled


def test_dagster_finds_its_settings_whatever_the_folder_is_called(
    tmp_path, tiny_model, monkeypatch
):
    monkeypatch.setattr(
        "latechunk_assets.runtime.instance.user_state_path", lambda name: tmp_path / name
    )
    site = Site(tmp_path / "what? [x] 100%25", tiny_model)
    with dg.DagsterInstance.from_config(str(prepare_home(site.project))) as instance:
        assert not instance.telemetry_enabled


def test_a_full_disk_under_dagsters_own_database_is_one_line(site, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("", (), OSError("database or disk is full"))

    monkeypatch.setattr(dg.DagsterInstance, "report_runless_asset_event", fail)
    [line] = site.run("index", status=1).stderr.splitlines()
    assert "disk is full" in line


def test_a_failed_check_publishes_nothing(site, monkeypatch):
    site.write("a.txt", "Zebra.")
    with monkeypatch.context() as patch:
        patch.setattr(vector_table, "unit_length", lambda vectors, _: 2 * vectors)
        assert "unit_vectors" in site.run("index", status=1).stderr
    assert site.project.generations.live() is None
    site.run("index")
    site.run("doctor")


def test_the_daemon_carries_every_kind_of_change_to_search(site, instance, other_tiny_model):
    def finished():
        return [run for run in reversed(instance.get_runs()) if run.is_finished]

    def after(change, arrived):
        """Make a change, wait for it, and return the assets and shards that it rebuilt."""
        known = len(finished())
        change()
        wait_for(lambda: site.project.generations.live() and arrived())
        wait_for(lambda: len(finished()) == len(instance.get_runs()))
        return {
            (event.asset_materialization.asset_key.path[0], event.asset_materialization.partition)
            for run in finished()[known:]
            for event in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        }

    def expected(stages, shards):
        sharded = {(stage, shard) for stage in stages for shard in shards}
        return sharded | {("vector_table", None), ("catalog", None)}

    def recipe():
        return site.project.generations.live().recipe

    def change_the_model_and_then_a_file():
        site.set(model={"name": str(other_tiny_model)})
        wait_for(lambda: instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])))
        site.write("a.txt", "Yak.")

    site.write("b.txt", prose(0))
    site.update()
    shards = site.project.shards
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    daemon = site.start("ui", "--port", port)
    try:
        rebuilt = after(lambda: site.write("a.txt", "Walrus."), lambda: site.found("walrus"))
        assert rebuilt == expected(STAGES, [shard_of("a.txt", 2)])

        rebuilt = after(
            lambda: site.set(chunker={"max_tokens": 32}), lambda: recipe().chunker.max_tokens == 32
        )
        assert rebuilt == expected(STAGES[2:], shards)

        rebuilt = after(change_the_model_and_then_a_file, lambda: site.found("yak"))
        assert rebuilt == expected(STAGES[2:], shards) | expected(STAGES, [shard_of("a.txt", 2)])
        assert len(site.exported()[0]["vector"]) == 48
        assert all(run.is_success for run in finished())
    finally:
        os.killpg(daemon.pid, signal.SIGINT)
        daemon.wait(60)
