"""One story under the real daemon. The other tests here have each part of it in more detail."""

import shutil
import time

from dagster_ui import figures_of, real_ui
from support import prose

from latechunk_assets.store.records import shard_of

TERMINATE = """mutation($id: String!) {
    terminateRun(runId: $id, terminatePolicy: SAFE_TERMINATE) { __typename } }"""


def test_the_graph_says_what_status_says(site):
    site.write("a.txt", "Zebra.")
    site.set(model={"matryoshka": [16]})
    site.run("index")
    shutil.rmtree(site.state / "dagster")
    with real_ui(site) as ui:
        # A new home is filled in. A manual run meanwhile waits its turn, and is then terminated.
        [first] = ui.until(ui.runs)
        manual = ui.materialize_all()
        while (statuses := {it["runId"]: it["status"] for it in ui.runs()})[manual] == "QUEUED":
            time.sleep(0.2)
        assert statuses[first["runId"]] == "SUCCESS"
        assert ui.figures("late_chunked_vectors")["tokens encoded"] == 0
        ui.until(lambda: ui.run_status(manual) == "STARTED")
        ui.ask(TERMINATE, id=manual)

        # A misspelt setting shows, and fails a run.
        ui.until(lambda: ui.run_status(manual) not in ("STARTED", "CANCELING"))
        site.config.write_text("[source]\npaht = 'docs'")
        failing = ui.launch("__ASSET_JOB", {}, ["catalog"])
        ui.until(lambda: ui.run_status(failing) == "FAILURE" and "paht" in ui.currency())

        # Files, the method and the dimensions change, with the settings mended.
        site.write("a.txt", "Walrus.")
        site.write("b.md", prose(0))
        site.write("damaged.pdf", "not a PDF")
        site.set(embedding={"method": "late", "dimensions": 16})
        ui.until(lambda: site.project.generations.live().number > 1)
        ui.settle()
        for words in ("2 added: b.md, damaged.pdf", "1 changed: a.txt", "focused -> late"):
            assert words in ui.figures("catalog")["changes"]
        for name, shard in site.project.generations.live().shards.items():
            rows = ui.figures("token_spans", name)["dagster/partition_row_count"]
            assert rows == shard.token_spans.rows
        [row] = figures_of(ui.checks()["files_are_readable"]["evaluation"])["files"]
        assert row["file"] == "damaged.pdf"

        # A schedule appears without a restart. A new file is stale until its tick.
        site.set(automation={"cron": "0 3 1 1 *"})
        schedule = ui.until(ui.schedule)
        assert schedule["scheduleState"]["status"] == "RUNNING"
        assert schedule["executionTimezone"]
        assert schedule["futureTicks"]["results"][0]["timestamp"] > time.time()
        before = len(ui.runs())
        site.write("c.txt", "Newt.")
        ui.until(lambda: "1 added: c.txt" in ui.currency())
        assert f"raw_documents {shard_of('c.txt', 2)} STALE" in ui.flaws()
        assert ui.agrees_with_status()
        ui.launch("update_index", ui.scheduled_run())
        everything = ui.materialize_all()
        ui.settle()
        assert ui.run_status(everything) == "SUCCESS"
        assert len(ui.runs()) == before + 2

        site.run("rollback", 1)
        ui.until(lambda: "Paused" in ui.currency())
        assert ui.figures("catalog")["method"] == "focused"
        assert ui.agrees_with_status()
    assert "debug" not in (site.folder / "ui.log").read_text().lower()
