"""Run each system on the labelled queries, measure its cost, and compare them."""

import time
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from statistics import median
from typing import get_args

from latechunk_assets.choices import Layout, System
from latechunk_assets.evaluation.comparison import Trial, compare
from latechunk_assets.evaluation.contextual import with_notes
from latechunk_assets.evaluation.metrics import Judge
from latechunk_assets.evaluation.results import BASELINE, KEYWORD_BASELINE, Cost, Evaluation, LlmUse
from latechunk_assets.evaluation.systems import can_lay_out
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.evaluation.trials import QUERIES_TIMED, Searched, TrialIndex
from latechunk_assets.retrieval.ranking import Way
from latechunk_assets.store.document_rows import ChunkedDocument

WITH_KEYWORDS = "+bm25"
TOKENS_TIMED = 4_000


def evaluate(testbed: Testbed, systems: Sequence[System]) -> Evaluation:
    """Compare these systems, the live one and the baseline."""
    setup, recipe = testbed.setup, testbed.generation.recipe
    asked: set[str] = {BASELINE, setup.method, setup.system, *systems}
    if setup.mode == "hybrid":  # Or else what keywords add would be credited to context.
        asked.add(KEYWORD_BASELINE)
    profile, size = recipe.model.profile, recipe.chunker.max_tokens
    impossible = {it for it in get_args(Layout) if not can_lay_out(profile, it, size)} - {
        setup.method
    }
    unsuited = {system for system in asked if system.removesuffix(WITH_KEYWORDS) in impossible}
    found = dict(_Trials(testbed, asked - unsuited).run())
    trials = {system: found[system] for system in get_args(System) if system in found}
    about: dict[str, str | int] = {
        "generation": testbed.generation.number,
        "model": recipe.model.name,
        "method": setup.method,
        "chunker": f"{recipe.chunker.strategy}, {recipe.chunker.max_tokens} tokens",
        "documents": f"{len(testbed.doc_ids):,} of {testbed.generation.documents:,}",
    }
    if any(trial.cost.llm for trial in trials.values()):
        about["language model"] = str(testbed.project.settings.llm.model)
    if unsuited:
        about["not possible with this model and chunk size"] = ", ".join(sorted(unsuited))
    return compare(Judge(testbed.labels, passages(testbed.documents)), trials, setup, about)


class _Trials:
    def __init__(self, testbed: Testbed, chosen: Collection[str]) -> None:
        self._testbed, self._chosen = testbed, chosen
        self._seconds_a_query = _seconds_to_embed_a_query(testbed)
        self._seconds_a_token: float | None = None

    def run(self) -> Iterator[tuple[str, Trial]]:
        testbed = self._testbed
        # First, so that a wrong endpoint is found before the long work.
        if self._asked_of("contextual"):
            noted, use = with_notes(testbed)
            self._seconds_a_token = _seconds_to_encode_a_token(testbed)
            yield from self._on_own_index("contextual", noted, "naive", use)
        for layout in get_args(Layout):
            yield from self._on_own_index(layout, testbed.documents, layout)
        yield from self._on_published_index()

    def _asked_of(self, name: str) -> dict[str, Way]:
        ways: dict[str, Way] = {name + WITH_KEYWORDS: "fused"}
        if name != self._testbed.setup.method:  # That one is searched in the published table.
            ways[name] = "dense"
        return {system: way for system, way in ways.items() if system in self._chosen}

    def _on_own_index(
        self,
        name: str,
        documents: Sequence[ChunkedDocument],
        layout: Layout,
        llm: LlmUse | None = None,
    ) -> Iterator[tuple[str, Trial]]:
        if ways := self._asked_of(name):
            index = TrialIndex.made_of(self._testbed, documents, layout, is_baseline=True)
            tokens = self._tokens(documents, layout)
            for system, way in ways.items():
                yield system, self._trial(index.search(way), way, tokens, llm)

    def _on_published_index(self) -> Iterator[tuple[str, Trial]]:
        testbed, setup = self._testbed, self._testbed.setup
        index, tokens = TrialIndex.published(testbed), self._tokens(testbed.documents, setup.method)
        ways: dict[str, Way] = {setup.method: "dense", "bm25": "keyword", "fused": "fused"}
        ways |= {"hybrid": "hybrid", "reranked": setup.mode}
        for system, way in ways.items():
            if system in self._chosen:
                rerank = system == "reranked"
                most = testbed.project.settings.eval.rerank_queries if rerank else None
                queries = dict(islice(testbed.queries.items(), most))
                searched = index.search(way, rerank=rerank, queries=queries)
                yield system, self._trial(searched, way, tokens)

    def _tokens(self, documents: Sequence[ChunkedDocument], layout: Layout) -> int:
        """What the model would read with an empty cache."""
        embedder = self._testbed.embedder
        shown = self._testbed.originals(documents)
        return sum(len(window) for it in shown for window in embedder.windows(it, layout))

    def _trial(self, searched: Searched, way: Way, tokens: int, llm: LlmUse | None = None) -> Trial:
        tokens, embedding = (0, 0.0) if way == "keyword" else (tokens, self._seconds_a_query)
        cost = Cost(
            tokens_encoded=tokens,
            query_ms=1000 * (embedding + searched.seconds),
            seconds_encoding=self._seconds_a_token and self._seconds_a_token * tokens,
            llm=llm,
        )
        return Trial(searched.rankings, cost)


def _seconds_to_embed_a_query(testbed: Testbed) -> float:
    """Alone, as a search does it."""
    seconds = []
    for query in islice(testbed.queries.values(), QUERIES_TIMED):
        started = time.perf_counter()
        testbed.embedder.queries([query.text])
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def _seconds_to_encode_a_token(testbed: Testbed) -> float:
    """On a sample, since the vectors themselves may come from the cache."""
    embedder, windows, tokens = testbed.embedder, [], 0
    for window in (
        w for it in testbed.documents for w in embedder.windows(it, testbed.setup.method)
    ):
        windows.append(window)
        if (tokens := tokens + len(window)) >= TOKENS_TIMED:
            break
    for _ in ("warming up", "timed"):
        started = time.perf_counter()
        list(embedder.encoder.encode_in_batches(windows, embedder.readout.chunks))
    return (time.perf_counter() - started) / max(tokens, 1)
