"""What an evaluation found: plain data that round-trips through JSON. Scores run from 0 to 1."""

from typing import Any

from latechunk_assets.config import Frozen

BASELINE = "naive"
KEYWORD_BASELINE = "naive+bm25"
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


class LlmUse(Frozen):
    """What a language model did for a system, whether in this run or an earlier one."""

    calls: int
    tokens_read: int
    tokens_written: int
    seconds: float
    """Summed over its calls."""


class Cost(Frozen):
    tokens_encoded: int
    query_ms: float
    """With the embedding of the query."""
    seconds_encoding: float | None = None
    """At the model's speed on a sample, which is measured to set beside a language model's time."""
    llm: LlmUse | None = None


class Result(Cost):
    """One system's mean metrics at one level, and its cost."""

    system: str
    level: str
    metrics: dict[str, float]
    queries: int
    sampled: bool
    """It ran on only some of the baseline's queries, and `gain` compares the two on those."""
    gain: Gain | None
    """In nDCG@10, over the baseline. None for the baseline itself."""

    @property
    def ndcg(self) -> float:
        return self.metrics[NDCG]


class Step(Frozen):
    """What one part of the live search adds to the parts before it."""

    part: str
    system: str
    gain: Gain


class Rival(Frozen):
    """A system that scored above the live one."""

    system: str
    gain: Gain
    """Over the live one."""
    settings: str
    """What to change to search with it. Empty if it is only a comparison."""


class Answer(Frozen):
    """A labelled answer. Its text is empty if only its document or its page is labelled."""

    doc_id: str
    page: int | None = None
    text: str = ""


class TopHit(Frozen):
    doc_id: str
    text: str
    relevant: bool


class Outcome(Frozen):
    """How one system did on one query."""

    ndcg: float
    rank: int | None
    """Of the first relevant hit, if the ranking has one."""
    top: TopHit | None


class QueryChange(Frozen):
    query_id: str
    question: str
    answers: tuple[Answer, ...]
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
    steps: tuple[Step, ...]
    rivals: tuple[Rival, ...]
    """The best first."""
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
            "steps": [step.model_dump() for step in self.steps],
            "rivals": [rival.model_dump() for rival in self.rivals],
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
