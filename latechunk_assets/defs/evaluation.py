"""The assets that compare the live index with naive chunking. They need labels."""

from base64 import b64encode
from typing import Any

import dagster as dg

from latechunk_assets.defs.assets import Result, sharded_asset, usage_metadata
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.evaluation.freshness import evaluation_inputs
from latechunk_assets.evaluation.plots import gain_plot
from latechunk_assets.evaluation.result_tables import markdown_table
from latechunk_assets.evaluation.results import Evaluation
from latechunk_assets.evaluation.runs import earlier_scores, evaluate, record
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.runtime.tags import SYSTEMS_TAG
from latechunk_assets.store.records import shard_of

TOLERATED_DROP = 0.02


@sharded_asset(
    deps=["token_spans", "model_config", "eval_labels"], group_name="evaluation", kinds={"pytorch"}
)
def naive_vectors(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """The baseline: each chunk embedded alone, for the documents that an evaluation uses."""
    testbed, shards = _testbed(latechunk), set(context.partition_keys)
    count = testbed.project.settings.state.shards
    documents = [it for it in testbed.documents if shard_of(it.document.doc_id, count) in shards]
    rows = sum(map(len, testbed.embed(documents, "naive")))
    return Result(metadata={"rows": rows} | usage_metadata(testbed.embedder.usage))


@dg.asset(
    deps=[naive_vectors, "catalog", "eval_labels"],
    group_name="evaluation",
    kinds={"duckdb"},
    check_specs=[
        dg.AssetCheckSpec(
            "no_ndcg_drop",
            asset="retrieval_eval",
            description="nDCG@10 has not fallen by over 2 points since the last generation.",
        )
    ],
)
def retrieval_eval(
    context: dg.AssetExecutionContext, latechunk: ProjectResource
) -> dg.MaterializeResult:  # type: ignore[type-arg]  # Dagster wants it bare beside checks.
    """nDCG@10, recall@10 and MRR of each system on the same chunks, with a verdict."""
    testbed = _testbed(latechunk)
    inputs = evaluation_inputs(testbed.project, testbed.generation)
    asked: Any = context.run.tags.get(SYSTEMS_TAG, "").split()
    evaluation = evaluate(testbed, asked or testbed.project.settings.eval.systems)
    report = record(testbed, evaluation, context.run.run_id, inputs)
    earlier = earlier_scores(testbed, evaluation)
    drop = earlier[-1]["ndcg_at_10"] - evaluation.headline if earlier else 0.0
    check = dg.AssetCheckResult(
        passed=drop <= TOLERATED_DROP,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"change in points": round(-100 * drop, 1)},
    )
    facts: dict[str, Any] = {
        "generation": testbed.generation.number,
        "report": dg.MetadataValue.path(report),
    }
    return Result(metadata=_figures(evaluation) | facts, check_results=[check])


def _testbed(latechunk: ProjectResource) -> Testbed:
    project = latechunk.stages.project
    return Testbed(project, project.generations.require_live())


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
