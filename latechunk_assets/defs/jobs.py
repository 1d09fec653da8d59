"""The two jobs."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from latechunk_assets.pipeline.plan import PUBLISHING
from latechunk_assets.runtime.tags import EVALUATE_JOB, UPDATE_JOB, WORK_TAG
from latechunk_assets.store.records import STAGES

# In one process, the steps of a run share one loaded model and one draft.
EXECUTOR = dg.in_process_executor


def _job(name: str, assets: Sequence[str], description: str) -> Any:
    tags = {WORK_TAG: name}
    return dg.define_asset_job(
        name, list(assets), description=description, tags=tags, executor_def=EXECUTOR
    )


UPDATE = _job(UPDATE_JOB, [*STAGES, *PUBLISHING], "Bring the index up to date and publish it.")
EVALUATE = _job(EVALUATE_JOB, ["naive_vectors", "retrieval_eval"], "Compare with naive chunking.")
