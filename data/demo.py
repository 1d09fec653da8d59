"""Shows a question about the sample documents that naive chunking gets wrong and we get right."""

import textwrap
from pathlib import Path

from latechunk_assets.evaluation.metrics import Judge
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.evaluation.trials import TrialIndex
from latechunk_assets.project import Project

project = Project.open(Path(__file__).parent.parent / "latechunk.toml")
testbed = Testbed(project, project.generations.require_live())
labels, judge = testbed.labels, Judge(testbed.labels, passages(testbed.documents))
baseline = TrialIndex.made_of(testbed, testbed.documents, "naive", is_baseline=True)
naive = baseline.search("fused").rankings
ours = TrialIndex.published(testbed).search("hybrid").rankings


def solved(rankings: dict) -> set[str]:
    """The questions whose answer comes first."""
    return {query for query, mrr in judge.score(rankings)["passage"]["mrr"].items() if mrr == 1}


wins, losses = sorted(solved(ours) - solved(naive)), solved(naive) - solved(ours)
wins.sort(key=lambda query: naive[query][0].doc_id == ours[query][0].doc_id)
for query in wins[:1]:
    print(f"\nQuestion: {labels.queries[query]}")
    sides = {"naive chunking with keywords (wrong)": naive, "latechunk (right)": ours}
    for name, rankings in sides.items():
        first = rankings[query][0]
        print(f"\n  First hit of {name}, in {first.doc_id}:")
        print(textwrap.indent(textwrap.fill(" ".join(first.text.split()), 90), "    "))
print(
    f"\nOf {len(labels.spans)} questions, only latechunk puts the answer first for {len(wins)}, "
    f"and only naive chunking with keywords does for {len(losses)}.\n"
)
