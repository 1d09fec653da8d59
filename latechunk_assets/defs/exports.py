"""The optional assets after `catalog`: other vector stores that follow the index."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import dagster as dg

from latechunk_assets.defs.assets import RELEASE, Result
from latechunk_assets.defs.followers import follow
from latechunk_assets.defs.jobs import job
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.defs.sensors import SECONDS_BETWEEN_TICKS, Reply
from latechunk_assets.export.stores import declared_target, export_to_store
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.runtime.following import export_asset, exports_due
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.tags import ALLOW_SHRINK_TAG, EXPORT_JOB, EXPORT_POOL
from latechunk_assets.runtime.versions import export_place, export_version

PLACE_TAG = "latechunk/place"


def export_definitions(stores: Sequence[str]) -> dg.Definitions:
    if not stores:
        return dg.Definitions()
    assets = list(map(_export, stores))
    export = job(EXPORT_JOB, dg.AssetSelection.assets(*assets), "Copy the index to other stores.")

    @dg.sensor(
        job=export,
        minimum_interval_seconds=2 * SECONDS_BETWEEN_TICKS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def keep_exports_current(
        context: dg.SensorEvaluationContext, latechunk: ProjectResource
    ) -> Reply:
        """Exports each new generation, and the one that a rollback restores."""
        return follow(context, latechunk.open(), EXPORT_POOL, exports_due)

    return dg.Definitions(assets=assets, jobs=[export], sensors=[keep_exports_current])


def _export(store: str) -> dg.AssetsDefinition:
    name = export_asset(store)

    @dg.asset(
        name=name,
        deps=["catalog"],
        description=f"The live generation in `export.{store}`, deletions included.",
        group_name="export",
        kinds={"postgres" if store == "pgvector" else store},
        code_version=RELEASE,
        pool=EXPORT_POOL,
    )
    def export(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
        project, ledger = latechunk.open(), Ledger.of_run(context)
        live, place = project.generations.require_live(), export_place(project, store)
        tags = ledger.stamp(name, export_version(project, live, store))
        tags[PLACE_TAG] = fingerprint(place)
        # A place that has followed this index before loses only what the index has lost.
        is_follower = (last := ledger.entry(name)) and last.tags.get(PLACE_TAG) == tags[PLACE_TAG]
        _, changes = export_to_store(
            project,
            store,
            declared_target(project, store),
            project.settings.export.name,
            allow_shrink=bool(is_follower) or ALLOW_SHRINK_TAG in context.run.tags,
        )
        figures: dict[str, Any] = {"dagster/row_count": changes.chunks, "place": place}
        return Result(metadata=asdict(changes) | figures, tags=tags)

    return export
