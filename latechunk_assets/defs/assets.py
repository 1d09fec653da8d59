"""The assets from files to a published index. Each reuses all that has not changed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dagster as dg

from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.embedder import Usage
from latechunk_assets.pipeline.catalog import draft_generation, publish
from latechunk_assets.runtime.tags import ALLOW_SHRINK_TAG, AUTOMATIC_TAG, SHARDS
from latechunk_assets.store.records import Receipt

Result = dg.MaterializeResult[None]
# One run can cover many shards, and so loads the model once.
sharded_asset = partial(
    dg.asset, partitions_def=SHARDS, backfill_policy=dg.BackfillPolicy.single_run()
)


@sharded_asset(deps=["source_files"], group_name="index", kinds={"parquet"})
def raw_documents(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """Each document's text, title, headings and pages. Only new and changed files are read."""
    receipts = [latechunk.stages.raw_documents(shard) for shard in context.partition_keys]
    unreadable = {problem.path for receipt in receipts for problem in receipt.problems}
    return _result(receipts, {"unreadable files": len(unreadable)})


@sharded_asset(deps=[raw_documents], group_name="index", kinds={"parquet"})
def sections(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """The stretches of text under each heading. No chunk crosses from one to the next."""
    return _result([latechunk.stages.sections(shard) for shard in context.partition_keys], {})


@sharded_asset(
    deps=[sections, "chunker_config", "model_config"], group_name="index", kinds={"parquet"}
)
def token_spans(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """The chunks, each as a span of characters and a span of the model's tokens."""
    receipts = [latechunk.stages.token_spans(shard) for shard in context.partition_keys]
    return _result(receipts, latechunk.stages.project.recipe.chunker.model_dump())


@sharded_asset(deps=[token_spans, "model_config"], group_name="index", kinds={"pytorch"})
def late_chunked_vectors(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """A vector for each chunk, made with its document around it. Cached by the whole window."""
    stages = latechunk.stages
    receipts = stages.late_chunked_vectors(list(context.partition_keys))
    return _result(receipts, usage_metadata(stages.embedder.usage))


@dg.asset(deps=[late_chunked_vectors], group_name="index", kinds={"lancedb"})
def vector_table(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """A tagged version of the LanceDB table. Readers do not see it until it is in the catalog."""
    before = latechunk.stages.embedder.usage.tokens_encoded
    draft = draft_generation(latechunk.stages, allow_shrink=ALLOW_SHRINK_TAG in context.run.tags)
    return Result(
        metadata={
            "dagster/row_count": draft.chunks,
            "table": draft.vectors.table,
            "tag": draft.vectors.tag,
            "tokens encoded": latechunk.stages.embedder.usage.tokens_encoded - before,
        }
    )


@dg.asset(deps=[vector_table], group_name="index", kinds={"duckdb"})
def catalog(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """The live generation: the documents, sections, chunks and settings that searches use."""
    generation = publish(
        latechunk.stages,
        allow_shrink=ALLOW_SHRINK_TAG in context.run.tags,
        end_rollback=AUTOMATIC_TAG not in context.run.tags,
    )
    return Result(
        metadata={
            "generation": generation.number,
            "documents": generation.documents,
            "chunks": generation.chunks,
            "model": f"{generation.recipe.model.name} @ {generation.recipe.model.revision}",
            "method": generation.recipe.embedding.method,
        }
    )


def usage_metadata(usage: Usage) -> dict[str, int]:
    return {
        "tokens encoded": usage.tokens_encoded,
        "tokens a second": round(usage.tokens_encoded / (usage.seconds_encoding or 1)),
        "windows encoded": usage.windows_encoded,
        "cache hits": usage.windows_cached,
    }


def _result(receipts: Sequence[Receipt], metadata: dict[str, Any]) -> Result:
    """A run over several shards records their totals on each."""
    totals = {"shards": len(receipts), "rows": sum(receipt.rows for receipt in receipts)}
    return Result(metadata=totals | metadata)
