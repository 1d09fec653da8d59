"""Try methods and chunk sizes on half of the labels, and judge the winner on the other half.

They are compared by coverage, at an equal number of retrieved tokens: by nDCG, larger chunks would
win even with random vectors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from latechunk_assets.choices import Method
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.comparison import paired_gain
from latechunk_assets.evaluation.metrics import Judge
from latechunk_assets.evaluation.results import COVERAGE, Gain
from latechunk_assets.evaluation.systems import can_lay_out
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.evaluation.trials import TrialIndex
from latechunk_assets.store.document_rows import chunk_document

SIZES = (64, 128, 256)
FEWEST_QUERIES = 10


@dataclass(frozen=True, slots=True)
class Candidate:
    method: Method
    max_tokens: int
    choosing: float
    """Coverage on the queries that choose the winner."""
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
    search: str
    """The system that was tuned, which is the live one."""
    can_judge_sizes: bool
    """If a whole page or document counts as the answer, larger chunks cover more of it."""

    @property
    def recommended(self) -> Candidate:
        return self.best if self.gain.direction == "better" else self.current


def tune(testbed: Testbed, sizes: Sequence[int] = (), methods: Sequence[Method] = ()) -> Tuning:
    recipe, setup = testbed.generation.recipe, testbed.setup
    queries, level, are_quoted = _usable_queries(testbed)
    choosing, held_out = queries[::2], queries[1::2]

    current = (setup.method, recipe.chunker.max_tokens)
    sizes = sizes or (SIZES if are_quoted else [recipe.chunker.max_tokens])
    methods = methods or ([setup.method] if setup.mode == "keyword" else get_args(Method))
    grid = [(method, size) for size in sizes for method in methods]
    possible = [it for it in grid if can_lay_out(recipe.model.profile, *it)]
    scores = {
        it: _coverage(testbed, *it, queries, level) for it in dict.fromkeys([current, *possible])
    }

    def on(some: list[str], setting: tuple[Method, int]) -> dict[str, float]:
        return {query: scores[setting][query] for query in some}

    candidates = [
        Candidate(*it, fmean(on(choosing, it).values()), fmean(on(held_out, it).values()))
        for it in scores
    ]
    best = max(candidates, key=lambda candidate: candidate.choosing)  # A tie keeps the current.
    gain = paired_gain(on(held_out, current), on(held_out, (best.method, best.max_tokens)))
    return Tuning(
        candidates, candidates[0], best, gain, level, len(held_out), setup.system, are_quoted
    )


def _usable_queries(testbed: Testbed) -> tuple[list[str], str, bool]:
    """Those with the most exact kind of label that there are enough of."""
    spans, every = testbed.labels.spans, list(testbed.queries)
    placed = [query for query in every if query in spans]
    quoted = [query for query in placed if not any(span.page for span in spans[query])]
    most = testbed.project.settings.eval.rerank_queries if testbed.setup.rerank else len(every)
    for queries, level in ((quoted, "passage"), (placed, "passage"), (every, "document")):
        if len(queries) >= FEWEST_QUERIES:
            return queries[: max(most, FEWEST_QUERIES)], level, queries is quoted
    raise UsageError(
        f"{len(every)} labelled queries are too few to choose by. "
        f"Label at least {FEWEST_QUERIES}; a hundred is better."
    )


def _coverage(
    testbed: Testbed, method: Method, size: int, queries: Sequence[str], level: str
) -> Mapping[str, float]:
    chunker = testbed.generation.recipe.chunker.model_copy(update={"max_tokens": size})
    tokenizer, setup = testbed.embedder.layouts.tokenizer, testbed.setup
    documents = [
        chunk_document(it.document, it.path, tokenizer, chunker) for it in testbed.documents
    ]
    embedded = {query: testbed.queries[query] for query in queries}
    index = TrialIndex.made_of(testbed, documents, method)
    searched = index.search(setup.mode, rerank=setup.rerank, queries=embedded)
    return Judge(testbed.labels, passages(documents)).score(searched.rankings)[level][COVERAGE]
