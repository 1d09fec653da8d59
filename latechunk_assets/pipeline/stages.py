"""The stages after reading. Each keeps the rows of unchanged documents and computes the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import asdict
from functools import cached_property
from itertools import chain

import pyarrow as pa

from latechunk_assets.chunking.chunkers import chunk_text
from latechunk_assets.documents.document import Section
from latechunk_assets.documents.sections import split_sections
from latechunk_assets.embedder import Embedder
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.raw_documents.ingest import ingest
from latechunk_assets.pipeline.raw_documents.sources import ShardSource, list_files, shard_sources
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import (
    chunk_rows,
    chunked_documents,
    document_from,
    versions,
)
from latechunk_assets.store.records import (
    Generation,
    RawReceipt,
    Receipt,
    Recipe,
    Shard,
    Stage,
    now,
)
from latechunk_assets.store.tables import Row, RowsByDocument

Compute = Callable[[Collection[str]], Iterable[Row]]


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
    return {name: fingerprint(part) for name, part in parts.items()}


def changed_inputs(receipt: Receipt, inputs: dict[str, str]) -> list[str]:
    return [f"{name} changed" for name in inputs if receipt.inputs.get(name) != inputs[name]]


class Stages:
    """One run's work. A stage that finds the one before it out of date brings that up to date."""

    def __init__(self, project: Project, run_id: str) -> None:
        self.project, self.run_id = project, run_id
        self._state, self._receipts = project.state, project.receipts
        self.began_after = max(project.generations.numbers(), default=None)
        self.draft: Generation | None = None

    def begin_again(self) -> "Stages":
        """The same run, on the settings and the source as they are now."""
        stages = Stages(Project.open(self.project.config_file), self.run_id)
        for shard in stages.project.shards:
            stages.raw_documents(shard)
        return stages

    @cached_property
    def embedder(self) -> Embedder:
        project = self.project
        return Embedder(project.state, project.recipe.model, project.settings.model)

    @cached_property
    def _sources(self) -> dict[str, ShardSource]:
        return shard_sources(self.project, list_files(self.project))

    def raw_documents(self, shard: str) -> RawReceipt:
        return ingest(self.project, self._sources[shard], self.run_id)

    def sections(self, shard: str, raw: RawReceipt | None = None) -> Receipt:
        raw = raw or self._last_read(shard)

        def compute(doc_ids: Collection[str]) -> Iterator[Row]:
            for row in tables.read_rows(self._state, raw.table, doc_id=doc_ids):
                for number, section in enumerate(split_sections(document_from(row))):
                    yield asdict(section) | {"doc_id": row["doc_id"], "section": number}

        return self._refresh("sections", shard, raw, tables.SECTIONS, compute)

    def token_spans(self, shard: str, raw: RawReceipt | None = None) -> Receipt:
        raw = raw or self._last_read(shard)

        def compute(doc_ids: Collection[str]) -> Iterator[Row]:
            stored = RowsByDocument(self._state, self.sections(shard, raw).table, doc_ids)
            tokenizer, chunker = self.embedder.layouts.tokenizer, self.project.recipe.chunker
            with progress(f"Chunking {shard}", len(doc_ids), "documents") as bar:
                for row in tables.read_rows(self._state, raw.table, doc_id=doc_ids):
                    sections = [
                        Section(it["start"], it["end"], tuple(it["headings"]))
                        for it in stored[row["doc_id"]]
                    ]
                    chunks = chunk_text(row["text"], sections, tokenizer, chunker)
                    yield from chunk_rows(document_from(row), chunks)
                    bar.update()

        return self._refresh("token_spans", shard, raw, tables.CHUNKS, compute)

    def late_chunked_vectors(self, shards: list[str]) -> list[Receipt]:
        """Several shards at once, so that one progress bar can tell the time left for all."""
        raws = {shard: self._last_read(shard) for shard in shards}
        total = sum(self._chunks_to_embed(shard, raw) for shard, raw in raws.items())
        with progress("Embedding", total, "chunks") as bar:
            return [self._vectors(shard, raw, bar.update) for shard, raw in raws.items()]

    def finished(self, shard: str) -> Shard:
        """Every stage's receipt, all for one reading of the source."""
        raw = self._last_read(shard)
        return Shard(
            raw_documents=raw,
            sections=self.sections(shard, raw),
            token_spans=self.token_spans(shard, raw),
            late_chunked_vectors=self._vectors(shard, raw, lambda chunks: None),
        )

    def _last_read(self, shard: str) -> RawReceipt:
        return self._receipts.raw(shard) or self.raw_documents(shard)

    def _vectors(self, shard: str, raw: RawReceipt, advance: Callable[[int], object]) -> Receipt:
        stage: Stage = "late_chunked_vectors"
        recipe, previous = self.project.recipe, self._receipts.get(stage, shard)
        new_settings = changed_inputs(previous, stage_inputs(recipe, stage)) if previous else []

        def compute(doc_ids: Collection[str]) -> Iterator[Row]:
            sources = chunked_documents(self._state, raw, self.token_spans(shard, raw), doc_ids)
            earlier = previous and RowsByDocument(self._state, previous.table, doc_ids)
            for embedded in self.embedder.embed(sources, recipe.embedding.method, advance):
                before = earlier[embedded.source.document.doc_id] if earlier else []
                reason = ", ".join(new_settings) or "document changed" if before else "new document"
                origin = {"run_id": self.run_id, "embedded_at": now(), "reason": reason}
                # A window that is as it was keeps the record of why it was embedded.
                origins = {row["window_key"]: row for row in before}
                for row, key in zip(embedded.source.chunk_rows, embedded.window_keys, strict=True):
                    keys = {"window_key": key, "parties_key": embedded.parties_key}
                    yield origins.get(key, origin) | row | keys

        return self._refresh(stage, shard, raw, tables.EMBEDDINGS, compute)

    def _chunks_to_embed(self, shard: str, raw: RawReceipt) -> int:
        reusable = self._reusable("late_chunked_vectors", shard)
        done = tables.distinct(self._state, reusable.table, "version") if reusable else set()
        pending = set(versions(self._state, raw).values()) - done
        spans = self.token_spans(shard, raw).table
        return sum(map(len, tables.scan(self._state, spans, ["position"], version=pending)))

    def _reusable(self, stage: Stage, shard: str) -> Receipt | None:
        previous = self._receipts.get(stage, shard)
        inputs = stage_inputs(self.project.recipe, stage)
        return previous if previous and previous.inputs == inputs else None

    def _refresh(
        self, stage: Stage, shard: str, raw: RawReceipt, schema: pa.Schema, compute: Compute
    ) -> Receipt:
        state, previous = self._state, self._reusable(stage, shard)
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
            inputs=stage_inputs(self.project.recipe, stage),
            run_id=self.run_id,
        )
        self._receipts.save(stage, shard, receipt)
        return receipt
