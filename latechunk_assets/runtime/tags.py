"""How a planned run is put to Dagster: its job, its partitions and its tags."""

from collections.abc import Sequence

import dagster as dg

from latechunk_assets.choices import Queue
from latechunk_assets.pipeline.plan import Run
from latechunk_assets.project import Project

UPDATE_JOB, PLAN_JOB = "update_index", "plan_update"
EVALUATE_JOB, EXPORT_JOB = "evaluate", "export_index"
SCHEDULE = "scheduled_update"
# A run's assets put it in a pool however it was launched, which a job's tags would not.
POOLS = INDEX_POOL, EVALUATION_POOL, EXPORT_POOL = (
    "latechunk_index",
    "latechunk_evaluation",
    "latechunk_export",
)

WORK_TAG = "latechunk/work"
REASON_TAG = "latechunk/reason"
COMMAND_TAG = "latechunk/command"
MAY_UPDATE_TAG = "latechunk/may_update"
ALLOW_SHRINK_TAG = "latechunk/allow_shrink"
SYSTEMS_TAG = "latechunk/systems"
SETTINGS_TAG = "latechunk/settings"
QUEUE_TAG = "dagster-celery/queue"

# Dynamic, so that the count can change without a reload.
SHARDS = dg.DynamicPartitionsDefinition(name="latechunk_shards")


def run_tags(project: Project, run: Run) -> dict[str, str]:
    tags = _range_tags(run.shards)
    if project.settings.workers.enabled:
        queue: Queue = "encoding" if "late_chunked_vectors" in run.assets else "documents"
        tags |= {QUEUE_TAG: queue, SETTINGS_TAG: project.shared_settings}
    return tags


def checks_of(job: dg.JobDefinition, assets: Sequence[str]) -> set[dg.AssetCheckKey]:
    """Unless they are named, a part of a job gets even the checks that the job leaves out."""
    checks = job.asset_layer.asset_graph.asset_check_keys
    return {check for check in checks if check.asset_key.path[-1] in assets}


def register_shards(instance: dg.DagsterInstance, shards: Sequence[str]) -> None:
    assert SHARDS.name
    known = instance.get_dynamic_partitions(SHARDS.name)
    if known != list(shards):
        for shard in known:
            instance.delete_dynamic_partition(SHARDS.name, shard)
        instance.add_dynamic_partitions(SHARDS.name, shards)


def _range_tags(shards: Sequence[str]) -> dict[str, str]:
    if len(shards) == 1:
        return {"dagster/partition": shards[0]}
    ends = {"start": shards[0], "end": shards[-1]} if shards else {}
    return {f"dagster/asset_partition_range_{end}": shard for end, shard in ends.items()}
