"""What an evaluation found: plain data that round-trips through JSON. Scores run from 0 to 1."""

from typing import Any

from latechunk_assets.config import Frozen

BASELINE = "naive"
NDCG = "ndcg@10"
COVERAGE = "coverage"


class Gain(Frozen):
    """A mean difference, and the ends of its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @property
    def direction(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


class Result(Frozen):
    """One system's mean metrics at one level, and its cost."""

    system: str
    level: str
    metrics: dict[str, float]
    queries: int
    sampled: bool
    """It ran on only some of the baseline's queries, and `gain` compares the two on those."""
    gain: Gain | None
    """In nDCG@10, over the baseline. None for the baseline itself."""
    tokens_encoded: int
    query_ms: float

    @property
    def ndcg(self) -> float:
        return self.metrics[NDCG]


class TopHit(Frozen):
    doc_id: str
    text: str
    relevant: bool


class Outcome(Frozen):
    """How one system did on one query."""

    ndcg: float
    top: TopHit | None


class QueryChange(Frozen):
    query_id: str
    question: str
    baseline: Outcome
    live: Outcome


class Evaluation(Frozen):
    about: dict[str, str | int]
    live: str
    """The system that the default search uses."""
    level: str
    """The level of the verdict and the headline: by passage, if the labels allow."""
    verdict: str
    results: tuple[Result, ...]
    problems: tuple[str, ...]
    gained: tuple[QueryChange, ...]
    lost: tuple[QueryChange, ...]

    @property
    def headline(self) -> float:
        """The live system's nDCG@10."""
        return self.at(self.level)[self.live].ndcg

    def at(self, level: str) -> dict[str, Result]:
        return {result.system: result for result in self.results if result.level == level}

    def summary(self) -> dict[str, Any]:
        """The verdict, and the figures by system and then by level."""
        metrics: dict[str, dict[str, Any]] = {}
        for result in self.results:
            details = result.model_dump(exclude={"system", "level", "metrics"})
            metrics.setdefault(result.system, {})[result.level] = result.metrics | details
        return {
            "about": dict(self.about),
            "live": self.live,
            "verdict": self.verdict,
            "metrics": metrics,
            "problems": list(self.problems),
        }

    def rows(self) -> list[dict[str, Any]]:
        """One flat row per system and level, with keys that SQL need not quote."""
        return [
            {
                "system": result.system,
                "level": result.level,
                "live": result.system == self.live,
                "queries": result.queries,
                "sampled": result.sampled,
                **{name.replace("@", "_at_"): mean for name, mean in result.metrics.items()},
                "gain": result.gain.mean if result.gain else None,
                "gain_low": result.gain.low if result.gain else None,
                "gain_high": result.gain.high if result.gain else None,
                "tokens_encoded": result.tokens_encoded,
                "query_ms": result.query_ms,
            }
            for result in self.results
        ]
