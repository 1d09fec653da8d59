"""Figures and findings in plain words. A point is a hundredth of a score."""

from collections.abc import Mapping

from latechunk_assets.evaluation.results import BASELINE, Gain, Result

DENSE_METHODS = ("naive+head", "late", "focused")
FEW_QUERIES = 30


def points(score: float) -> str:
    return f"{100 * score:.1f}"


def signed_points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def interval(gain: Gain) -> str:
    return f"{signed_points(gain.low)} to {signed_points(gain.high)}"


def query_count(count: int) -> str:
    return f"{count:,} {'query' if count == 1 else 'queries'}"


def verdict(results: Mapping[str, Result], live: str) -> str:
    """How the live system and the best dense method compare with the baseline, at one level."""
    baseline = results[BASELINE]
    opening = f"By {baseline.level} nDCG@10 on {query_count(baseline.queries)}"
    sentences = [f"{opening}, your search ({live}) {_against_baseline(results[live])}."]

    gains = {
        name: gain.mean
        for name in DENSE_METHODS
        if name in results and (gain := results[name].gain)
    }
    best = max(gains, key=gains.__getitem__, default=live)
    if best != live:
        sentences.append(
            f"The best dense method that uses context, {best}, {_against_baseline(results[best])}."
        )
    elif len(gains) > 1:
        sentences.append("No other dense method that uses context scores higher.")
    if gains and gains[best] < 0:
        sentences.append("Among dense methods, naive chunking scores highest here.")
    if results[live].queries < FEW_QUERIES:
        sentences.append("With so few queries, take this as a hint, and label more.")
    return " ".join(sentences)


def _against_baseline(result: Result) -> str:
    gain = result.gain
    if gain is None:
        return f"is the baseline, and scores {points(result.ndcg)}"
    sample = f" on a sample of {query_count(result.queries)}" if result.sampled else ""
    spread = f"95% interval {interval(gain)}"
    if gain.direction == "unclear":
        change = signed_points(gain.mean)
        return f"cannot be told apart from naive chunking{sample} ({change} points, {spread})"
    verb = "beats" if gain.direction == "better" else "loses to"
    return f"{verb} naive chunking by {points(abs(gain.mean))} points{sample} ({spread})"
