"""All the definitions, bound to one project."""

from pathlib import Path

import dagster as dg

from latechunk_assets.defs import asset_checks, assets, evaluation, inputs, sensors
from latechunk_assets.defs.jobs import EVALUATE, EXECUTOR, UPDATE
from latechunk_assets.defs.resources import ProjectResource


def build_definitions(config_file: Path) -> dg.Definitions:
    """Nothing here reads the settings, so editing them needs no reload."""
    default = dg.Definitions(executor=EXECUTOR)
    return dg.Definitions.merge(build_guest_definitions(config_file), default)


def build_guest_definitions(config_file: Path) -> dg.Definitions:
    """For a host project, which has a default executor of its own. Our jobs name theirs."""
    return dg.Definitions(
        assets=[*inputs.SPECS, *dg.load_assets_from_modules([assets, evaluation])],
        asset_checks=[asset_checks.table_checks, asset_checks.files_are_readable],
        jobs=[UPDATE, EVALUATE],
        sensors=[sensors.keep_index_current, sensors.keep_evaluation_current],
        resources={"latechunk": ProjectResource(config_file=str(config_file.absolute()))},
    )
