"""What `catalog` and the checks that only warn have to say, in a run or outside one."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)

from latechunk_assets.project import Project
from latechunk_assets.runtime.ledger import Ledger, Tags
from latechunk_assets.runtime.versions import catalog_version, table_version
from latechunk_assets.store.records import Generation

CATALOG = dg.AssetKey("catalog")
GENERATION_TAG = "latechunk/generation"
ROWS_SHOWN = 100
PAUSED = "Paused by a rollback. `latechunk index` resumes updates."


def catalog_stamp(ledger: Ledger, live: Generation) -> Tags:
    """After a rollback, its table is not the latest one, and so it shows as unsynced."""
    tags = ledger.stamp("catalog", catalog_version(live), vector_table=table_version(live))
    return tags | {GENERATION_TAG: str(live.number)}


def catalog_figures(live: Generation) -> dict[str, Any]:
    recipe = live.recipe
    figures = {
        "generation": live.number,
        "documents": live.documents,
        "chunks": live.chunks,
        "dagster/row_count": live.chunks,
        "model": f"{recipe.model.name} @ {recipe.model.revision}",
        "method": recipe.embedding.method,
        "chunker": f"{recipe.chunker.strategy}, {recipe.chunker.max_tokens} tokens",
    }
    if live.restored_from:
        figures |= {"restored from generation": live.restored_from, "updates": PAUSED}
    return figures


def report_live(ledger: Ledger, live: Generation) -> None:
    """A rollback changes the live generation without a run."""
    entry = ledger.entry("catalog")
    if entry is None or entry.tags.get(GENERATION_TAG) != str(live.number):
        ledger.report("catalog", catalog_stamp(ledger, live), catalog_figures(live))
        report_check(ledger.instance, readability(live))


def readability(live: Generation) -> dg.AssetCheckResult:
    paths = sorted({problem.path for problem in live.problems})
    rows = [
        {"file": it.path, "cause": it.cause, "last good text is searchable": it.stale}
        for it in live.problems[:ROWS_SHOWN]
    ]
    return dg.AssetCheckResult(
        asset_key=CATALOG,
        check_name="files_are_readable",
        passed=not paths,
        severity=dg.AssetCheckSeverity.WARN,
        description=(
            f"{len(paths):,} could not be read, in whole or in part: {', '.join(paths[:5])}"
            if paths
            else "Every file was read."
        ),
        metadata={"unreadable": len(paths)} | ({"files": table(rows)} if rows else {}),
    )


def currency(reasons: Sequence[str]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=CATALOG,
        check_name="up_to_date",
        passed=not reasons,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"Stale: {'; '.join(reasons)}" if reasons else "Up to date.",
    )


def fault(cause: Exception | str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=CATALOG,
        check_name="up_to_date",
        passed=False,
        description=f"Updates have stopped: {cause}",
    )


def labels_found(project: Project) -> dg.AssetCheckResult:
    found = "They are there." if project.label_files else "None are set, which is fine."
    return dg.AssetCheckResult(
        asset_key="eval_labels",
        check_name="labels_are_found",
        passed=not project.labels_fault,
        description=project.labels_fault or found,
    )


def report_check(instance: dg.DagsterInstance, result: dg.AssetCheckResult) -> None:
    """Enter a check outside a run, unless Dagster shows this result already."""
    assert result.asset_key
    assert result.check_name
    records = instance.fetch_materializations(result.asset_key, limit=1).records
    targets = (
        AssetCheckEvaluationTargetMaterializationData(
            storage_id=it.storage_id, run_id=it.run_id, timestamp=it.timestamp
        )
        for it in records
    )
    evaluation = dg.AssetCheckEvaluation(
        result.asset_key,
        result.check_name,
        result.passed,
        result.metadata,
        target_materialization_data=next(targets, None),
        severity=result.severity,
        description=result.description,
    )
    last = instance.get_latest_asset_check_evaluation_record(evaluation.asset_check_key)
    shown = last.evaluation if last else None
    if not isinstance(shown, dg.AssetCheckEvaluation) or _gist(shown) != _gist(evaluation):
        instance.report_runless_asset_event(evaluation)


def table(rows: Sequence[dict[str, Any]]) -> dg.MetadataValue[Any]:
    """Unlike in Markdown, users' text in it stays text."""
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows[0]])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)


def _gist(evaluation: dg.AssetCheckEvaluation) -> tuple[object, ...]:
    target = evaluation.target_materialization_data
    return evaluation.description, target and target.storage_id
