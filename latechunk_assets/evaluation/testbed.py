"""The labels of a generation, and the documents on which all systems are compared."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from latechunk_assets.choices import Layout
from latechunk_assets.documents.document import Document
from latechunk_assets.embedder import Embedded, Embedder
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.labels import HOW_TO_LABEL, Labels, load_labels
from latechunk_assets.evaluation.metrics import Passage
from latechunk_assets.evaluation.systems import Setup
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.retrieval.copies import Copies, groups_of_copies
from latechunk_assets.store.document_rows import (
    ChunkedDocument,
    generation_documents,
    generation_versions,
)
from latechunk_assets.store.records import Generation
from latechunk_assets.store.tables import read_rows

QUERIES_AT_ONCE = 256


def require_labels(project: Project) -> None:
    project.check_labels_path()
    if not project.label_files:
        raise UsageError(f"No labels are set: {HOW_TO_LABEL}, and name it as path under [eval].")


@dataclass(frozen=True)
class Testbed:
    project: Project
    generation: Generation

    @property
    def setup(self) -> Setup:
        search = self.project.settings.search
        return Setup(self.generation.recipe.embedding.method, search.mode, search.rerank)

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
    def copies(self) -> Mapping[str, tuple[str, ...]]:
        """For each document that a search usually shows in place of others, those others."""
        groups = groups_of_copies(self.project.state, self.generation)
        return Copies(groups, self.doc_ids).standing_for()

    @cached_property
    def queries(self) -> dict[str, Query]:
        """In a fixed random order, so that the first few are a fair sample."""
        texts = self.labels.queries
        ids, embedded = sorted(texts, key=lambda id_: fingerprint(texts[id_])), []
        with progress("Embedding queries", len(ids), "queries") as bar:
            for start in range(0, len(ids), QUERIES_AT_ONCE):
                batch = [texts[id_] for id_ in ids[start : start + QUERIES_AT_ONCE]]
                embedded += self.embedder.queries(batch)
                bar.update(len(batch))
        return dict(zip(ids, embedded, strict=True))

    def originals(self, documents: Iterable[ChunkedDocument]) -> list[ChunkedDocument]:
        hidden = {doc_id for copies in self.copies.values() for doc_id in copies}
        return [each for each in documents if each.document.doc_id not in hidden]

    def embed(self, documents: Sequence[ChunkedDocument], layout: Layout) -> Iterator[Embedded]:
        chunks = sum(len(each.chunk_rows) for each in documents)
        with progress(f"Embedding ({layout})", chunks, "chunks") as bar:
            yield from self.embedder.embed(documents, layout, bar.update)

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
