"""How often the first hit is the answering clause, for a project that quality.py has made."""

import argparse
from pathlib import Path
from statistics import fmean

from latechunk_assets.evaluation.metrics import relevant_chunks
from latechunk_assets.evaluation.testbed import Testbed, passages
from latechunk_assets.project import Project
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    project = Project.open(parser.parse_args().project / "latechunk.toml")
    testbed = Testbed(project, project.generations.require_live())
    labels = testbed.labels
    relevant = relevant_chunks(labels, passages(testbed.documents))

    firsts = {}
    for layout in ("naive", "late"):
        rankings = testbed.dense_trial(testbed.documents, layout).rankings
        firsts[layout] = [ranking[0] for ranking in rankings.values()]
    for mode in ("dense", "hybrid"):
        queries, options = list(labels.queries.values()), SearchOptions(k=1, mode=mode)
        found = Searcher(project).search(queries, options, testbed.query_vectors)
        firsts[f"live, {mode}"] = [hits[0] for hits in found]

    for name, hits in firsts.items():
        pairs = list(zip(labels.queries, hits, strict=True))
        clause = fmean(hit.chunk_id in relevant[query] for query, hit in pairs)
        contract = fmean(hit.doc_id in labels.documents[query] for query, hit in pairs)
        print(f"{name:14} right clause {clause:4.0%}   right contract {contract:4.0%}")


if __name__ == "__main__":
    main()
