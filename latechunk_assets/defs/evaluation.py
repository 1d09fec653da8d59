"""The assets that compare the live index with naive chunking. Without labels they do nothing."""

from base64 import b64encode
from collections import deque
from functools import partial
from typing import Any

import dagster as dg
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from latechunk_assets.defs.assets import RELEASE, Result, usage_figures
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.embedder import Usage
from latechunk_assets.evaluation.freshness import evaluation_inputs
from latechunk_assets.evaluation.plots import gain_plot
from latechunk_assets.evaluation.result_tables import markdown_table
from latechunk_assets.evaluation.results import Evaluation
from latechunk_assets.evaluation.runs import evaluate
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.evaluation.trend import change_since_last, record
from latechunk_assets.runtime.ledger import Ledger, Tags
from latechunk_assets.runtime.outlook import NOT_EVALUATED
from latechunk_assets.runtime.tags import EVALUATION_POOL, SYSTEMS_TAG
from latechunk_assets.runtime.versions import NO_LABELS, report_settings

SERVED_REPORT = "http://127.0.0.1:8000/report"


@dg.asset(
    deps=["catalog", "eval_labels"],
    kinds={"pytorch"},
    group_name="evaluation",
    code_version=RELEASE,
    pool=EVALUATION_POOL,
)
def naive_vectors(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """Optional, with labels: each chunk of the evaluation's documents, embedded alone."""
    testbed, tags = _begin(context, latechunk)
    if testbed is None:
        return Result(metadata=NOT_EVALUATED, tags=tags)
    deque(testbed.embed(testbed.documents, "naive"), maxlen=0)
    rows = {"dagster/row_count": sum(len(it.chunk_rows) for it in testbed.documents)}
    return Result(metadata=rows | usage_figures(testbed.embedder.usage, since=Usage()), tags=tags)


@dg.asset(
    deps=[naive_vectors, "catalog", "eval_labels", "eval_config"],
    kinds={"duckdb"},
    check_specs=[
        dg.AssetCheckSpec(
            "no_ndcg_drop",
            asset="retrieval_eval",
            description="Warns if nDCG@10 falls by over 2 points from one generation to the next.",
        )
    ],
    group_name="evaluation",
    code_version=RELEASE,
    pool=EVALUATION_POOL,
)
def retrieval_eval(
    context: dg.AssetExecutionContext, latechunk: ProjectResource
) -> dg.MaterializeResult:  # type: ignore[type-arg]  # Dagster wants it bare beside checks.
    """Optional, with labels: nDCG@10, recall@10 and MRR of each system, with a verdict."""
    testbed, tags = _begin(context, latechunk)
    # Beside a check, Dagster warns unless it is told the version that the tags have.
    result = partial(Result, tags=tags, data_version=dg.DataVersion(tags[DATA_VERSION_TAG]))
    if testbed is None:
        check = dg.AssetCheckResult(passed=True, description="There are no labels to measure by.")
        return result(metadata=NOT_EVALUATED, check_results=[check])
    inputs = evaluation_inputs(testbed.project, testbed.generation)
    asked: Any = context.run.tags.get(SYSTEMS_TAG, "").split()
    evaluation = evaluate(testbed, asked or testbed.project.settings.eval.systems)
    report = record(testbed, evaluation, context.run.run_id, inputs)
    change = change_since_last(testbed, evaluation)
    check = dg.AssetCheckResult(
        passed=change.is_tolerable,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"change in points": round(100 * change.difference, 1), "of": change.measure},
    )
    facts: dict[str, Any] = {
        "generation": testbed.generation.number,
        "report": dg.MetadataValue.path(report),
        "report, under `latechunk serve`": dg.MetadataValue.url(SERVED_REPORT),
    }
    return result(metadata=_figures(evaluation) | facts, check_results=[check])


def _begin(
    context: dg.AssetExecutionContext, latechunk: ProjectResource
) -> tuple[Testbed | None, Tags]:
    """The tags come first, since a newer generation may be published during the work."""
    project, ledger = latechunk.stages.project, Ledger.of_run(context)
    asset = context.asset_key.path[-1]
    project.check_labels_path()
    report_settings(ledger, project, ledger.parents(asset))
    if not project.label_files:
        return None, ledger.stamp(asset, NO_LABELS)
    live = project.generations.require_live()
    return Testbed(project, live), ledger.stamp(asset, evaluation_inputs(project, live))


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    """Dagster plots each number over time."""
    plot = b64encode(gain_plot(evaluation).encode()).decode()
    results = evaluation.at(evaluation.level)
    return {
        "verdict": evaluation.verdict,
        "table": dg.MetadataValue.md(markdown_table(evaluation)),
        "plot": dg.MetadataValue.md(f"![Gain over naive](data:image/svg+xml;base64,{plot})"),
        **{f"nDCG@10 {system}": round(100 * it.ndcg, 1) for system, it in results.items()},
    }
