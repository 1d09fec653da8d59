"""Asset checks. Those on the vector table block, so a faulty table is never published."""

from collections.abc import Iterator

import dagster as dg

from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.pipeline.catalog import reject_draft
from latechunk_assets.pipeline.invariants import CHECKS, Inspection

FAULTS_SHOWN = 100


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(it.__name__, asset="vector_table", description=it.__doc__, blocking=True)
        for it in CHECKS
    ]
)
def table_checks(latechunk: ProjectResource) -> Iterator[dg.AssetCheckResult]:
    project = latechunk.stages.project
    live = project.generations.live_if_whole()
    # Under a host project's executor, the draft may have been made in another process.
    drafted = latechunk.stages.draft or project.receipts.draft()
    draft = (
        drafted
        if drafted and project.generations.is_whole(drafted)
        else project.generations.require_live()
    )
    inspection = Inspection.of(project.state, draft, since=live if draft != live else None)
    for check in CHECKS:
        if faults := check(inspection):
            reject_draft(project, draft)
        yield dg.AssetCheckResult(
            check_name=check.__name__,
            passed=not faults,
            metadata={"documents": len(inspection.doc_ids), "faults": faults[:FAULTS_SHOWN]},
        )


@dg.asset_check(asset="catalog")
def files_are_readable(latechunk: ProjectResource) -> dg.AssetCheckResult:
    """Every file of a supported type could be read."""
    problems = latechunk.stages.project.generations.require_live().problems
    listed = [problem.model_dump() for problem in problems[:FAULTS_SHOWN]]
    return dg.AssetCheckResult(
        passed=not problems,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"unreadable": len(problems), "files": listed},
    )
