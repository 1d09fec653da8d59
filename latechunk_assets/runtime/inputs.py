"""Reports changes of the files and the settings to Dagster."""

from typing import Any

import dagster as dg

from latechunk_assets.evaluation.freshness import labels_fingerprint
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.project import Project


def report_inputs(instance: dg.DagsterInstance, project: Project, plan: Plan) -> None:
    recipe = project.recipe
    facts: dict[str, dict[str, Any]] = {
        "source_files": {
            "files": len(plan.listing.files),
            "other files": len(plan.listing.unsupported),
            "listing": fingerprint([source.inputs for source in plan.sources.values()]),
        },
        "chunker_config": recipe.chunker.model_dump(),
        "model_config": recipe.model.model_dump(mode="json") | recipe.embedding.model_dump(),
    }
    if project.label_files:
        facts["eval_labels"] = {"labels": labels_fingerprint(project)}
    for name, metadata in facts.items():
        tags = {"dagster/data_version": fingerprint(metadata)}
        event = instance.get_latest_materialization_event(dg.AssetKey(name))
        last = event and event.asset_materialization
        if not last or not tags.items() <= (last.tags or {}).items():
            change = dg.AssetMaterialization(name, metadata=metadata, tags=tags)
            instance.report_runless_asset_event(change)
