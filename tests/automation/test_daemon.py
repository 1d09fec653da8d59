"""One story under the real daemon. The other tests here have each part of it in more detail."""

import shutil
import time

from dagster_ui import REPOSITORY, figures_of, real_ui
from support import prose, wait_for

from latechunk_assets.store.records import shard_of

SCHEDULE = REPOSITORY | {"scheduleName": "scheduled_update"}
ABOUT_THE_SCHEDULE = """query($it: ScheduleSelector!) { scheduleOrError(scheduleSelector: $it) {
    ... on Schedule { cronSchedule executionTimezone scheduleState { status }
        futureTicks(limit: 1) { results { timestamp } } } } }"""
TICK = """mutation($it: ScheduleSelector!) { scheduleDryRun(selectorData: $it) {
    ... on DryRunInstigationTick { evaluationResult { runRequests { tags { key value } } } } } }"""
TERMINATE = """mutation($id: String!) {
    terminateRun(runId: $id, terminatePolicy: SAFE_TERMINATE) { __typename } }"""


def test_the_graph_says_what_status_says(site):
    def settled():
        wait_for(lambda: ui.is_idle() and ui.flaws() <= {"check files_are_readable"}, 240)
        assert site.json("status")["up_to_date"]
        assert ui.agrees_with_status()

    def currency():
        result = ui.checks()["up_to_date"]
        return result["evaluation"]["description"] if result and result["evaluation"] else ""

    site.write("a.txt", "Zebra.")
    site.set(model={"matryoshka": [16]})
    site.run("index")
    shutil.rmtree(site.state / "dagster")
    with real_ui(site) as ui:
        # A new home is filled in. A manual run meanwhile waits its turn, and is then terminated.
        [first] = wait_for(ui.runs)
        manual = ui.materialize_all()
        while (statuses := {it["runId"]: it["status"] for it in ui.runs()})[manual] == "QUEUED":
            time.sleep(0.2)
        assert statuses[first["runId"]] == "SUCCESS"
        assert ui.figures("late_chunked_vectors")["tokens encoded"] == 0
        wait_for(lambda: ui.run_status(manual) == "STARTED")
        ui.ask(TERMINATE, id=manual)

        # A misspelt setting shows, and fails a run.
        wait_for(lambda: ui.run_status(manual) not in ("STARTED", "CANCELING"))
        site.config.write_text("[source]\npaht = 'docs'")
        failing = ui.materialize_all()
        wait_for(lambda: ui.run_status(failing) == "FAILURE" and "paht" in currency())

        # Files, the method and the dimensions change, with the settings mended.
        site.write("a.txt", "Walrus.")
        site.write("b.txt", prose(0))
        site.write("damaged.pdf", "not a PDF")
        site.set(embedding={"method": "late", "dimensions": 16})
        wait_for(lambda: site.project.generations.live().number > 1, 240)
        settled()
        for words in ("2 added: b.txt, damaged.pdf", "1 changed: a.txt", "focused -> late"):
            assert words in ui.figures("catalog")["changes"]
        for name, shard in site.project.generations.live().shards.items():
            rows = ui.figures("token_spans", name)["dagster/partition_row_count"]
            assert rows == shard.token_spans.rows
        [row] = figures_of(ui.checks()["files_are_readable"]["evaluation"])["files"]
        assert row["file"] == "damaged.pdf"

        # A schedule appears without a restart. A new file is stale until its tick.
        site.set(automation={"cron": "0 3 1 1 *"})
        schedule = wait_for(lambda: ui.ask(ABOUT_THE_SCHEDULE, it=SCHEDULE)["scheduleOrError"])
        assert schedule["scheduleState"]["status"] == "RUNNING"
        assert schedule["executionTimezone"]
        assert schedule["futureTicks"]["results"][0]["timestamp"] > time.time()
        before = len(ui.runs())
        site.write("c.txt", "Newt.")
        wait_for(lambda: "1 added: c.txt" in currency())
        assert f"raw_documents {shard_of('c.txt', 2)} STALE" in ui.flaws()
        assert ui.agrees_with_status()
        [run] = ui.ask(TICK, it=SCHEDULE)["scheduleDryRun"]["evaluationResult"]["runRequests"]
        ui.launch("update_index", {tag["key"]: tag["value"] for tag in run["tags"]})
        everything = ui.materialize_all()
        settled()
        assert ui.run_status(everything) == "SUCCESS"
        assert len(ui.runs()) == before + 2

        site.run("rollback", 1)
        wait_for(lambda: "Paused" in currency())
        assert ui.figures("catalog")["method"] == "focused"
        assert ui.agrees_with_status()
    assert "debug" not in (site.folder / "ui.log").read_text().lower()
