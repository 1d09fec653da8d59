"""All the definitions, bound to one project."""

from datetime import timedelta
from pathlib import Path

import dagster as dg

from latechunk_assets.defs import asset_checks, assets, evaluation, inputs
from latechunk_assets.defs.exports import export_definitions
from latechunk_assets.defs.followers import keep_evaluation_current
from latechunk_assets.defs.jobs import EVALUATE, EXECUTOR, PLAN, UPDATE
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.defs.schedules import schedules
from latechunk_assets.defs.sensors import keep_index_current
from latechunk_assets.runtime.outlook import checking_period
from latechunk_assets.runtime.shape import Shape

TIME_TO_UPDATE = timedelta(days=1)


def build_definitions(config_file: Path) -> dg.Definitions:
    default = dg.Definitions(executor=EXECUTOR)
    return dg.Definitions.merge(build_guest_definitions(config_file), default)


def build_guest_definitions(config_file: Path) -> dg.Definitions:
    """For a host project, which has a default executor of its own. Our jobs name theirs."""
    shape = Shape.at(config_file) or Shape()
    freshness = dg.FreshnessPolicy.time_window(checking_period(shape.cron) + TIME_TO_UPDATE)
    catalog = assets.catalog.map_asset_specs(
        lambda spec: spec.replace_attributes(freshness_policy=freshness)
    )
    stages = [
        assets.raw_documents,
        assets.sections,
        assets.token_spans,
        assets.late_chunked_vectors,
    ]
    index = dg.Definitions(
        assets=[
            *inputs.SPECS,
            *stages,
            assets.vector_table,
            catalog,
            evaluation.naive_vectors,
            evaluation.retrieval_eval,
        ],
        asset_checks=dg.load_asset_checks_from_modules([asset_checks]),
        jobs=[UPDATE, PLAN, EVALUATE],
        sensors=[keep_index_current, keep_evaluation_current],
        schedules=schedules(shape),
        resources={"latechunk": ProjectResource(config_file=str(config_file.absolute()))},
    )
    return dg.Definitions.merge(index, export_definitions(shape.exports))
