"""All the definitions, bound to one project."""

import warnings
from pathlib import Path
from typing import Any

import dagster as dg

from latechunk_assets.defs import assets, checks, evaluation, inputs, sensors
from latechunk_assets.defs.jobs import EVALUATE, UPDATE
from latechunk_assets.defs.resources import ProjectResource

# In one process, the steps of a run share one loaded model and one draft.
EXECUTOR = dg.in_process_executor


def build_definitions(config_file: Path) -> dg.Definitions:
    """Nothing here reads the settings, so editing them needs no reload."""
    default = dg.Definitions(executor=EXECUTOR)
    return dg.Definitions.merge(build_guest_definitions(config_file), default)


def build_guest_definitions(config_file: Path) -> dg.Definitions:
    """For a host project, which has a default executor of its own. Our jobs name theirs."""
    update, evaluate = _with_our_executor(UPDATE), _with_our_executor(EVALUATE)
    # Dagster warns of a beta parameter that it passes to the copy itself.
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        our_sensors = [
            sensors.keep_index_current.with_updated_job(update),
            sensors.keep_evaluation_current.with_updated_job(evaluate),
        ]
    return dg.Definitions(
        assets=[*inputs.SPECS, *dg.load_assets_from_modules([assets, evaluation])],
        asset_checks=[checks.table_checks, checks.files_are_readable],
        jobs=[update, evaluate],
        sensors=our_sensors,
        resources={"latechunk": ProjectResource(config_file=str(config_file.absolute()))},
    )


def _with_our_executor(job: Any) -> Any:
    return dg.define_asset_job(
        job.name, job.selection, description=job.description, tags=job.tags, executor_def=EXECUTOR
    )
