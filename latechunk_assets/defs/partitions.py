"""What the sharded assets share: a run covers many shards, and records each on its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import dagster as dg
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION

from latechunk_assets.defs.columns import SCHEMAS, describe, preview
from latechunk_assets.project import Project
from latechunk_assets.runtime.ledger import Ledger, Metadata
from latechunk_assets.runtime.tags import INDEX_POOL, SHARDS
from latechunk_assets.runtime.versions import report_settings, stage_version
from latechunk_assets.store.records import Receipt, Stage

Events = Iterator[Any]
# Dagster then adds no events of its own, which would have one version for all the shards.
_RECORDED_ALREADY = {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True}


def sharded_asset(**options: Any) -> Callable[[Callable[..., Events]], dg.AssetsDefinition]:
    def define(body: Callable[..., Events]) -> dg.AssetsDefinition:
        stage = cast(Stage, body.__name__)
        return dg.asset(
            body,
            partitions_def=SHARDS,
            backfill_policy=dg.BackfillPolicy.single_run(),  # So that the model loads once.
            dagster_type=dg.Nothing,
            group_name="index",
            pool=INDEX_POOL,
            metadata=describe(stage, SCHEMAS[stage]),
            **options,
        )

    return define


def each_shard(
    context: dg.AssetExecutionContext, project: Project, made: Iterable[tuple[Receipt, Metadata]]
) -> Events:
    """Record each shard as soon as it is made, with its own version and figures."""
    stage, ledger = cast(Stage, context.asset_key.path[-1]), Ledger.of_run(context)
    report_settings(ledger, project, ledger.parents(stage))
    for shard, (receipt, figures) in zip(context.partition_keys, made, strict=True):
        metadata = {"dagster/partition_row_count": receipt.rows, **figures}
        metadata |= preview(project.state, stage, receipt.table) | describe(stage, SCHEMAS[stage])
        tags = ledger.stamp(stage, stage_version(stage, receipt), shard)
        yield dg.AssetMaterialization(stage, metadata=metadata, partition=shard, tags=tags)
    yield dg.Output(None, metadata=_RECORDED_ALREADY)
