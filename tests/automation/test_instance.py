"""Dagster's home, its record of runs, and runs whose process has gone."""

import subprocess
import sys

import dagster as dg
import pytest
from sqlalchemy.exc import OperationalError
from support import Site

from latechunk_assets.defs.build import build_definitions
from latechunk_assets.runtime import home, liveness, run_history
from latechunk_assets.runtime.tags import UPDATE_JOB, WORK_TAG


def start_run(site, instance, **tags):
    job = build_definitions(site.config).resolve_job_def(UPDATE_JOB)
    tags = {WORK_TAG: UPDATE_JOB} | tags
    return instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags=tags).run_id


def test_a_killed_run_does_not_block_and_a_living_one_does(site, daemon):
    script = (
        "import sys, dagster; from latechunk_assets.runtime.liveness import alive\n"
        "with alive(dagster.DagsterInstance.from_config(sys.argv[1]), sys.argv[2]):\n"
        "    print(flush=True); input()"
    )
    with daemon.instance() as instance:
        run_id = start_run(site, instance)
        command = [sys.executable, "-c", script, instance.root_directory, run_id]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            assert not daemon.tick()
            process.kill()
        assert daemon.tick()
        assert instance.get_run_by_id(run_id).is_failure


def test_a_hosts_run_that_starts_slowly_or_elsewhere_is_not_failed(site, let_pass):
    held = {liveness.LOCK_TAG: "held"}
    with dg.instance_for_test() as instance:
        slow = start_run(site, instance)
        let_pass(hours=1)
        liveness.fail_dead_runs(instance)
        far = start_run(site, instance, **held, **{liveness.HOST_TAG: "elsewhere"})
        dead = start_run(site, instance, **held, **{liveness.HOST_TAG: liveness.gethostname()})
        liveness.fail_dead_runs(instance)
        failed = [instance.get_run_by_id(it).is_failure for it in (slow, far, dead)]
    assert failed == [False, False, True]


def test_old_runs_go_with_their_files_and_the_graph_stays_true(site, daemon, ui, monkeypatch):
    site.run("index")
    site.write("a.txt", "Yak.")
    monkeypatch.setattr(run_history, "MOST_RUNS", 1)
    site.run("index")
    with daemon.instance() as instance:
        assert instance.get_runs_count() == 1
        assert len(instance.fetch_materializations(dg.AssetKey("source_files"), 9).records) == 1
    assert len(list(site.state.glob("dagster/history/runs/*-*.db"))) == 1
    daemon.settle()
    assert not ui.flaws()


def test_an_index_with_nothing_to_do_leaves_dagster_alone(site, monkeypatch):
    site.write("a.txt", "Zebra.")
    site.run("index")
    monkeypatch.setattr(dg.DagsterInstance, "from_config", None)
    assert site.json("index")["tokens_encoded"] == 0


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_home_that_a_power_cut_has_damaged_does_not_stop_an_update(site, ui, share):
    site.run("index")
    for file in filter(lambda it: it.is_file(), site.state.glob("dagster/**/*")):
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    site.write("a.txt", "Yak.")
    site.run("index")
    assert not ui.flaws()


def test_dagsters_settings_are_renewed_unless_they_were_edited(site, monkeypatch):
    file = home.prepare_home(site.project) / "dagster.yaml"
    ours, earlier = file.read_bytes(), b"telemetry: {enabled: false}\n"
    file.write_bytes(earlier)
    assert (home.prepare_home(site.project) / file.name).read_bytes() == earlier
    monkeypatch.setattr(home, "_EARLIER_SETTINGS", {home.fingerprint_bytes(earlier)})
    assert (home.prepare_home(site.project) / file.name).read_bytes() == ours


def test_dagster_finds_its_settings_whatever_the_folder_is_called(
    tmp_path, tiny_model, monkeypatch
):
    monkeypatch.setattr(home, "user_state_path", lambda name: tmp_path / name)
    site = Site(tmp_path / "what? [x] 100%25", tiny_model)
    with dg.DagsterInstance.from_config(str(home.prepare_home(site.project))) as instance:
        assert not instance.telemetry_enabled


def test_on_windows_arguments_keep_their_spaces_and_the_status_comes_back(site, monkeypatch):
    project = site.project
    program = home.prepare_home(project) / "count.py"
    program.write_text("import sys; sys.exit(len(sys.argv))")
    monkeypatch.chdir(site.folder)
    monkeypatch.setattr(home.os, "environ", {})
    monkeypatch.setattr(home.signal, "signal", lambda *_: None)
    monkeypatch.setattr(home.sys, "platform", "win32")
    with pytest.raises(SystemExit, match="2"):
        home.become(project, "count", r"C:\My Documents")


def test_a_full_disk_under_dagsters_own_database_is_one_line(site, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("", (), OSError("database or disk is full"))

    monkeypatch.setattr(dg.DagsterInstance, "report_runless_asset_event", fail)
    [line] = site.run("index", status=1).stderr.splitlines()
    assert "disk is full" in line
