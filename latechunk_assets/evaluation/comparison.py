"""Compare search systems with naive chunking, on the same chunks and the same queries."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.labels import Labels
from latechunk_assets.evaluation.metrics import Passage, Scores, relevant_chunks, score_rankings
from latechunk_assets.evaluation.results import (
    BASELINE,
    NDCG,
    Evaluation,
    Gain,
    Outcome,
    QueryChange,
    Result,
    TopHit,
)
from latechunk_assets.evaluation.wording import verdict
from latechunk_assets.terminal import printable

__all__ = ["Evaluation", "Gain", "Trial", "compare", "paired_gain"]

CHANGES_KEPT = 5


@dataclass(frozen=True, slots=True)
class Trial:
    """One system's rankings, for all of the baseline's queries or a sample, and their cost."""

    system: str
    rankings: Mapping[str, Sequence[Passage]]
    tokens_encoded: int
    query_ms: float


def compare(
    labels: Labels,
    chunks: Sequence[Passage],
    trials: Sequence[Trial],
    *,
    live: str,
    about: Mapping[str, str | int],
) -> Evaluation:
    """Score the trials, among them the baseline and `live`. The result's text is printable."""
    scores = {trial.system: score_rankings(labels, chunks, trial.rankings) for trial in trials}
    levels = [level for level in ("passage", "document") if _ndcg(scores[live], level)]
    if not levels:
        raise UsageError(f"No labelled query was searched with {live}; evaluate more queries")
    results = [
        _result(trial, level, scores[trial.system], scores[BASELINE])
        for level in levels
        for trial in trials
        if _ndcg(scores[trial.system], level)
    ]

    level = levels[0]
    rankings = {trial.system: trial.rankings for trial in trials}
    relevant = relevant_chunks(labels, chunks)

    def outcome(system: str, query: str) -> Outcome:
        top = None
        if hits := rankings[system][query]:
            hit = hits[0]
            is_relevant = (
                hit.chunk_id in relevant[query]
                if level == "passage"
                else hit.doc_id in labels.documents[query]
            )
            top = TopHit(
                doc_id=printable(hit.doc_id), text=printable(hit.text), relevant=is_relevant
            )
        return Outcome(ndcg=_ndcg(scores[system], level)[query], top=top)

    def changes(*, winner: str, loser: str) -> tuple[QueryChange, ...]:
        return tuple(
            QueryChange(
                query_id=printable(query),
                question=printable(labels.queries[query]),
                baseline=outcome(BASELINE, query),
                live=outcome(live, query),
            )
            for query in _most_improved(_ndcg(scores[loser], level), _ndcg(scores[winner], level))
        )

    return Evaluation(
        about={k: printable(v) if isinstance(v, str) else v for k, v in about.items()},
        live=live,
        level=level,
        verdict=verdict({r.system: r for r in results if r.level == level}, live),
        results=tuple(results),
        problems=tuple(map(printable, labels.problems)),
        gained=changes(winner=live, loser=BASELINE),
        lost=changes(winner=BASELINE, loser=live),
    )


def paired_gain(baseline: Mapping[str, float], other: Mapping[str, float]) -> Gain:
    """The mean of `other - baseline` over the queries in both, with its 95% paired t interval."""
    differences = list(_differences(baseline, other).values())
    count = len(differences)
    if count < 2:
        return Gain(mean=sum(differences), low=-1, high=1)
    mean = fmean(differences)
    from scipy.special import stdtrit  # Student's quantiles. Indexing need not import them.

    margin = float(stdtrit(count - 1, 0.975)) * stdev(differences) / count**0.5
    return Gain(mean=mean, low=max(mean - margin, -1), high=min(mean + margin, 1))


def _result(trial: Trial, level: str, scores: Scores, baseline_scores: Scores) -> Result:
    ndcg, baseline_ndcg = _ndcg(scores, level), _ndcg(baseline_scores, level)
    return Result(
        system=trial.system,
        level=level,
        metrics={metric: fmean(by_query.values()) for metric, by_query in scores[level].items()},
        queries=len(ndcg),
        sampled=len(ndcg) < len(baseline_ndcg),
        gain=None if trial.system == BASELINE else paired_gain(baseline_ndcg, ndcg),
        tokens_encoded=trial.tokens_encoded,
        query_ms=trial.query_ms,
    )


def _most_improved(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    gains = {query: gain for query, gain in _differences(before, after).items() if gain > 0}
    return heapq.nlargest(CHANGES_KEPT, gains, key=gains.__getitem__)


def _differences(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    return {query: after[query] - score for query, score in before.items() if query in after}


def _ndcg(scores: Scores, level: str) -> Mapping[str, float]:
    return scores[level][NDCG] if level in scores else {}
