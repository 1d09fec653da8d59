"""What Dagster's UI shows, asked through its GraphQL API as the UI asks."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
from services import free_ports
from support import wait_for

from latechunk_assets.store.records import shard_names

STAGES = ["raw_documents", "sections", "token_spans", "late_chunked_vectors"]
INDEX = [*STAGES, "vector_table", "catalog"]
REPOSITORY = {
    "repositoryLocationName": "latechunk_assets.definitions",
    "repositoryName": "__repository__",
}
METADATA = """metadataEntries { label
    ... on IntMetadataEntry { intValue } ... on TextMetadataEntry { text }
    ... on TableMetadataEntry { table { records } } }"""
NODES = """{ assetNodes { assetKey { path } isMaterializable isPartitioned partitionKeys
    staleStatus partitionStats { numFailed }
    assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization {
        status evaluation { description METADATA } } } } } } }""".replace("METADATA", METADATA)
BY_SHARD = """query($keys: [AssetKeyInput!]) { assetNodes(assetKeys: $keys) {
    assetKey { path } staleStatusByPartition } }"""
LATEST = """query($keys: [AssetKeyInput!]!) { assetsLatestInfo(assetKeys: $keys) {
    assetKey { path } latestMaterialization { runId timestamp }
    latestRun { runId status endTime } } }"""
MADE = """query($key: AssetKeyInput!, $shards: [String!]) { assetNodeOrError(assetKey: $key) {
    ... on AssetNode { assetMaterializations(partitions: $shards, limit: 1) {
        tags { key value } METADATA } } } }""".replace("METADATA", METADATA)
SCHEDULE = REPOSITORY | {"scheduleName": "scheduled_update"}
ABOUT_THE_SCHEDULE = """query($it: ScheduleSelector!) { scheduleOrError(scheduleSelector: $it) {
    ... on Schedule { cronSchedule executionTimezone scheduleState { status }
        futureTicks(limit: 1) { results { timestamp } } } } }"""
TICK = """mutation($it: ScheduleSelector!, $now: Float) {
    scheduleDryRun(selectorData: $it, timestamp: $now) {
    ... on DryRunInstigationTick { evaluationResult { runRequests { tags { key value } } } } } }"""
LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
    __typename ... on LaunchRunSuccess { run { runId } } ... on PythonError { message } } }"""


class Ui:
    def __init__(self, site, ask):
        self.site, self.ask = site, ask

    def nodes(self):
        return {node["assetKey"]["path"][0]: node for node in self.ask(NODES)["assetNodes"]}

    def checks(self, nodes=None):
        """The result of each check, if it is one of the asset's latest materialization."""
        return {
            check["name"]: check["executionForLatestMaterialization"]
            for node in (nodes or self.nodes()).values()
            for check in node["assetChecksOrError"].get("checks", ())
        }

    def flaws(self, assets=INDEX):
        """All that is not green: unsynced, missing or failed assets, and checks."""
        nodes = {name: node for name, node in self.nodes().items() if name in assets}
        keys = [{"path": [name]} for name, node in nodes.items() if node["isPartitioned"]]
        for node in self.ask(BY_SHARD, keys=keys)["assetNodes"]:
            nodes[node["assetKey"]["path"][0]] |= node
        found = set()
        for name, node in nodes.items():
            statuses = {None: node["staleStatus"]}
            if node["isPartitioned"]:
                statuses = dict(
                    zip(node["partitionKeys"], node["staleStatusByPartition"], strict=True)
                )
                if node["partitionStats"]["numFailed"]:
                    found.add(f"{name} FAILED")
            for shard, status in statuses.items():
                if status != "FRESH":
                    found.add(" ".join(filter(None, [name, shard, status])))
        for it in self.ask(LATEST, keys=[{"path": [name]} for name in nodes])["assetsLatestInfo"]:
            run, made = it["latestRun"], it["latestMaterialization"]
            if not run or run["status"] != "FAILURE" or (made and made["runId"] == run["runId"]):
                continue
            if not made or int(made["timestamp"]) / 1000 < run["endTime"]:
                found.add(f"{it['assetKey']['path'][0]} FAILED")
        for name, result in self.checks(nodes).items():
            if not result or result["status"] != "SUCCEEDED":
                found.add(f"check {name}")
        return found

    def until(self, condition):
        """Asking is not cheap, and takes the processor from the runs that it waits for."""
        return wait_for(lambda: condition() or time.sleep(1), 300)

    def settle(self):
        self.until(lambda: self.is_idle() and self.flaws() <= {"check files_are_readable"})
        assert self.site.json("status")["up_to_date"]
        assert self.agrees_with_status()

    def currency(self):
        result = self.checks()["up_to_date"]
        return result["evaluation"]["description"] if result and result["evaluation"] else ""

    def agrees_with_status(self):
        status = self.site.json("status")
        expected = {"check files_are_readable"} if status["problems"] else set()
        return (self.flaws() == expected) == status["up_to_date"] and self.figures("catalog").get(
            "generation"
        ) == status["generation"]

    def made(self, asset, shard=None):
        reply = self.ask(MADE, key={"path": [asset]}, shards=shard and [shard])
        return next(iter(reply["assetNodeOrError"]["assetMaterializations"]), None)

    def figures(self, asset, shard=None):
        return figures_of(made) if (made := self.made(asset, shard)) else {}

    def runs(self):
        query = "{ runsOrError { ... on Runs { results { runId status tags { key value } } } } }"
        return self.ask(query)["runsOrError"]["results"]

    def run_status(self, run_id):
        return next(run["status"] for run in self.runs() if run["runId"] == run_id)

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE", "CANCELED") for run in self.runs())

    def launch(self, job, tags, assets=None):
        selector = REPOSITORY | {"jobName": job}
        if assets:
            selector["assetSelection"] = [{"path": [name]} for name in assets]
        metadata = {"tags": [{"key": key, "value": value} for key, value in tags.items()]}
        reply = self.ask(LAUNCH, run={"selector": selector, "executionMetadata": metadata})
        assert reply["launchRun"]["__typename"] == "LaunchRunSuccess", reply
        return reply["launchRun"]["run"]["runId"]

    def schedule(self):
        return self.ask(ABOUT_THE_SCHEDULE, it=SCHEDULE)["scheduleOrError"]

    def scheduled_run(self):
        """The tags of the one run that a tick would ask for now."""
        self.until(self.schedule)
        tick = self.ask(TICK, it=SCHEDULE, now=time.time())["scheduleDryRun"]
        [run] = tick["evaluationResult"]["runRequests"]
        return {tag["key"]: tag["value"] for tag in run["tags"]}

    def materialize_all(self):
        assets = [name for name, node in self.nodes().items() if node["isMaterializable"]]
        return self.launch("__ASSET_JOB", every_shard(self.site), assets)


def every_shard(site):
    first, *_, last = shard_names(site.settings["state"]["shards"])
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def figures_of(event):
    def value(entry):
        if table := entry.get("table"):
            return list(map(json.loads, table["records"]))
        return entry.get("intValue", entry.get("text"))

    return {entry["label"]: value(entry) for entry in event["metadataEntries"]}


@contextmanager
def real_ui(site):
    """`latechunk ui`, with its output in `ui.log`."""
    (port,) = free_ports(1)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)

    def ask(query, **variables):
        reply = client.post("/graphql", json={"query": query, "variables": variables}).json()
        assert "errors" not in reply, reply
        return reply["data"]

    def has_started():
        assert process.poll() is None, (site.folder / "ui.log").read_text()
        with suppress(httpx.TransportError):
            return ask(NODES)["assetNodes"]

    with (site.folder / "ui.log").open("wb") as log, client:
        process = site.start("ui", "--port", port, stdout=log, stderr=log)
        try:
            wait_for(has_started, 180)
            yield Ui(site, ask)
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
