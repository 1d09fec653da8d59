"""Keep an evaluation, and compare it with those of earlier generations."""

from dataclasses import dataclass

from latechunk_assets.evaluation.freshness import labels_fingerprint
from latechunk_assets.evaluation.report import html_report
from latechunk_assets.evaluation.results import COVERAGE, Evaluation
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store import history
from latechunk_assets.store.records import Generation, now
from latechunk_assets.store.tables import Row

TOLERATED_DROP = 0.02


@dataclass(frozen=True, slots=True)
class Change:
    """Of the live search's score, since the last generation that was evaluated."""

    difference: float
    measure: str

    @property
    def is_tolerable(self) -> bool:
        return self.difference >= -TOLERATED_DROP


def record(testbed: Testbed, evaluation: Evaluation, run_id: str, inputs: str) -> str:
    """Keep an evaluation, and return the path of its report."""
    state, generation = testbed.project.state, testbed.generation
    trend = [
        (f"generation {row['generation']}", row["ndcg_at_10"])
        for row in _earlier_scores(testbed, evaluation)
        if row["chunker"] == _chunker(generation)
    ]
    report = history.report_name(generation.number, ".html")
    state.write(report, html_report(evaluation, trend).encode())
    state.save(history.report_name(generation.number, ".json"), evaluation)
    common = {
        "evaluated_at": now(),
        "generation": generation.number,
        "run_id": run_id,
        "labels": labels_fingerprint(testbed.project),
        "inputs": inputs,
        "chunker": _chunker(generation),
    }
    history.append_history(state, (common | row for row in evaluation.rows()))
    return state.path(report)


def change_since_last(testbed: Testbed, evaluation: Evaluation) -> Change:
    """Larger chunks score a higher nDCG by luck, so other chunks are compared by coverage."""
    last = next(reversed(_earlier_scores(testbed, evaluation)), None)
    if last is None or last[COVERAGE] is None:
        return Change(0, "nothing earlier to compare with")
    if last["chunker"] == _chunker(testbed.generation):
        return Change(evaluation.headline - last["ndcg_at_10"], "nDCG@10")
    coverage = evaluation.at(evaluation.level)[evaluation.live].metrics[COVERAGE]
    return Change(coverage - last[COVERAGE], "coverage at equal tokens, as the chunks differ")


def _earlier_scores(testbed: Testbed, evaluation: Evaluation) -> list[Row]:
    """The live search's past results on the same labels: the last for each earlier generation."""
    same = (labels_fingerprint(testbed.project), evaluation.level, True)
    by_generation = {
        row["generation"]: row
        for row in history.read_history(testbed.project.state).to_pylist()
        if (row["labels"], row["level"], row["live"]) == same
        and row["generation"] < testbed.generation.number
    }
    return list(by_generation.values())


def _chunker(generation: Generation) -> str:
    recipe = generation.recipe
    return fingerprint(recipe.chunker, recipe.code.get("sections"), recipe.code.get("chunks"))
