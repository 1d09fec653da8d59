"""What `latechunk index` does around the runs that Dagster carries out."""

from collections.abc import Callable
from dataclasses import replace

from latechunk_assets.pipeline.catalog import tidy
from latechunk_assets.pipeline.plan import Plan, make_plan
from latechunk_assets.pipeline.raw_documents.ingest import retry_unopened_files
from latechunk_assets.project import Project
from latechunk_assets.store.records import content_of


def update(project: Project, carry_out: Callable[[Project, Plan], int]) -> tuple[Plan, int]:
    """Return the plan, and the number of tokens that `carry_out` had the model read."""
    retry_unopened_files(project)
    plan = make_plan(project)
    if _must_purge_first(project, plan):
        # The live generation will be kept for a rollback, so it needs a table without that text.
        purge = replace(plan, first_stale=dict.fromkeys(plan.first_stale))
        return plan, carry_out(project, purge) + carry_out(project, make_plan(project))
    tokens = carry_out(project, plan)
    if not plan.runs:  # Or else publishing has done this.
        tidy(project)
    return plan, tokens


def _must_purge_first(project: Project, plan: Plan) -> bool:
    """Whether deleted text is overdue, and the live generation can be published again as it is."""
    live = plan.live
    if live is None or plan.cannot_wait or not live.vectors.is_overdue(project.keep):
        return False
    raws = {shard: raw for shard in project.shards if (raw := project.receipts.raw(shard))}
    is_as_it_was = (project.recipe, content_of(raws)) == (live.recipe, live.content)
    return is_as_it_was and not live.restored_from and any(plan.first_stale.values())
