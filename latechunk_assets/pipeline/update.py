"""What `latechunk index` does around the runs that Dagster carries out."""

from collections.abc import Callable

from latechunk_assets.pipeline.catalog import tidy
from latechunk_assets.pipeline.plan import Plan, make_plan
from latechunk_assets.pipeline.raw_documents.ingest import retry_unopened_files
from latechunk_assets.project import Project


def update(project: Project, carry_out: Callable[[Project, Plan], int]) -> tuple[Plan, int]:
    """Return the plan, and the number of tokens that `carry_out` had the model read."""
    retry_unopened_files(project)
    plan = make_plan(project)
    tokens = carry_out(project, plan)
    if not plan.runs:  # Or else publishing has done this.
        tidy(project)
    return plan, tokens
