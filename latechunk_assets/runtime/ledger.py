"""Dagster's record of the assets: which version of each it knows, and what that was made from.

Dagster would stamp one version on all the partitions of a run, so we write those tags ourselves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph import AssetGraph
from dagster._core.definitions.data_version import (
    CODE_VERSION_TAG,
    DATA_VERSION_IS_USER_PROVIDED_TAG,
    DATA_VERSION_TAG,
    NULL_EVENT_POINTER,
    get_input_data_version_tag,
    get_input_event_pointer_tag,
)

from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.runtime.tags import POOLS

Tags = dict[str, str]
Metadata = Mapping[str, Any]
_MADE = dg.DagsterEventType.ASSET_MATERIALIZATION
_PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED


@dataclass(frozen=True, slots=True)
class Entry:
    """The latest materialization of an asset, or of one of its partitions."""

    position: int
    tags: Mapping[str, str]
    made_at: datetime

    @classmethod
    def of(cls, record: dg.EventLogRecord) -> Self:
        tags = record.event_log_entry.tags or {}
        return cls(record.storage_id, tags, datetime.fromtimestamp(record.timestamp, UTC))

    @property
    def version(self) -> str:
        return self.tags.get(DATA_VERSION_TAG, "")


class Ledger:
    """It reads each asset's entries once, so it lasts for one step or one tick."""

    def __init__(self, instance: dg.DagsterInstance, graph: AssetGraph) -> None:
        self.instance, self._graph = instance, graph
        self._entries: dict[str, dict[str | None, Entry]] = {}
        self._attempts: dict[str, Mapping[Any, int]] = {}

    @classmethod
    def of_run(cls, context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext) -> Self:
        return cls(context.instance, context.job_def.asset_layer.asset_graph.source_asset_graph)

    def has(self, asset: str) -> bool:
        return self._graph.has(dg.AssetKey(asset))

    def parents(self, asset: str) -> list[str]:
        return sorted(key.path[-1] for key in self._node(asset).parent_keys)

    def entry(self, asset: str, shard: str | None = None) -> Entry | None:
        return self._all_entries(asset).get(shard)

    def stamp(self, asset: str, version: str, shard: str | None = None, **inputs: str) -> Tags:
        """The tags of a version that is made from its parents' latest, or from those named."""
        tags = {DATA_VERSION_TAG: version, DATA_VERSION_IS_USER_PROVIDED_TAG: "true"}
        tags[CODE_VERSION_TAG] = self._node(asset).code_version or ""
        for parent in self.parents(asset):
            key, entry = dg.AssetKey(parent), self._as_input(parent, shard)
            recorded = entry.version if entry else "INITIAL"
            tags[get_input_data_version_tag(key)] = inputs.get(parent, recorded)
            tags[get_input_event_pointer_tag(key)] = (
                str(entry.position) if entry else NULL_EVENT_POINTER
            )
        return tags

    def shows(self, asset: str, version: str, shard: str | None = None) -> bool:
        """Whether the UI shows this version, and shows it as neither failed nor unsynced."""
        entry = self.entry(asset, shard)
        if entry is None or self._last_attempts(asset).get(shard, 0) > entry.position:
            return False
        wanted = {DATA_VERSION_TAG: version, CODE_VERSION_TAG: self._node(asset).code_version}
        for parent in self.parents(asset):
            latest = self._as_input(parent, shard)
            if not self._node(parent).is_partitioned:
                tag = get_input_data_version_tag(dg.AssetKey(parent))
                wanted[tag] = latest.version if latest else "INITIAL"
            elif latest and latest.position > entry.position:
                return False
        return wanted.items() <= entry.tags.items()

    def report(self, asset: str, tags: Tags, metadata: Metadata, shard: str | None = None) -> None:
        """Enter what no run has made."""
        self.instance.report_runless_asset_event(
            dg.AssetMaterialization(asset, metadata=metadata, partition=shard, tags=tags)
        )
        self._entries.pop(asset, None)
        vars(self).pop("_unpartitioned", None)

    def report_inputs(self, asset: str, versions: Mapping[Any, tuple[str, Metadata]]) -> None:
        """Enter the versions of a user's asset that are new, by shard or under None."""
        known = self._all_entries(asset)
        for shard, (version, metadata) in versions.items():
            if shard in known and known[shard].version == version:
                continue
            tags = {DATA_VERSION_TAG: version}
            if shard:  # Of an external asset's partitions, staleness heeds only observations.
                seen = dg.AssetObservation(asset, partition=shard, tags=tags)
                self.instance.report_runless_asset_event(seen)
            self.report(asset, tags, metadata, shard)

    def _node(self, asset: str) -> Any:
        return self._graph.get(dg.AssetKey(asset))

    def _as_input(self, parent: str, shard: str | None) -> Entry | None:
        """To an asset without partitions, all those of its parent are one input."""
        if not self._node(parent).is_partitioned:
            return self.entry(parent)
        entries = self._all_entries(parent)
        if shard or not entries:
            return entries.get(shard)
        version = fingerprint({name: entry.version for name, entry in entries.items()})
        latest = max(entries.values(), key=lambda entry: entry.position)
        return replace(latest, tags={DATA_VERSION_TAG: version})

    def _all_entries(self, asset: str) -> dict[str | None, Entry]:
        if not self._node(asset).is_partitioned:
            entry = self._unpartitioned.get(dg.AssetKey(asset))
            return {None: entry} if entry else {}
        if asset not in self._entries:
            key, storage = dg.AssetKey(asset), self.instance.event_log_storage
            ids = list(storage.get_latest_storage_id_by_partition(key, _MADE).values())
            latest = dg.AssetRecordsFilter(key, storage_ids=ids)
            records = self.instance.fetch_materializations(latest, len(ids)).records if ids else ()
            self._entries[asset] = {it.partition_key: Entry.of(it) for it in records}
        return self._entries[asset]

    @cached_property
    def _unpartitioned(self) -> dict[dg.AssetKey, Entry]:
        """In one query, since each costs more than all that it returns."""
        ours = [it for it in self._graph.asset_nodes if set(POOLS).intersection(it.pools or ())]
        keys = list({key for node in ours for key in (node.key, *node.parent_keys)})
        assets = (it.asset_entry for it in self.instance.get_asset_records(keys))
        return {
            it.asset_key: Entry.of(record)
            for it in assets
            if (record := it.last_materialization_record)
        }

    def _last_attempts(self, asset: str) -> Mapping[Any, int]:
        """Where in the record a run last set out to make each partition."""
        if asset not in self._attempts:
            key, storage = dg.AssetKey(asset), self.instance.event_log_storage
            if self._node(asset).is_partitioned:
                self._attempts[asset] = storage.get_latest_storage_id_by_partition(key, _PLANNED)
            else:
                planned = storage.get_latest_planned_materialization_info(key)
                self._attempts[asset] = {None: planned.storage_id} if planned else {}
        return self._attempts[asset]
