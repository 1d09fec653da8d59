"""The rows of `late_chunked_vectors`: each chunk's window, and when and why it was embedded."""

import time
from collections.abc import Callable, Collection, Iterator
from typing import Self

from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline.refresh import changed_inputs, stage_inputs
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import chunked_documents
from latechunk_assets.store.records import RawReceipt, Receipt, now
from latechunk_assets.store.tables import Row, RowsByDocument

SECONDS_BETWEEN_REPORTS = 2

Report = Callable[[int], object]


class Tally:
    """Counts a shard's encoded chunks for the progress bar, and now and then for searchers."""

    def __init__(self, done: int, advance: Report, save: Report | None) -> None:
        self._done, self._advance, self._save = done, advance, save
        self._saved = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._save and not failure:
            self._save(self._done)

    def add(self, chunks: int) -> None:
        self._advance(chunks)
        self._done += chunks
        if self._save and time.monotonic() - self._saved >= SECONDS_BETWEEN_REPORTS:
            self._save(self._done)
            self._saved = time.monotonic()


def embedding_rows(
    project: Project,
    embedder: Embedder,
    run_id: str,
    shard: str,
    raw: RawReceipt,
    spans: Receipt,
    doc_ids: Collection[str],
    advance: Report,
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
        made = zip(embedded.window_keys, embedded.arithmetics, strict=True)
        for row, (key, arithmetic) in zip(embedded.source.chunk_rows, made, strict=True):
            precision, _, device = arithmetic.partition(" on ")
            how = {"window_key": key, "precision": precision or None, "device": device or None}
            yield origins.get(key, origin) | row | how
