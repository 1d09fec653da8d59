import json
import os
import signal
import subprocess
from datetime import timedelta

import pytest
from cluster import log_of, worker
from dagster_ui import real_ui
from services import free_ports
from support import prose

from latechunk_assets.runtime import liveness
from latechunk_assets.runtime.instance import open_instance
from latechunk_assets.store.records import shard_of

pytestmark = pytest.mark.distributed

ANNOUNCES_LOADING = """
import sys
sys.addaudithook(
    lambda event, arguments: event == "import"
    and arguments[0] == "torch" and print("IMPORTING TORCH", flush=True)
)
"""
DIES_MIDWAY = """
import os, signal
from latechunk_assets import embedder
embedder.SECONDS_BETWEEN_SAVES, save, saves = 0, embedder.VectorCache.save, []
def save_then_die(*arguments, **options):
    saves.append(save(*arguments, **options))
    if len(saves) == 2:
        os.killpg(0, signal.SIGKILL)
embedder.VectorCache.save = save_then_die
"""


def fill(site):
    for number in range(15):
        site.write(f"{number}.txt", prose(number, 20))


def test_two_workers_give_what_one_machine_does(cluster, tmp_path):
    fill(cluster)
    machines = [cluster.elsewhere(tmp_path / name) for name in "ab"]
    with worker(machines[0]), worker(machines[1]):
        assert cluster.json("index")["tokens_encoded"] > 10_000
        cluster.assert_equals_rebuild(tmp_path / "one machine")
        assert all("RUN_SUCCESS" in log_of(it) for it in machines)

        cluster.set(state={"shards": 2})
        assert "differs from the settings" in cluster.run("index", status=1).stderr
        for machine in machines:
            machine.set(state={"shards": 2})
        assert cluster.json("index")["tokens_encoded"] == 0
        cluster.assert_equals_rebuild(tmp_path / "one machine again")

    password = os.environ["LATECHUNK_POSTGRES_URL"].split(":")[2].partition("@")[0]
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(password.encode() in file.read_bytes() for file in files)


def test_a_killed_workers_shard_goes_on_from_its_cached_batches(cluster, tmp_path):
    fill(cluster)
    reader, doomed, heir = (cluster.elsewhere(tmp_path / name) for name in "abc")
    with worker(reader, "--only=documents", first=ANNOUNCES_LOADING):
        with worker(doomed, "--only=encoding", first=DIES_MIDWAY) as process:
            index = cluster.start("index", "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            assert process.wait(120) == -signal.SIGKILL
        with worker(heir, "--only=encoding", first=ANNOUNCES_LOADING):
            reply, logs = index.communicate(timeout=120)
    assert "Warning" not in str(logs)
    assert ["IMPORTING TORCH" in log_of(it) for it in (reader, heir)] == [False, True]
    cluster.assert_equals_rebuild(tmp_path / "one machine")
    alone = cluster.elsewhere(tmp_path / "alone")
    alone.set(state={"path": "state"})
    assert 0 < json.loads(reply)["tokens_encoded"] < alone.update()


def test_on_workers_the_graph_says_what_status_says(cluster, tmp_path):
    cluster.write("a.txt", "Zebra.")
    machine = cluster.elsewhere(tmp_path / "a")
    with worker(machine), real_ui(cluster) as ui:
        ui.until(cluster.project.generations.live)
        ui.settle()
        assert cluster.found("zebra") == {"a.txt"}
        assert "catalog" in log_of(machine)

        cluster.write("b.txt", "Yak.")
        cluster.set(automation={"cron": "0 3 1 1 *"})
        ui.until(lambda: "1 added: b.txt" in ui.currency())
        assert ui.flaws() == {f"raw_documents {shard_of('b.txt', 3)} STALE", "check up_to_date"}

        ui.launch("plan_update", ui.scheduled_run())
        ui.settle()
        assert ui.figures("catalog")["changes"] == "1 added: b.txt"
        assert ui.figures("token_spans", shard_of("b.txt", 3))["dagster/partition_row_count"]


def test_a_missing_worker_or_server_is_named(cluster, monkeypatch):
    cluster.write("a.txt", "Zebra.")
    monkeypatch.setattr(liveness, "TIME_TO_START", timedelta(seconds=2))
    assert "No worker takes the documents queue" in cluster.run("index", status=1).stderr
    with open_instance(cluster.project) as instance:
        assert all(run.is_finished for run in instance.get_runs())

    (port,) = free_ports(1)
    for name, scheme in (("REDIS", "redis"), ("POSTGRES", "postgresql")):
        for address, status in ((f"127.0.0.1:{port}", 1), ("[", 2)):
            monkeypatch.setenv(f"LATECHUNK_{name}_URL", f"{scheme}://user:sesame@{address}")
            [line] = cluster.run("index", status=status).stderr.splitlines()
            assert f"LATECHUNK_{name}_URL" in line
            assert "sesame" not in line
