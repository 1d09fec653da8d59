"""Figures and findings in plain words. A point is a hundredth of a score."""

from collections.abc import Mapping, Sequence

from latechunk_assets.evaluation.results import BASELINE, Gain, Result, Rival, Step

FEW_QUERIES = 30


def points(score: float) -> str:
    return f"{100 * score:.1f}"


def signed_points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def interval(gain: Gain) -> str:
    return f"{signed_points(gain.low)} to {signed_points(gain.high)}"


def query_count(count: int) -> str:
    return f"{count:,} {'query' if count == 1 else 'queries'}"


def verdict(
    results: Mapping[str, Result],
    live: str,
    steps: Sequence[Step],
    beyond_keywords: Gain | None,
    rivals: Sequence[Rival],
    model_labelled: int,
) -> str:
    """How the live system compares with the baseline, thanks to what, and what beats it."""
    baseline = results[BASELINE]
    opening = f"By {baseline.level} nDCG@10 on {query_count(baseline.queries)}"
    sentences = [f"{opening}, your search ({live}) {_against_baseline(results[live])}."]
    if beyond_keywords:
        sentences.append(f"It {_against('naive chunking with keywords', beyond_keywords)}.")
    if len(steps) > 1:
        sentences.append(f"Its parts add, in turn: {'; '.join(map(_addition, steps))}.")
    sentences += _about_rivals(rivals)
    if results[live].queries < FEW_QUERIES:
        sentences.append("With so few queries, take this as a hint, and label more.")
    if model_labelled:
        sentences.append(f"A model wrote {model_labelled:,} of the questions, which are unchecked.")
    return " ".join(sentences)


def _addition(step: Step) -> str:
    doubt = " (may be chance)" if step.gain.direction == "unclear" and step.gain.mean else ""
    return f"{step.part} {signed_points(step.gain.mean)}{doubt}"


def _about_rivals(rivals: Sequence[Rival]) -> list[str]:
    """The best that clearly wins, and the best that clearly wins and can be set, if another."""
    if not rivals:
        return ["No compared system scores higher."]
    winners = [rival for rival in rivals if rival.gain.direction == "better"]
    named = {it.system: it for it in winners[:1] + [it for it in winners if it.settings][:1]}
    return [
        f"The system {it.system} beats your search by {points(it.gain.mean)} points "
        f"(95% interval {interval(it.gain)}){f': set {it.settings}' if it.settings else ''}."
        for it in named.values()
    ] or [
        f"No compared system clearly beats yours; {rivals[0].system} is ahead by "
        f"{points(rivals[0].gain.mean)} points, which may be chance."
    ]


def _against_baseline(result: Result) -> str:
    gain = result.gain
    if gain is None:
        return f"is the baseline, and scores {points(result.ndcg)}"
    sample = f" on a sample of {query_count(result.queries)}" if result.sampled else ""
    return _against("naive chunking", gain, sample)


def _against(other: str, gain: Gain, sample: str = "") -> str:
    spread = f"95% interval {interval(gain)}"
    if gain.direction == "unclear":
        change = signed_points(gain.mean)
        return f"cannot be told apart from {other}{sample} ({change} points, {spread})"
    verb = "beats" if gain.direction == "better" else "loses to"
    return f"{verb} {other} by {points(abs(gain.mean))} points{sample} ({spread})"
