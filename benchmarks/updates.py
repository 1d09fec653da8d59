"""What an update costs: whole commands on many small files, and an edit in one long file.

The model hardly matters here, so a tiny one saves a long wait for the first index.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measuring import latechunk


def run(project: Path, label: str, *arguments: str) -> None:
    done = latechunk(project, *arguments)
    tokens = done.reply.get("tokens_encoded")
    encoded = "" if tokens is None else f"{tokens:,} tokens encoded"
    print(f"{label:34} {done.seconds:6.1f} s  {encoded}", flush=True)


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
