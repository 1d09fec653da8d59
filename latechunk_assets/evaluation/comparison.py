"""Compare search systems with naive chunking, on the same chunks and the same queries."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.labels import Span
from latechunk_assets.evaluation.metrics import Judge, Passage, Scores, first_rank
from latechunk_assets.evaluation.results import (
    BASELINE,
    KEYWORD_BASELINE,
    NDCG,
    Answer,
    Cost,
    Evaluation,
    Gain,
    Outcome,
    QueryChange,
    Result,
    Rival,
    Step,
    TopHit,
)
from latechunk_assets.evaluation.systems import Setup
from latechunk_assets.evaluation.wording import verdict
from latechunk_assets.terminal import printable

CHANGES_KEPT = 5
ANSWERS_KEPT = 3
ANSWER_CHARACTERS = 1_000

Rankings = Mapping[str, Sequence[Passage]]
ByQuery = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Trial:
    """One system's rankings, for all of the baseline's queries or a sample, and their cost."""

    rankings: Rankings
    cost: Cost


def compare(
    judge: Judge, trials: Mapping[str, Trial], setup: Setup, about: Mapping[str, str | int]
) -> Evaluation:
    """Score the trials, among them the baseline and the live one. The text is printable."""
    live, labels = setup.system, judge.labels
    scores = {system: judge.score(trial.rankings) for system, trial in trials.items()}
    levels = [level for level in ("passage", "document") if level in scores[live]]
    if not levels:
        raise UsageError(f"No labelled query was searched with {live}; evaluate more queries")
    results = [
        _result(system, trial.cost, level, scores[system], scores[BASELINE])
        for level in levels
        for system, trial in trials.items()
        if level in scores[system]
    ]

    level = levels[0]
    ndcg = {system: its[level][NDCG] for system, its in scores.items() if level in its}
    steps, rivals = tuple(_steps(ndcg, setup)), _rivals(ndcg, setup)

    def outcome(system: str, query: str) -> Outcome:
        hits, top = trials[system].rankings[query], None
        rank = first_rank(judge.gains(query, hits, level)[0])
        if hits:
            doc_id, text = printable(hits[0].doc_id), printable(hits[0].text)
            top = TopHit(doc_id=doc_id, text=text, relevant=rank == 1)
        return Outcome(ndcg=ndcg[system][query], rank=rank, top=top)

    def changes(*, winner: str, loser: str) -> tuple[QueryChange, ...]:
        return tuple(
            QueryChange(
                query_id=printable(query),
                question=printable(labels.queries[query]),
                answers=_answers(judge, query),
                baseline=outcome(BASELINE, query),
                live=outcome(live, query),
            )
            for query in _most_improved(ndcg[loser], ndcg[winner])
        )

    at_level = {result.system: result for result in results if result.level == level}
    has_keywords = setup.mode == "hybrid" and KEYWORD_BASELINE in ndcg
    beyond_keywords = paired_gain(ndcg[KEYWORD_BASELINE], ndcg[live]) if has_keywords else None
    return Evaluation(
        about={k: printable(v) if isinstance(v, str) else v for k, v in about.items()},
        live=live,
        level=level,
        verdict=verdict(at_level, live, steps, beyond_keywords, rivals, labels.model_labelled),
        results=tuple(results),
        steps=steps,
        rivals=rivals,
        problems=tuple(map(printable, labels.problems)),
        gained=changes(winner=live, loser=BASELINE),
        lost=changes(winner=BASELINE, loser=live),
    )


def paired_gain(baseline: ByQuery, other: ByQuery) -> Gain:
    """The mean of `other - baseline` over the queries in both, with its 95% paired t interval."""
    differences = list(_differences(baseline, other).values())
    count = len(differences)
    if count < 2:
        return Gain(mean=sum(differences), low=-1, high=1)
    mean = fmean(differences)
    from scipy.special import stdtrit  # Student's quantiles. Indexing need not import them.

    margin = float(stdtrit(count - 1, 0.975)) * stdev(differences) / count**0.5
    return Gain(mean=mean, low=max(mean - margin, -1), high=min(mean + margin, 1))


def _result(system: str, cost: Cost, level: str, scores: Scores, baseline: Scores) -> Result:
    ndcg, baseline_ndcg = scores[level][NDCG], baseline[level][NDCG]
    return Result(
        system=system,
        level=level,
        metrics={metric: fmean(by_query.values()) for metric, by_query in scores[level].items()},
        queries=len(ndcg),
        sampled=len(ndcg) < len(baseline_ndcg),
        gain=None if system == BASELINE else paired_gain(baseline_ndcg, ndcg),
        **dict(cost),
    )


def _steps(ndcg: Mapping[str, ByQuery], setup: Setup) -> Iterator[Step]:
    """A part whose system did not run is counted, and named, with the next."""
    before, parts = BASELINE, []
    for system, part in setup.parts.items():
        parts.append(part)
        if system in ndcg:
            gain = paired_gain(ndcg[before], ndcg[system])
            yield Step(part=" + ".join(parts), system=system, gain=gain)
            before, parts = system, []


def _rivals(ndcg: Mapping[str, ByQuery], setup: Setup) -> tuple[Rival, ...]:
    rivals = [
        Rival(system=system, gain=gain, settings=setup.settings_for(system))
        for system, scores in ndcg.items()
        if (gain := paired_gain(ndcg[setup.system], scores)).mean > 0
    ]
    return tuple(sorted(rivals, key=lambda rival: -rival.gain.mean))


def _answers(judge: Judge, query: str) -> tuple[Answer, ...]:
    def text(span: Span) -> str:
        chunks = [] if span.page else judge.touching(span)
        parts = (it.text[max(span.start - it.start, 0) : span.end - it.start] for it in chunks)
        return printable(" ".join(parts)[:ANSWER_CHARACTERS])

    spans = judge.labels.spans.get(query, ())[:ANSWERS_KEPT]
    answers = [Answer(doc_id=printable(it.doc_id), page=it.page, text=text(it)) for it in spans]
    documents = list(judge.labels.documents[query])[:ANSWERS_KEPT]
    return tuple(answers or (Answer(doc_id=printable(doc_id)) for doc_id in documents))


def _most_improved(before: ByQuery, after: ByQuery) -> list[str]:
    gains = {query: gain for query, gain in _differences(before, after).items() if gain > 0}
    return heapq.nlargest(CHANGES_KEPT, gains, key=gains.__getitem__)


def _differences(before: ByQuery, after: ByQuery) -> dict[str, float]:
    return {query: after[query] - score for query, score in before.items() if query in after}
