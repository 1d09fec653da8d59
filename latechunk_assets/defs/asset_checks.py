"""Asset checks. Those on the vector table block, so a faulty table is never published."""

from collections.abc import Iterator

import dagster as dg

from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.catalog import check_draft
from latechunk_assets.pipeline.invariants import CHECKS
from latechunk_assets.runtime import verdicts
from latechunk_assets.runtime.handover import Handover
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.outlook import Outlook
from latechunk_assets.runtime.tags import INDEX_POOL, MAY_UPDATE_TAG


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(it.__name__, asset="vector_table", description=it.__doc__, blocking=True)
        for it in CHECKS
    ],
    pool=INDEX_POOL,
)
def table_checks(latechunk: ProjectResource) -> Iterator[dg.AssetCheckResult]:
    verdict = check_draft(latechunk.stages)
    for name, faults in verdict.faults.items():
        shown = [{"fault": fault} for fault in faults[: verdicts.ROWS_SHOWN]]
        yield dg.AssetCheckResult(
            check_name=name,
            passed=not faults,
            description=f"Nothing was published: {faults[0]}." if faults else None,
            metadata={"documents": verdict.documents}
            | ({"faults": verdicts.table(shown)} if faults else {}),
        )


@dg.asset_check(asset="catalog")
def files_are_readable(latechunk: ProjectResource) -> dg.AssetCheckResult:
    """Lists the files that could not be read, with the causes."""
    return verdicts.readability(latechunk.stages.project.generations.require_live())


@dg.asset_check(asset="eval_labels")
def labels_are_found(latechunk: ProjectResource) -> dg.AssetCheckResult:
    """Labels are optional, but `eval.path` must lead to some if it is set."""
    return verdicts.labels_found(latechunk.open())


@dg.asset_check(asset="catalog", pool=INDEX_POOL)
def up_to_date(
    context: dg.AssetCheckExecutionContext, latechunk: ProjectResource
) -> dg.AssetCheckResult:
    """Compares the index with the source and the settings, as `latechunk status` does."""
    try:
        outlook = Outlook.take(latechunk.open())
    except LatechunkError as error:
        return verdicts.fault(error)
    outlook.tell(ledger := Ledger.of_run(context))
    if may_update := context.run.tags.get(MAY_UPDATE_TAG):  # The sensor is waiting for this.
        course = outlook.course(ledger, may_update=may_update == "true")
        Handover(course=course, seconds=outlook.seconds).leave(context.instance)
    return verdicts.currency(outlook.reasons)
