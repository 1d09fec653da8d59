"""Try methods and chunk sizes on half of the labels, and judge the winner on the other half."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from latechunk_assets.choices import Method
from latechunk_assets.encoding.layouts.methods import largest_chunk
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.comparison import paired_gain
from latechunk_assets.evaluation.metrics import score_rankings
from latechunk_assets.evaluation.results import NDCG, Gain
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.document_rows import ChunkedDocument, chunk_document

SIZES = (64, 128, 256)
FEWEST_QUERIES = 10


@dataclass(frozen=True, slots=True)
class Candidate:
    method: Method
    max_tokens: int
    choosing: float
    """Dense nDCG@10 on the queries that choose the winner."""
    held_out: float


@dataclass(frozen=True, slots=True)
class Tuning:
    candidates: list[Candidate]
    current: Candidate
    best: Candidate
    gain: Gain
    """Of the best over the current, on the held-out queries."""
    level: str
    held_out_queries: int


def tune(testbed: Testbed, sizes: Sequence[int] = (), methods: Sequence[Method] = ()) -> Tuning:
    queries, recipe = testbed.labels.queries, testbed.generation.recipe
    level = "passage" if len(testbed.labels.spans) >= FEWEST_QUERIES else "document"
    usable = testbed.labels.spans if level == "passage" else queries
    if len(usable) < FEWEST_QUERIES:
        raise UsageError(
            f"{len(usable)} labelled queries are too few to choose by. "
            f"Label at least {FEWEST_QUERIES}; a hundred is better."
        )
    shuffled = sorted(usable, key=lambda query: fingerprint(queries[query]))
    choosing, held_out = shuffled[::2], shuffled[1::2]

    current = (recipe.embedding.method, recipe.chunker.max_tokens)
    grid = [(method, size) for size in sizes or SIZES for method in methods or get_args(Method)]
    scores = {
        (method, size): _ndcg(testbed, method, size, level)
        for method, size in dict.fromkeys([current, *grid])
        if size <= largest_chunk(recipe.model.profile, method)
    }

    def on(some: list[str], setting: tuple[Method, int]) -> dict[str, float]:
        return {query: scores[setting].get(query, 0) for query in some}

    candidates = [
        Candidate(*it, fmean(on(choosing, it).values()), fmean(on(held_out, it).values()))
        for it in scores
    ]
    best = max(candidates, key=lambda candidate: candidate.choosing)  # A tie keeps the current.
    gain = paired_gain(on(held_out, current), on(held_out, (best.method, best.max_tokens)))
    return Tuning(candidates, candidates[0], best, gain, level, len(held_out))


def _ndcg(testbed: Testbed, method: Method, size: int, level: str) -> Mapping[str, float]:
    documents = [_rechunked(testbed, each, size) for each in testbed.documents]
    rankings = testbed.dense_trial(documents, method).rankings
    return score_rankings(testbed.labels, passages(documents), rankings)[level][NDCG]


def _rechunked(testbed: Testbed, source: ChunkedDocument, size: int) -> ChunkedDocument:
    chunker = testbed.generation.recipe.chunker.model_copy(update={"max_tokens": size})
    return chunk_document(source.document, source.path, testbed.embedder.layouts.tokenizer, chunker)
