"""All the definitions, bound to one project."""

from pathlib import Path

import dagster as dg

from latechunk_assets.defs import assets, checks, evaluation, inputs, sensors
from latechunk_assets.defs.jobs import EVALUATE, UPDATE
from latechunk_assets.defs.resources import ProjectResource


def build_definitions(config_file: Path) -> dg.Definitions:
    """Nothing here reads the settings, so editing them needs no reload."""
    return dg.Definitions(
        assets=[*inputs.SPECS, *dg.load_assets_from_modules([assets, evaluation])],
        asset_checks=[checks.table_checks, checks.files_are_readable],
        jobs=[UPDATE, EVALUATE],
        sensors=[sensors.keep_index_current, sensors.keep_evaluation_current],
        # In one process, the steps of a run share one loaded model and one draft.
        executor=dg.in_process_executor,
        resources={"latechunk": ProjectResource(config_file=str(config_file.absolute()))},
    )
