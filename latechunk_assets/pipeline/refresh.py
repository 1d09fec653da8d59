"""Brings a stage's table up to date: keeps the rows of unchanged documents, computes the rest."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain

import pyarrow as pa

from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import versions
from latechunk_assets.store.records import RawReceipt, Receipt, Recipe, Stage
from latechunk_assets.store.tables import Row

Compute = Callable[[Collection[str]], Iterable[Row]]
_REEMBED = "--reembed"


def stage_inputs(recipe: Recipe, stage: Stage) -> dict[str, str]:
    """What a stage's rows depend on, besides their document."""
    code, model = recipe.code, recipe.model
    parts: dict[str, object] = {"latechunk": code["sections"]}
    if stage != "sections":
        parts = {"latechunk": [code["sections"], code["chunks"]], "chunker": recipe.chunker}
        parts["model"] = model.revision
    if stage == "late_chunked_vectors":
        parts["latechunk"] = [code["sections"], code["chunks"], code["windows"]]
        parts |= {"model": [model.revision, model.profile], "method": recipe.embedding.method}
        parts["encoder"] = model.encoder
        if model.reembeddings:
            parts[_REEMBED] = model.reembeddings
    return {name: fingerprint(part) for name, part in parts.items()}


def changed_inputs(receipt: Receipt, inputs: dict[str, str]) -> list[str]:
    changed = [name for name in inputs if receipt.inputs.get(name) != inputs[name]]
    return [f"{name} was asked for" if name == _REEMBED else f"{name} changed" for name in changed]


def reusable(project: Project, stage: Stage, shard: str) -> Receipt | None:
    previous = project.receipts.get(stage, shard)
    inputs = stage_inputs(project.recipe, stage)
    return previous if previous and previous.inputs == inputs else None


def refresh(
    project: Project,
    run_id: str,
    stage: Stage,
    shard: str,
    raw: RawReceipt,
    schema: pa.Schema,
    compute: Compute,
) -> Receipt:
    state, previous = project.state, reusable(project, stage, shard)
    if previous and previous.documents == raw.documents:
        return previous
    wanted = versions(state, raw)
    done = tables.distinct(state, previous.table, "version") if previous else set()
    pending = {doc_id for doc_id, version in wanted.items() if version not in done}
    kept = tables.scan(state, previous.table, version=wanted.values()) if previous else ()
    computed = compute(pending) if pending else ()
    rows = (row | {"version": wanted[row["doc_id"]]} for row in computed)
    table = tables.save_table(state, schema, chain(kept, tables.batched(rows, schema)))
    receipt = Receipt(
        table=table,
        rows=tables.count_rows(state, table),
        documents=raw.documents,
        inputs=stage_inputs(project.recipe, stage),
        run_id=run_id,
    )
    project.receipts.save(stage, shard, receipt)
    return receipt
