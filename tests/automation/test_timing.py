"""When the sensor and the schedule act."""

import threading
from datetime import timedelta

import pytest

from latechunk_assets.defs.build import build_definitions
from latechunk_assets.runtime import outlook

SCHEDULE, WEEKLY = "scheduled_update", "0 3 * * 0"


def test_work_that_is_still_undone_is_retried_after_a_pause(daemon, let_pass):
    assert daemon.tick()
    assert not daemon.tick()
    let_pass(seconds=20)
    assert daemon.tick()


def test_under_a_schedule_changes_wait_and_a_tick_makes_one_update(site, daemon):
    site.set(automation={"cron": WEEKLY})
    assert daemon.settle()
    assert not daemon.tick(SCHEDULE)
    for word in ("walrus", "yak"):
        site.write("a.txt", word)
        assert not daemon.tick()
    assert len(daemon.step(SCHEDULE)) == 1
    site.write("a.txt", "newt")
    assert not daemon.tick()
    assert site.found("yak") == {"a.txt"}

    site.run("rollback")
    assert not daemon.tick(SCHEDULE)


def test_a_scheduled_update_that_fails_does_not_wait_for_the_next(site, daemon):
    site.set(automation={"cron": WEEKLY})
    site.update()
    site.write("a.txt", "Walrus.")
    [request] = daemon.tick(SCHEDULE)
    site.docs.rename(site.folder / "away")
    assert not daemon.run(request.job_name, request.tags).success
    (site.folder / "away").rename(site.docs)
    daemon.settle()
    assert site.found("walrus") == {"a.txt"}


def test_deleted_text_goes_on_time_and_the_waiting_files_stay_out(site, daemon, let_pass):
    def holds_text():
        return any(b"Xylophone" in it.read_bytes() for it in site.state.rglob("*") if it.is_file())

    site.set(automation={"cron": WEEKLY})
    site.write("secret.txt", "Xylophone.")
    site.run("index")
    (site.docs / "secret.txt").unlink()
    site.run("index")
    site.write("waiting.txt", "Walrus.")
    assert holds_text()
    for _ in range(2):
        let_pass(hours=24.1)
        daemon.settle()
    assert not holds_text()
    assert not site.found("walrus")


def test_a_slow_source_is_listed_in_a_run_and_not_in_the_tick(site, daemon, monkeypatch):
    make_plan, has_ticked = outlook.make_plan, threading.Event()
    monkeypatch.setattr(outlook, "SECONDS_IN_A_TICK", 0.01)
    monkeypatch.setattr(outlook, "make_plan", lambda it: has_ticked.wait(60) and make_plan(it))
    [request] = daemon.tick()
    has_ticked.set()
    assert request.job_name == "plan_update"
    assert daemon.run(request.job_name, request.tags).success
    assert [run.dagster_run.job_name for run in daemon.step()] == ["update_index"]
    assert site.found("zebra") == {"a.txt"}


@pytest.mark.parametrize(("cron", "days"), [(None, 2), ("* * * * *", 2), (WEEKLY, 8)])
def test_the_catalogs_freshness_follows_the_schedule(site, cron, days):
    site.set(automation={"cron": cron} if cron else {})
    definitions = build_definitions(site.config)
    [spec] = [it for it in definitions.resolve_all_asset_specs() if it.key.path == ["catalog"]]
    assert spec.freshness_policy.fail_window.to_timedelta() == timedelta(days=days)
    assert [it.cron_schedule for it in definitions.schedules or ()] == ([cron] if cron else [])


def test_a_cron_that_dagster_cannot_read_is_a_visible_fault(site, daemon, ui):
    site.set(automation={"cron": "0 3 LW * *"})
    site.run("index")
    daemon.tick()
    assert "no schedule" in ui.currency()


def test_an_index_that_never_changes_is_checked_daily_and_so_stays_fresh(site, daemon, let_pass):
    site.run("index")
    assert not daemon.tick()
    let_pass(hours=25)
    [request] = daemon.tick()
    assert [key.path[0] for key in request.asset_selection] == ["vector_table", "catalog"]
