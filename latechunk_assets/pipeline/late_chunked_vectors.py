"""The rows of `late_chunked_vectors`: each chunk's window, and when and why it was embedded."""

from collections.abc import Callable, Collection, Iterator

from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline.refresh import changed_inputs, stage_inputs
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import chunked_documents
from latechunk_assets.store.records import RawReceipt, Receipt, now
from latechunk_assets.store.tables import Row, RowsByDocument


def embedding_rows(
    project: Project,
    embedder: Embedder,
    run_id: str,
    shard: str,
    raw: RawReceipt,
    spans: Receipt,
    doc_ids: Collection[str],
    advance: Callable[[int], object],
) -> Iterator[Row]:
    recipe, previous = project.recipe, project.receipts.get("late_chunked_vectors", shard)
    inputs = stage_inputs(recipe, "late_chunked_vectors")
    new_settings = changed_inputs(previous, inputs) if previous else []
    sources = chunked_documents(project.state, raw, spans, doc_ids)
    earlier = previous and RowsByDocument(project.state, previous.table, doc_ids)
    for embedded in embedder.embed(sources, recipe.embedding.method, advance):
        before = earlier[embedded.source.document.doc_id] if earlier else []
        reason = ", ".join(new_settings) or "document changed" if before else "new document"
        origin = {"run_id": run_id, "embedded_at": now(), "reason": reason}
        # A window that is as it was keeps the record of why it was embedded.
        origins = {row["window_key"]: row for row in before}
        for row, key in zip(embedded.source.chunk_rows, embedded.window_keys, strict=True):
            keys = {"window_key": key, "parties_key": embedded.parties_key}
            yield origins.get(key, origin) | row | keys
