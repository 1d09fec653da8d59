"""Retrieval quality and cost on BEIR folders, through `latechunk index` and `latechunk eval`.

Projects are kept in the work folder, so a second run encodes only what is new. Each prints
how many documents and queries it had, so that a sample is stated with its figures.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

from measuring import latechunk

COSTS = ["Missed", "Tokens, against naive", "ms a query"]


def choose_documents(dataset: Path, options: argparse.Namespace) -> list[dict]:
    with (dataset / "corpus.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    qrels = (dataset / "qrels/test.tsv").read_text(encoding="utf-8").splitlines()
    kept = {line.split("\t")[1] for line in qrels} if options.keep_labelled else set()
    rows = [row for at, row in enumerate(rows) if at % options.every == 0 or row["_id"] in kept]
    if options.join_titles:
        rows = [row | {"title": "", "text": f"{row['title']} {row['text']}"} for row in rows]
    if not options.characters:
        return rows
    random.Random(0).shuffle(rows)
    sample, size = [], 0
    while rows and size < options.characters:
        sample.append(rows.pop(0))
        size += len(sample[-1]["text"])
    return sample


def copy_labels(dataset: Path, labels: Path, doc_ids: set[str], most: int | None) -> None:
    """Those about these documents, or a random sample of their queries."""
    files = {}
    for name in ("qrels/test.tsv", "spans.tsv"):
        if (dataset / name).exists():
            _, *rows = (dataset / name).read_text(encoding="utf-8").splitlines(keepends=True)
            files[name] = [row for row in rows if row.split("\t")[1] in doc_ids]
    queries = sorted({row.split("\t")[0] for rows in files.values() for row in rows})
    chosen = set(random.Random(0).sample(queries, len(queries))[:most])
    (labels / "qrels").mkdir(parents=True, exist_ok=True)
    (labels / "queries.jsonl").write_bytes((dataset / "queries.jsonl").read_bytes())
    for name, rows in files.items():
        kept = (row for row in rows if row.split("\t")[0] in chosen)
        (labels / name).write_text("".join(kept), encoding="utf-8")


def index(dataset: Path, options: argparse.Namespace) -> Path:
    project = options.work / dataset.name
    documents = choose_documents(dataset, options)
    copy_labels(dataset, project / "labels", {row["_id"] for row in documents}, options.queries)
    (project / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in documents))
    settings = ['source.path = "corpus.jsonl"', 'eval.path = "labels"', *options.set]
    (project / "latechunk.toml").write_text("\n".join(settings))
    latechunk(project, "index", "--allow-shrink")
    return project


def evaluate(dataset: Path, options: argparse.Namespace) -> dict:
    """Each system's result, by passage if the set allows."""
    kept = options.work / dataset.name / "results.json"
    results = json.loads(kept.read_text()) if options.reuse and kept.exists() else {}
    missing = [name for name in options.system if name not in results]
    if missing or not results:
        systems = (f"--system={name}" for name in missing)
        reply = latechunk(index(dataset, options), "eval", *systems).reply
        documents = {"documents": reply["about"]["documents"].split()[0]}
        for system, levels in reply["metrics"].items():
            results[system] = levels.get("passage", levels["document"]) | documents
        kept.write_text(json.dumps(results))
    return results


def extent(results: dict) -> str:
    return f"{results['naive']['documents']}, {results['naive']['queries']:,}"


def score(result: dict) -> str:
    """A score on a sample does not compare with the others, but its gain over naive does."""
    text = "†" if result["sampled"] else f"{100 * result['ndcg@10']:.1f}"
    if gain := result["gain"]:
        text += " ({:+.1f} ± {:.1f})".format(100 * gain["mean"], 50 * (gain["high"] - gain["low"]))
    return text


def table_row(system: str, sets: list[dict], *, is_sample: bool = False) -> list[str]:
    results = [each[system] | ({"sampled": True} if is_sample else {}) for each in sets]
    gain = fmean(it["gain"]["mean"] if it["gain"] else 0 for it in results)
    mean, missed = f"† ({100 * gain:+.1f})", ""
    if not any(result["sampled"] for result in results):
        mean = f"{100 * fmean(it['ndcg@10'] for it in results):.1f}"
        missed = f"{fmean(it['missed'] for it in results):.1%}"
    naive = sum(each["naive"]["tokens_encoded"] for each in sets)
    tokens = f"{sum(it['tokens_encoded'] for it in results) / naive:.2f}×"
    if used := sum(
        it["llm"]["tokens_read"] + it["llm"]["tokens_written"] for it in results if it["llm"]
    ):
        tokens += f", and {used / naive:.0f}× in a language model"
    milliseconds = f"{fmean(it['query_ms'] for it in results):.0f}"
    return [system, *map(score, results), mean, missed, tokens, milliseconds]


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--system", action="append", default=[], help="as for `latechunk eval`")
    parser.add_argument("--set", action="append", default=[], help="such as model.damping=2")
    parser.add_argument("--every", type=int, default=1, help="take every nth document")
    parser.add_argument("--keep-labelled", action="store_true", help="and every labelled one")
    parser.add_argument("--characters", type=int, help="take a random sample of about this size")
    parser.add_argument("--queries", type=int, help="take a random sample of this many")
    parser.add_argument("--join-titles", action="store_true", help="put titles into the text")
    return parser


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--slow", action="append", default=[], help="a system to run on a sample")
    parser.add_argument("--slow-characters", type=int, default=50_000, help="that sample's size")
    parser.add_argument("--reuse", action="store_true", help="do not measure a system again")
    options = parser.parse_args()

    sets = [evaluate(dataset, options) for dataset in options.datasets]
    table = [["Documents, queries", *map(extent, sets)]]
    table += [table_row(system, sets) for system in sets[0] if all(system in each for each in sets)]
    if options.slow:
        own = {"work": options.work / "slow", "characters": options.slow_characters}
        sample = argparse.Namespace(**vars(options) | own | {"system": options.slow})
        samples = [evaluate(dataset, sample) for dataset in options.datasets]
        table += [table_row(system, samples, is_sample=True) for system in options.slow]
        table.append(["† Documents, queries", *map(extent, samples)])

    header = ["System", *(dataset.name for dataset in options.datasets), "Mean", *COSTS]
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *table):
        print("|", " | ".join(cells + [""] * (len(header) - len(cells))), "|")


if __name__ == "__main__":
    main()
