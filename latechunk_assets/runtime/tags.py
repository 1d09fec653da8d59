"""How a planned run is put to Dagster: its job, its partitions and its tags."""

from collections.abc import Sequence

import dagster as dg

from latechunk_assets.choices import Queue
from latechunk_assets.pipeline.plan import Run
from latechunk_assets.project import Project

UPDATE_JOB, EVALUATE_JOB = "update_index", "evaluate"
WORK_TAG = "latechunk/work"
AUTOMATIC_TAG = "dagster/sensor_name"
ALLOW_SHRINK_TAG = "latechunk/allow_shrink"
SYSTEMS_TAG = "latechunk/systems"
SETTINGS_TAG = "latechunk/settings"
QUEUE_TAG = "dagster-celery/queue"

# Dynamic, so that the count can change without a reload.
SHARDS = dg.DynamicPartitionsDefinition(name="latechunk_shards")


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
