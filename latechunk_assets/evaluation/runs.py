"""Run each system on the labelled queries, and compare them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import get_args

from latechunk_assets.choices import Layout, Mode, System
from latechunk_assets.config import Settings
from latechunk_assets.encoding.layouts.methods import largest_chunk
from latechunk_assets.evaluation.comparison import Trial, compare
from latechunk_assets.evaluation.results import Evaluation
from latechunk_assets.evaluation.testbed import DEPTH, Testbed, passages
from latechunk_assets.evaluation.trend import earlier_scores, record
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.progress import progress
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store.records import Recipe

__all__ = ["earlier_scores", "evaluate", "record"]


def evaluate(testbed: Testbed, systems: Sequence[System]) -> Evaluation:
    """Compare these systems, the live one and the baseline."""
    settings, recipe = testbed.project.settings, testbed.generation.recipe
    method = recipe.embedding.method
    live = _live_system(settings, method)
    chosen = {"naive", method, live, *systems}
    asked: list[Layout] = [each for each in get_args(Layout) if each in chosen]
    layouts = [each for each in asked if each == method or _suits_model(recipe, each)]
    trials = {layout: testbed.dense_trial(testbed.documents, layout) for layout in layouts}
    tokens = trials[method].tokens_encoded
    searches: dict[str, tuple[Mode, int]] = {
        "bm25": ("keyword", 0),
        "hybrid": ("hybrid", tokens),
        "reranked": (settings.search.mode, tokens),
    }
    searched = [_search(testbed, it, *searches[it]) for it in searches if it in chosen]
    about: dict[str, str | int] = {
        "generation": testbed.generation.number,
        "model": recipe.model.name,
        "method": method,
        "chunker": f"{recipe.chunker.strategy}, {recipe.chunker.max_tokens} tokens",
        "documents": f"{len(testbed.doc_ids):,} of {testbed.generation.documents:,}",
    }
    if unsuited := [each for each in asked if each not in layouts]:
        about["not possible with this model and chunk size"] = ", ".join(unsuited)
    chunks = passages(testbed.documents)
    return compare(testbed.labels, chunks, [*trials.values(), *searched], live=live, about=about)


def _suits_model(recipe: Recipe, layout: Layout) -> bool:
    profile = recipe.model.profile
    can_steer = layout != "focused" or not profile.remote_code
    return can_steer and recipe.chunker.max_tokens <= largest_chunk(profile, layout)


def _live_system(settings: Settings, method: str) -> str:
    if settings.search.rerank:
        return "reranked"
    return {"dense": method, "keyword": "bm25", "hybrid": "hybrid"}[settings.search.mode]


def _search(testbed: Testbed, system: str, mode: Mode, tokens_encoded: int) -> Trial:
    """Search the published table, as users do."""
    ids, texts = list(testbed.labels.queries), list(testbed.labels.queries.values())
    numbers = list(range(len(ids)))
    if rerank := system == "reranked":
        numbers.sort(key=lambda number: fingerprint(texts[number]))
        numbers = numbers[: testbed.project.settings.eval.rerank_queries]
    is_sample = len(testbed.doc_ids) < testbed.generation.documents
    options = SearchOptions(DEPTH, mode, rerank, doc_ids=testbed.doc_ids if is_sample else None)
    by_id = {passage.chunk_id: passage for passage in passages(testbed.documents)}
    found = Searcher(testbed.project, testbed.generation).search(
        [texts[number] for number in numbers], options, testbed.query_vectors[numbers]
    )
    rankings, seconds = {}, []
    with progress(f"Searching ({system})", len(numbers), "queries") as bar:
        for number in numbers:
            started = time.perf_counter()
            hits = next(found)
            seconds.append(time.perf_counter() - started)
            rankings[ids[number]] = [
                replace(by_id[hit.chunk_id], copies=hit.copies) for hit in hits
            ]
            bar.update()
    # The median leaves out the first query, which loads the reranker.
    return Trial(system, rankings, tokens_encoded, 1000 * median(seconds))
