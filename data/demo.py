"""Shows a question about the sample documents that naive chunking gets wrong and we get right."""

import textwrap
from pathlib import Path

from latechunk_assets.evaluation.metrics import relevant_chunks
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.project import Project

project = Project.open(Path(__file__).parent.parent / "latechunk.toml")
testbed = Testbed(project, project.generations.require_live())
method, labels = testbed.generation.recipe.embedding.method, testbed.labels
relevant = relevant_chunks(labels, passages(testbed.documents))
naive, ours = (testbed.dense_trial(testbed.documents, it).rankings for it in ("naive", method))


def won(winner: dict, loser: dict) -> list[str]:
    return [
        query
        for query, answers in relevant.items()
        if winner[query][0].chunk_id in answers and loser[query][0].chunk_id not in answers
    ]


wins, losses = won(ours, naive), won(naive, ours)
wins.sort(key=lambda query: naive[query][0].doc_id == ours[query][0].doc_id)
for query in wins[:1]:
    print(f"\nQuestion: {labels.queries[query]}")
    for name, (first, *_) in (("naive (wrong)", naive[query]), (f"{method} (right)", ours[query])):
        print(f"\n  First hit of {name}, in {first.doc_id}:")
        print(textwrap.indent(textwrap.fill(" ".join(first.text.split()), 90), "    "))
print(
    f"\nOf {len(relevant)} questions, only {method} puts the answer first for {len(wins)}, "
    f"and only naive does for {len(losses)}.\n"
)
