"""The jobs. Each runs in one process, so that its steps share one loaded model and one draft."""

from typing import Any

import dagster as dg

from latechunk_assets.pipeline.plan import PUBLISHING
from latechunk_assets.runtime import tags
from latechunk_assets.runtime.outlook import EVALUATION
from latechunk_assets.store.records import STAGES

EXECUTOR = dg.in_process_executor
# It lists the source, which an update has only just done.
_UP_TO_DATE = dg.AssetSelection.checks(dg.AssetCheckKey(dg.AssetKey("catalog"), "up_to_date"))


def job(name: str, selection: dg.AssetSelection, description: str) -> Any:
    return dg.define_asset_job(
        name, selection, description=description, tags={tags.WORK_TAG: name}, executor_def=EXECUTOR
    )


UPDATE = job(
    tags.UPDATE_JOB,
    dg.AssetSelection.assets(*STAGES, *PUBLISHING) - _UP_TO_DATE,
    "Bring the index up to date and publish it.",
)
PLAN = job(tags.PLAN_JOB, _UP_TO_DATE, "Find what is stale, where that takes too long for a tick.")
EVALUATE = job(
    tags.EVALUATE_JOB, dg.AssetSelection.assets(*EVALUATION), "Compare with naive chunking."
)
