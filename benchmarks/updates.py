"""What an update costs: whole commands on many small files, and an edit in one long file.

The model hardly matters here, so a tiny one saves a long wait for the first index.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(project: Path, label: str, *arguments: str) -> dict:
    started = time.perf_counter()
    command = [sys.executable, "-m", "latechunk_assets", *arguments, "--json"]
    reply = json.loads(subprocess.check_output(command, cwd=project))
    tokens = f"{reply['tokens_encoded']:,} tokens encoded" if "tokens_encoded" in reply else ""
    print(f"{label:34} {time.perf_counter() - started:6.1f} s  {tokens}", flush=True)
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a BEIR folder to take paragraphs from")
    parser.add_argument("--model", required=True)
    parser.add_argument("--files", type=int, default=10_000)
    options = parser.parse_args()
    with (options.dataset / "corpus.jsonl").open(encoding="utf-8") as lines:
        paragraphs = [it for line in lines for it in json.loads(line)["text"].split("\n\n")]
    rng = random.Random(0)

    with tempfile.TemporaryDirectory() as folder:
        project, docs = Path(folder), Path(folder) / "docs"
        settings = f'source.path = "docs"\nmodel.name = {json.dumps(options.model)}'
        (project / "latechunk.toml").write_text(settings)
        docs.mkdir()
        book = []
        while sum(map(len, book)) < 180_000:
            book.append(paragraphs[len(book)])
        (docs / "book.txt").write_text("\n\n".join(book))
        run(project, "one long file", "index")
        for _ in range(3):
            book.insert(rng.randint(10, 40), rng.choice(paragraphs)[:600])
            (docs / "book.txt").write_text("\n\n".join(book))
            run(project, "a paragraph inserted early in it", "index")

        for number in range(options.files):
            (docs / f"{number}.txt").write_text(f"Note {number}. {rng.choice(paragraphs)[:300]}")
        run(project, f"{options.files:,} more files", "index")
        run(project, "nothing changed", "index")
        (docs / "0.txt").write_text("A changed note.")
        run(project, "status", "status")
        run(project, "one file changed", "index")
        run(project, "keyword search", "search", "changed note", "--mode", "keyword")


if __name__ == "__main__":
    main()
