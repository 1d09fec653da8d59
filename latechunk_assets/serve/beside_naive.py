"""What context changed: one query, ranked by the index's vectors and by naive ones.

The naive vectors are those that an evaluation left in the cache. None is ever made here.
"""

import threading
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.retrieval.hits import Hit
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.snapshot import Snapshot, stored_chunk
from latechunk_assets.serve.replies import Comparison
from latechunk_assets.store import history
from latechunk_assets.store.document_rows import ChunkedDocument


def evaluations(snapshot: Snapshot) -> list[str]:
    """The evaluations that may have left naive vectors to compare with."""
    if snapshot.generation.recipe.embedding.method == "naive" or not snapshot.project.label_files:
        return []
    return list(snapshot.project.state.files(history.FOLDER))


class Baseline:
    """The evaluated documents that have a naive vector for every chunk."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.evaluations = snapshot, evaluations(snapshot)
        testbed = Testbed(snapshot.project, snapshot.generation)
        found = list(_cached_naive_vectors(testbed)) if self.evaluations else []
        self._chunks = [
            stored_chunk(source.document, row) for source, _ in found for row in source.chunk_rows
        ]
        self._doc_ids = frozenset(source.document.doc_id for source, _ in found)
        self._vectors = np.concatenate([vectors for _, vectors in found]) if found else None

    def compare(self, query: str, k: int) -> Comparison | None:
        if self._vectors is None:
            return None
        vector = self.snapshot.embed_query(query)
        options = SearchOptions(k=k, mode="dense", rerank=False, doc_ids=self._doc_ids)
        [hits] = self.snapshot.search([query], options, vector[np.newaxis])
        scores = self._vectors @ vector
        naive = [
            Hit(**asdict(self._chunks[number]), score=float(scores[number]))
            for number in np.argsort(-scores, kind="stable")[:k]
        ]
        method = self.snapshot.generation.recipe.embedding.method
        return Comparison(method, len(self._doc_ids), hits, naive)


class Baselines:
    """Keeps one baseline, until there is a new generation or a new evaluation."""

    def __init__(self) -> None:
        self._kept: Baseline | None = None
        self._lock = threading.Lock()

    def of(self, snapshot: Snapshot) -> Baseline:
        with self._lock:
            kept = self._kept
            if not kept or (kept.snapshot, kept.evaluations) != (snapshot, evaluations(snapshot)):
                kept = self._kept = Baseline(snapshot)
            return kept


def _cached_naive_vectors(testbed: Testbed) -> Iterator[tuple[ChunkedDocument, Floats]]:
    embedder, recipe = testbed.embedder, testbed.generation.recipe
    keys = [
        list(map(recipe.model.window_key, embedder.windows(source, "naive")))
        for source in testbed.documents
    ]
    cached = embedder.cache.load(key for own in keys for key in own)
    for source, own in zip(testbed.documents, keys, strict=True):
        if own and all(key in cached for key in own):
            vectors = np.concatenate([cached[key] for key in own])
            yield source, unit_length(vectors, recipe.embedding.dimensions)
