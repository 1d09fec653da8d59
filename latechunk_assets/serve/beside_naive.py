"""What context changed: one query, ranked by the index's vectors and by naive ones.

The naive vectors are those that an evaluation left in the cache. None is ever made here.
"""

import threading
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice

import numpy as np

from latechunk_assets.arrays import Floats, unit_length
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.retrieval.copies import Copies, groups_of_copies
from latechunk_assets.retrieval.hits import Hit, StoredChunk
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.snapshot import Snapshot, stored_chunk
from latechunk_assets.serve.replies import Comparison
from latechunk_assets.store import history
from latechunk_assets.store.document_rows import ChunkedDocument
from latechunk_assets.wording import some


def evaluations(snapshot: Snapshot) -> list[str]:
    """The evaluations that may have left naive vectors to compare with."""
    if snapshot.generation.recipe.embedding.method == "naive" or not snapshot.project.label_files:
        return []
    return list(snapshot.project.state.files(history.FOLDER))


class Baseline:
    """The evaluated documents that have a naive vector for every chunk, whatever the scope."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.made_from = _made_from(snapshot)
        testbed = Testbed(snapshot.project, snapshot.generation)
        self._sample = testbed.doc_ids if evaluations(snapshot) else frozenset()
        found = list(_cached_naive_vectors(testbed)) if self._sample else []
        self._chunks = [
            stored_chunk(source.document, row) for source, _ in found for row in source.chunk_rows
        ]
        self._doc_ids = frozenset(source.document.doc_id for source, _ in found)
        sampled = testbed.documents if self._sample else []
        self._empty = {it.document.doc_id for it in sampled if not it.chunk_rows}
        self._copies = groups_of_copies(snapshot.project.state, snapshot.generation)
        self._vectors = np.concatenate([vectors for _, vectors in found]) if found else None

    def compare(self, snapshot: Snapshot, query: str, options: SearchOptions) -> Comparison | None:
        if self._vectors is None:
            return None
        allowed = set(snapshot.doc_ids(options)) - self._empty
        compared, embedded = self._doc_ids & allowed, snapshot.embed(query)
        [hits] = snapshot.search([embedded], replace(options, doc_ids=compared))
        shown = compared.difference(*Copies(self._copies, compared).standing_for().values())
        scores = self._vectors @ snapshot.vector(embedded)
        ranked = (int(it) for it in np.argsort(-scores, kind="stable"))
        best = islice((it for it in ranked if self._chunks[it].doc_id in shown), options.k)
        naive = [_hit(snapshot, self._chunks[number], float(scores[number])) for number in best]
        notes = (*hits.notes, *self._left_out(allowed - compared))
        method = snapshot.generation.recipe.embedding.method
        return Comparison(method, len(compared), hits, naive, notes)

    def _left_out(self, doc_ids: set[str]) -> Iterator[str]:
        if changed := doc_ids & self._sample:
            yield (
                f"Left out, as new or changed since the evaluation: {some(sorted(changed))}. "
                "Run `latechunk eval` to compare these too."
            )
        if others := doc_ids - self._sample:
            yield (
                f"Left out, as beyond the evaluation's sample: {some(sorted(others))}. "
                "Raise eval.sample_tokens and run `latechunk eval` to compare these too."
            )


class Baselines:
    """Keeps one baseline, until there is a new generation or a new evaluation."""

    def __init__(self) -> None:
        self._kept: Baseline | None = None
        self._lock = threading.Lock()

    def of(self, snapshot: Snapshot) -> Baseline:
        with self._lock:
            if not self._kept or self._kept.made_from != _made_from(snapshot):
                try:
                    self._kept = Baseline(snapshot)
                except UsageError:  # Its message may quote a document from outside the scope.
                    raise UsageError(
                        "The labels no longer fit the documents. Run `latechunk eval` to see why."
                    ) from None
            return self._kept


def _made_from(snapshot: Snapshot) -> object:
    return snapshot.project.settings, snapshot.generation, evaluations(snapshot)


def _hit(snapshot: Snapshot, chunk: StoredChunk, score: float) -> Hit:
    return Hit(**asdict(chunk), score=score, **snapshot.describe(chunk.doc_id)._asdict())


def _cached_naive_vectors(testbed: Testbed) -> Iterator[tuple[ChunkedDocument, Floats]]:
    dimensions = testbed.generation.recipe.embedding.dimensions
    with_text = (source for source in testbed.documents if source.chunk_rows)
    for each in testbed.embedder.cached(with_text, "naive"):
        yield each.source, unit_length(each.vectors, dimensions)
