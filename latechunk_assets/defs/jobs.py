"""The two jobs, and how a planned run becomes a Dagster run."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from latechunk_assets.choices import Queue
from latechunk_assets.pipeline.plan import PUBLISHING, Run
from latechunk_assets.project import Project
from latechunk_assets.store.records import STAGES

WORK_TAG = "latechunk/work"
AUTOMATIC_TAG = "dagster/sensor_name"
ALLOW_SHRINK_TAG = "latechunk/allow_shrink"
SYSTEMS_TAG = "latechunk/systems"
SETTINGS_TAG = "latechunk/settings"
QUEUE_TAG = "dagster-celery/queue"

# Dynamic, so that the count can change without a reload.
SHARDS = dg.DynamicPartitionsDefinition(name="latechunk_shards")
# In one process, the steps of a run share one loaded model and one draft.
EXECUTOR = dg.in_process_executor


def _job(name: str, assets: Sequence[str], description: str) -> Any:
    tags = {WORK_TAG: name}
    return dg.define_asset_job(
        name, list(assets), description=description, tags=tags, executor_def=EXECUTOR
    )


UPDATE = _job("update_index", [*STAGES, *PUBLISHING], "Bring the index up to date and publish it.")
EVALUATE = _job("evaluate", ["naive_vectors", "retrieval_eval"], "Compare with naive chunking.")


def range_tags(shards: Sequence[str]) -> dict[str, str]:
    if len(shards) == 1:
        return {"dagster/partition": shards[0]}
    ends = {"start": shards[0], "end": shards[-1]} if shards else {}
    return {f"dagster/asset_partition_range_{end}": shard for end, shard in ends.items()}


def run_tags(project: Project, run: Run) -> dict[str, str]:
    tags = range_tags(run.shards)
    if project.settings.workers.enabled:
        queue: Queue = "encoding" if "late_chunked_vectors" in run.assets else "documents"
        tags |= {QUEUE_TAG: queue, SETTINGS_TAG: project.shared_settings}
    return tags


def register_shards(instance: dg.DagsterInstance, shards: Sequence[str]) -> None:
    assert SHARDS.name
    known = instance.get_dynamic_partitions(SHARDS.name)
    if known != list(shards):
        for shard in known:
            instance.delete_dynamic_partition(SHARDS.name, shard)
        instance.add_dynamic_partitions(SHARDS.name, shards)
