"""The assets from files to a published index. Each reuses all that has not changed."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import dagster as dg

from latechunk_assets.defs.columns import describe
from latechunk_assets.defs.partitions import Events, each_shard, sharded_asset
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.embedder import Usage
from latechunk_assets.pipeline.catalog import draft_generation, publish
from latechunk_assets.pipeline.changes import Changes, published_changes, shard_changes
from latechunk_assets.pipeline.preview import publish_preview
from latechunk_assets.project import CODE_VERSIONS
from latechunk_assets.runtime.ledger import Ledger, Metadata
from latechunk_assets.runtime.tags import ALLOW_SHRINK_TAG, COMMAND_TAG, INDEX_POOL
from latechunk_assets.runtime.verdicts import catalog_figures, catalog_stamp
from latechunk_assets.runtime.versions import report_settings, report_sources, table_version
from latechunk_assets.store.lance_table import open_version
from latechunk_assets.store.records import Receipt

Result = dg.MaterializeResult[None]
RELEASE = version("latechunk")


def _code(*steps: str) -> str:
    return ", ".join(f"{step} {CODE_VERSIONS[step]}" for step in steps)


@sharded_asset(deps=["source_files"], kinds={"parquet"}, code_version=RELEASE)
def raw_documents(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Events:
    """Each document's text, title, headings and pages. Only new and changed files are read."""
    stages, project = latechunk.stages, latechunk.stages.project
    report_sources(Ledger.of_run(context), [stages.sources[it] for it in context.partition_keys])

    def read(shard: str) -> tuple[Receipt, Metadata]:
        before, receipt = project.receipts.raw(shard), stages.raw_documents(shard)
        unreadable = {problem.path for problem in receipt.problems}
        changes = shard_changes(project.state, before, receipt)
        return receipt, _change_figures(changes) | {"unreadable files": len(unreadable)}

    yield from each_shard(context, project, map(read, context.partition_keys))


@sharded_asset(deps=[raw_documents], kinds={"parquet"}, code_version=_code("sections"))
def sections(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Events:
    """The stretches of text under each heading. No chunk crosses from one to the next."""
    stages = latechunk.stages
    receipts = map(stages.sections, context.partition_keys)
    yield from each_shard(context, stages.project, ((receipt, {}) for receipt in receipts))


@sharded_asset(
    deps=[sections, "chunker_config", "model_config"],
    kinds={"parquet"},
    code_version=_code("chunks"),
)
def token_spans(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Events:
    """The chunks, each as a span of characters and a span of the model's tokens."""
    stages = latechunk.stages
    chunker = stages.project.recipe.chunker.model_dump()
    receipts = map(stages.token_spans, context.partition_keys)
    yield from each_shard(context, stages.project, ((receipt, chunker) for receipt in receipts))


@sharded_asset(
    deps=[token_spans, "model_config", "method_config"],
    kinds={"pytorch"},
    code_version=_code("windows"),
)
def late_chunked_vectors(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Events:
    """A vector for each chunk, made with its document around it. Cached by the whole window."""
    stages, shards = latechunk.stages, list(context.partition_keys)
    publish_preview(stages, shards)

    def embed() -> Iterator[tuple[Receipt, Metadata]]:
        before = replace(stages.embedder.usage)
        for receipt in stages.embed_shards(shards):
            yield receipt, usage_figures(stages.embedder.usage, since=before)
            before = replace(stages.embedder.usage)

    yield from each_shard(context, stages.project, embed())


@dg.asset(
    deps=[late_chunked_vectors, "table_config"],
    group_name="index",
    kinds={"lancedb"},
    code_version=_code("table"),
    pool=INDEX_POOL,
)
def vector_table(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """A tagged version of the LanceDB table. Readers do not see it until it is in the catalog."""
    stages, ledger = latechunk.stages, Ledger.of_run(context)
    report_settings(ledger, stages.project, ledger.parents("vector_table"))
    before = stages.embedder.usage.tokens_encoded
    draft = draft_generation(stages, allow_shrink=ALLOW_SHRINK_TAG in context.run.tags)
    figures: dict[str, Any] = {
        "dagster/row_count": draft.chunks,
        "table": draft.vectors.table,
        "tag": draft.vectors.tag,
        "tokens encoded": stages.embedder.usage.tokens_encoded - before,
    }
    columns = describe("vector_table", open_version(stages.project.state, draft.vectors).schema)
    return Result(
        metadata=figures | columns, tags=ledger.stamp("vector_table", table_version(draft))
    )


@dg.asset(
    deps=[vector_table], group_name="index", kinds={"duckdb"}, code_version=RELEASE, pool=INDEX_POOL
)
def catalog(context: dg.AssetExecutionContext, latechunk: ProjectResource) -> Result:
    """The live generation: the documents, sections, chunks and settings that searches use."""
    project, tags = latechunk.stages.project, context.run.tags
    live = publish(
        latechunk.stages,
        allow_shrink=ALLOW_SHRINK_TAG in tags,
        end_rollback=tags.get(COMMAND_TAG) == "index",
    )
    figures = catalog_figures(live)
    # Since the generation before, and not since this run began, which may have published nothing.
    before = next((it for it in project.generations.all()[::-1] if it.number < live.number), None)
    if before or live.number == 1:
        figures |= _change_figures(published_changes(project, before, live))
    return Result(metadata=figures, tags=catalog_stamp(Ledger.of_run(context), live))


def usage_figures(usage: Usage, since: Usage) -> dict[str, int]:
    tokens = usage.tokens_encoded - since.tokens_encoded
    return {
        "tokens encoded": tokens,
        "tokens a second": round(tokens / (usage.seconds_encoding - since.seconds_encoding or 1)),
        "windows encoded": usage.windows_encoded - since.windows_encoded,
        "cache hits": usage.windows_cached - since.windows_cached,
    }


def _change_figures(changes: Changes) -> dict[str, Any]:
    documents = changes.documents
    return {
        "changes": "; ".join(changes.lines()) or "none",
        "documents added": len(documents.added),
        "documents changed": len(documents.changed),
        "documents removed": len(documents.removed),
    }
