"""A precision beside float32, on BEIR folders: each chunk's cosine, and the search's nDCG@10.

It takes the options of quality.py, and indexes each set once in each precision.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
from quality import argument_parser, index

from latechunk_assets.evaluation.metrics import NDCG, Judge
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.evaluation.trials import TrialIndex
from latechunk_assets.project import Project


def measure(dataset: Path, precision: str, options: argparse.Namespace) -> tuple[float, np.ndarray]:
    settings = [*options.set, f'model.precision = "{precision}"']
    own = vars(options) | {"work": options.work / precision, "set": settings}
    project = Project.open(index(dataset, argparse.Namespace(**own)) / "latechunk.toml")
    testbed = Testbed(project, project.generations.require_live())
    documents = sorted(testbed.documents, key=lambda each: each.document.doc_id)
    rankings = TrialIndex.published(testbed).search(testbed.setup.mode).rankings
    scores = Judge(testbed.labels, passages(documents)).score(rankings)["passage"][NDCG]
    vectors = [each.vectors for each in testbed.embedder.embed(documents, "focused")]
    return 100 * fmean(scores.values()), np.concatenate(vectors)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    print(
        f"| Set | Chunks | Lowest cosine | Below 0.995 | Median | float32 | {options.precision} |"
    )
    for dataset in options.datasets:
        exact_score, exact = measure(dataset, "float32", options)
        score, vectors = measure(dataset, options.precision, options)
        cosines = (exact * vectors).sum(axis=1)
        print(
            f"| {dataset.name} | {len(cosines):,} | {cosines.min():.4f} "
            f"| {(cosines < 0.995).sum()} | {np.median(cosines):.4f} "
            f"| {exact_score:.2f} | {score:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
