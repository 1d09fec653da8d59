"""Retrieval quality on BEIR folders, through `latechunk index` and `latechunk eval`.

Projects are kept in the work folder, so a second run encodes only what is new.
"""

import argparse
import json
import random
import shutil
from pathlib import Path
from statistics import fmean

from measuring import latechunk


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


def copy_labels(dataset: Path, labels: Path, doc_ids: set[str]) -> None:
    (labels / "qrels").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(dataset / "queries.jsonl", labels / "queries.jsonl")
    for name in ("qrels/test.tsv", "spans.tsv"):
        if (dataset / name).exists():
            header, *rows = (dataset / name).read_text(encoding="utf-8").splitlines(keepends=True)
            kept = [row for row in rows if row.split("\t")[1] in doc_ids]
            (labels / name).write_text("".join([header, *kept]), encoding="utf-8")


def index(dataset: Path, options: argparse.Namespace) -> Path:
    project = options.work / dataset.name
    documents = choose_documents(dataset, options)
    copy_labels(dataset, project / "labels", {row["_id"] for row in documents})
    (project / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in documents))
    settings = ['source.path = "corpus.jsonl"', 'eval.path = "labels"', *options.set]
    (project / "latechunk.toml").write_text("\n".join(settings))
    latechunk(project, "index", "--allow-shrink")
    return project


def evaluate(dataset: Path, options: argparse.Namespace) -> dict:
    systems = (f"--system={name}" for name in options.system)
    return latechunk(index(dataset, options), "eval", *systems).reply["metrics"]


def cell(result: dict) -> str:
    text = f"{100 * result['ndcg@10']:.1f}"
    if gain := result["gain"]:
        text += " ({:+.1f} ± {:.1f})".format(100 * gain["mean"], 50 * (gain["high"] - gain["low"]))
    return text


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--system", action="append", default=[], help="as for `latechunk eval`")
    parser.add_argument("--set", action="append", default=[], help="such as model.damping=2")
    parser.add_argument("--every", type=int, default=1, help="take every nth document")
    parser.add_argument("--keep-labelled", action="store_true", help="and every labelled one")
    parser.add_argument("--characters", type=int, help="take a random sample of about this size")
    parser.add_argument("--join-titles", action="store_true", help="put titles into the text")
    return parser


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    results = {dataset.name: evaluate(dataset, options) for dataset in options.datasets}
    print("| System |", " | ".join(results), "| Mean | Missed |")
    print("|---" * (len(results) + 3) + "|")
    for system in next(iter(results.values())):
        rows = [it[system].get("passage") or it[system]["document"] for it in results.values()]
        ndcg, missed = (100 * fmean(row[name] for row in rows) for name in ("ndcg@10", "missed"))
        print(f"| {system} |", " | ".join(map(cell, rows)), f"| {ndcg:.1f} | {missed:.1f}% |")


if __name__ == "__main__":
    main()
