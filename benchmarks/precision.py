"""A precision beside float32, on BEIR folders: each chunk's cosine, and dense nDCG@10.

It takes the options of quality.py, and indexes each set once in each precision.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from measuring import latechunk
from quality import argument_parser, evaluate


def measure(dataset: Path, precision: str, options: argparse.Namespace) -> tuple[float, np.ndarray]:
    own = {"work": options.work / precision, "system": ["focused"]}
    own["set"] = [*options.set, f'model.precision = "{precision}"']
    scores = evaluate(dataset, argparse.Namespace(**vars(options) | own))["focused"]
    project = own["work"] / dataset.name
    latechunk(project, "export", "chunks.parquet")
    vectors = pq.read_table(project / "chunks.parquet").sort_by("chunk_id")["vector"]
    return 100 * scores["passage"]["ndcg@10"], np.stack(vectors.to_numpy())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    print(f"| Set | Chunks | Lowest cosine | Median | float32 | {options.precision} |")
    for dataset in options.datasets:
        exact_score, exact = measure(dataset, "float32", options)
        score, vectors = measure(dataset, options.precision, options)
        cosines = (exact * vectors).sum(axis=1)
        print(
            f"| {dataset.name} | {len(cosines):,} | {cosines.min():.4f} | {np.median(cosines):.4f} "
            f"| {exact_score:.2f} | {score:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
