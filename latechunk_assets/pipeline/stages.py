"""One run's way through the stages, from reading a shard to its vectors."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial

import pyarrow as pa

from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline.late_chunked_vectors import Tally, embedding_rows
from latechunk_assets.pipeline.raw_documents.ingest import ingest
from latechunk_assets.pipeline.raw_documents.readings import Readings
from latechunk_assets.pipeline.raw_documents.sources import ShardSource, list_files, shard_sources
from latechunk_assets.pipeline.refresh import Compute, refresh, reusable
from latechunk_assets.pipeline.sections import section_rows
from latechunk_assets.pipeline.token_spans import span_rows
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import versions
from latechunk_assets.store.records import Generation, RawReceipt, Receipt, Shard, Stage
from latechunk_assets.store.tables import Row


class Stages:
    """One run's work. A stage that finds the one before it out of date brings that up to date."""

    def __init__(self, project: Project, run_id: str) -> None:
        self.project, self.run_id = project, run_id
        self._state, self._receipts = project.state, project.receipts
        self.began_after = project.generations.newest_number()
        self.draft: Generation | None = None
        self.passed: Generation | None = None
        """The draft that has passed the blocking checks. No other can be published."""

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
    def sources(self) -> dict[str, ShardSource]:
        return shard_sources(self.project, list_files(self.project))

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self._state)

    @cached_property
    def _no_embeddings(self) -> str:
        return tables.save_table(self._state, tables.EMBEDDINGS, ())

    def raw_documents(self, shard: str) -> RawReceipt:
        return ingest(self.project, self.sources[shard], self._readings, self.run_id)

    def sections(self, shard: str, raw: RawReceipt | None = None) -> Receipt:
        raw = raw or self._last_read(shard)
        compute = partial(section_rows, self._state, raw)
        return self._refresh("sections", shard, raw, tables.SECTIONS, compute)

    def token_spans(self, shard: str, raw: RawReceipt | None = None) -> Receipt:
        raw = raw or self._last_read(shard)

        def compute(doc_ids: Collection[str]) -> Iterator[Row]:
            tokenizer, sections = self.embedder.layouts.tokenizer, self.sections(shard, raw)
            return span_rows(self.project, tokenizer, shard, raw, sections, doc_ids)

        return self._refresh("token_spans", shard, raw, tables.CHUNKS, compute)

    def embed_shards(self, shards: list[str]) -> Iterator[Receipt]:
        """`late_chunked_vectors` for several shards, so that one bar can tell the time left."""
        raws = {shard: self._last_read(shard) for shard in shards}
        pending = {shard: self._chunks_to_embed(shard, raw) for shard, raw in raws.items()}
        previews = self.project.generations.previews
        has_preview = not self.began_after and previews.get() is not None
        with progress("Embedding", sum(pending.values()), "chunks") as bar:
            for shard, raw in raws.items():
                done = self.token_spans(shard, raw).rows - pending[shard]
                save = partial(previews.save_progress, shard) if has_preview else None
                with Tally(done, bar.update, save) as tally:
                    receipt = self._vectors(shard, raw, tally.add)
                yield receipt

    def chunked(self, shard: str) -> Shard:
        """A shard as it is before any encoding."""
        raw = self._last_read(shard)
        spans = self.token_spans(shard, raw)
        return Shard(
            raw_documents=raw,
            sections=self.sections(shard, raw),
            token_spans=spans,
            late_chunked_vectors=spans.model_copy(update={"table": self._no_embeddings, "rows": 0}),
        )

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
        def compute(doc_ids: Collection[str]) -> Iterator[Row]:
            spans = self.token_spans(shard, raw)
            return embedding_rows(
                self.project, self.embedder, self.run_id, shard, raw, spans, doc_ids, advance
            )

        return self._refresh("late_chunked_vectors", shard, raw, tables.EMBEDDINGS, compute)

    def _chunks_to_embed(self, shard: str, raw: RawReceipt) -> int:
        previous = reusable(self.project, "late_chunked_vectors", shard)
        done = tables.distinct(self._state, previous.table, "version") if previous else set()
        pending = set(versions(self._state, raw).values()) - done
        spans = self.token_spans(shard, raw).table
        return sum(map(len, tables.scan(self._state, spans, ["position"], version=pending)))

    def _refresh(
        self, stage: Stage, shard: str, raw: RawReceipt, schema: pa.Schema, compute: Compute
    ) -> Receipt:
        return refresh(self.project, self.run_id, stage, shard, raw, schema, compute)
