"""The labels of a generation, and the documents on which all systems are compared."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.choices import Layout
from latechunk_assets.documents.document import Document
from latechunk_assets.embedder import Embedder
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.comparison import Trial
from latechunk_assets.evaluation.labels import HOW_TO_LABEL, Labels, load_labels
from latechunk_assets.evaluation.metrics import Passage
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import (
    ChunkedDocument,
    generation_documents,
    generation_versions,
)
from latechunk_assets.store.records import Generation
from latechunk_assets.store.tables import read_rows

DEPTH = 100


def require_labels(project: Project) -> None:
    if not project.label_files:
        path = project.settings.eval.path
        cause = f"No labels at {path}" if path else "No labels are set"
        raise UsageError(f"{cause}: {HOW_TO_LABEL}, and name it as path under [eval].")


@dataclass(frozen=True)
class Testbed:
    project: Project
    generation: Generation

    @cached_property
    def labels(self) -> Labels:
        require_labels(self.project)
        assert self.project.settings.eval.path
        doc_ids = generation_versions(self.project.state, self.generation)
        return load_labels(self.project.settings.eval.path, doc_ids, self._read_documents)

    @cached_property
    def embedder(self) -> Embedder:
        settings = self.project.settings.model
        return Embedder(self.project.state, self.generation.recipe.model, settings)

    @cached_property
    def doc_ids(self) -> frozenset[str]:
        """Every labelled document, then others in a fixed random order, up to the sample's size."""
        tokens: Counter[str] = Counter()
        for shard in self.generation.shards.values():
            columns = ["doc_id", "token_start", "token_end"]
            for row in read_rows(self.project.state, shard.token_spans.table, columns):
                tokens[row["doc_id"]] += row["token_end"] - row["token_start"]
        chosen = {doc_id for grades in self.labels.documents.values() for doc_id in grades}
        room = self.project.settings.eval.sample_tokens
        for doc_id in sorted(tokens.keys() - chosen, key=fingerprint):
            if tokens[doc_id] <= room:
                chosen.add(doc_id)
                room -= tokens[doc_id]
        return frozenset(chosen)

    @cached_property
    def documents(self) -> list[ChunkedDocument]:
        return list(generation_documents(self.project.state, self.generation, self.doc_ids))

    @cached_property
    def query_vectors(self) -> Floats:
        queries = list(self.labels.queries.values())
        with progress("Embedding queries", len(queries), "queries") as bar:
            return self.embedder.embed_labelled_queries(queries, bar.update)

    def embed(self, documents: Sequence[ChunkedDocument], layout: Layout) -> Iterator[Floats]:
        chunks = sum(len(each.chunk_rows) for each in documents)
        with progress(f"Embedding ({layout})", chunks, "chunks") as bar:
            yield from (each.vectors for each in self.embedder.embed(documents, layout, bar.update))

    def dense_trial(self, documents: Sequence[ChunkedDocument], layout: Layout) -> Trial:
        """Exact search over the vectors that a layout gives these documents."""
        dimensions = self.generation.recipe.embedding.dimensions
        queries, chunks = unit_length(self.query_vectors, dimensions), passages(documents)
        tokens_before = self.embedder.usage.tokens_needed
        vectors = unit_length(np.concatenate(list(self.embed(documents, layout))), dimensions)
        started = time.perf_counter()
        best = [np.argsort(-(vectors @ query), kind="stable")[:DEPTH].copy() for query in queries]
        query_ms = (time.perf_counter() - started) * 1000 / len(queries)
        rankings = ([chunks[number] for number in numbers] for numbers in best)
        tokens = self.embedder.usage.tokens_needed - tokens_before
        return Trial(
            layout, dict(zip(self.labels.queries, rankings, strict=True)), tokens, query_ms
        )

    def _read_documents(self, doc_ids: Collection[str]) -> Mapping[str, Document]:
        documents = generation_documents(self.project.state, self.generation, doc_ids)
        return {each.document.doc_id: each.document for each in documents}


def passages(documents: Iterable[ChunkedDocument]) -> list[Passage]:
    return [
        Passage(row["chunk_id"], row["doc_id"], start, end, each.document.text[start:end], tokens)
        for each in documents
        for row in each.chunk_rows
        for start, end, tokens in [
            (row["start"], row["end"], row["token_end"] - row["token_start"])
        ]
    ]
