"""Whole-process `latechunk index` beside its peers' encoding alone, in source tokens a second.

Each corpus is a JSONL file with `text`, or a folder of documents. Peers get the first part of it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from measuring import latechunk, measure

from latechunk_assets.config import DEFAULT_MODEL, ChunkerSettings, ModelSettings
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.project import Project
from latechunk_assets.runtime.instance import open_instance
from latechunk_assets.store.document_rows import chunk_document

MODELS = [DEFAULT_MODEL, "ibm-granite/granite-embedding-small-english-r2"]
# Each peer's label, and the tokens of its sample. The slow ones get fewer.
PEERS = {
    "bfloat16": ("sentence-transformers, bfloat16", 30_000),
    "openvino": ("sentence-transformers, OpenVINO", 30_000),
    "onnx": ("sentence-transformers, ONNX", 8_100),
    "float32": ("sentence-transformers, float32", 8_100),
    "chonkie": ("chonkie", 8_100),
    "transformers": ("transformers", 8_100),
}
OURS = {"focused": "", "late": 'embedding.method = "late"', "int8": 'model.precision = "int8"'}


class Bench:
    """One model on one corpus."""

    def __init__(self, name: str, rows: list[dict]) -> None:
        self.model, self.folder = open_model(ModelSettings(name=name))
        self.tokenizer, self.rows = load_tokenizer(self.folder), rows

    def sample(self, most_tokens: int) -> tuple[list[dict], int]:
        sample, tokens = [], 0
        for row in self.rows:
            if text := self.tokenizer.clip(row["text"], most_tokens - tokens):
                sample.append(row | {"text": text})
                tokens += self.tokenizer.count(text)
            if text != row["text"].rstrip():
                break
        return sample, tokens

    def ours(self, setting: str, most_tokens: int, scratch: Path) -> str:
        rows, tokens = self.sample(most_tokens)
        (scratch / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        settings = ['source.path = "corpus.jsonl"', f'model.name = "{self.model.name}"', setting]
        (scratch / "latechunk.toml").write_text("\n".join(settings))
        run = latechunk(scratch, "index")
        with open_instance(Project.open(scratch / "latechunk.toml")) as instance:
            event = instance.get_latest_materialization_event(dg.AssetKey("late_chunked_vectors"))
        rate = event.asset_materialization.metadata["tokens a second"].value
        rest = 1 - run.reply["tokens_encoded"] / rate / run.seconds
        return f"{tokens:,} | {tokens / run.seconds:,.0f} | {run.gigabytes:.2f} | {rest:.0%}"

    def peer(self, python: str, peer: str, most_tokens: int, scratch: Path) -> str:
        rows, tokens = self.sample(most_tokens)
        documents = [row | {"chunks": self.chunks(row["text"])} for row in rows]
        (sample := scratch / "sample.json").write_text(json.dumps(documents))
        command = [python, Path(__file__).with_name("peers.py"), peer, self.folder]
        try:
            run = measure([*command, self.model.profile.document_prompt, sample])
        except subprocess.CalledProcessError:
            return "| does not run | |"
        return f"{tokens:,} | {tokens / run.reply['seconds']:,.0f} | {run.gigabytes:.2f} |"

    def chunks(self, text: str) -> list[str]:
        chunked = chunk_document(Document("", text), "", self.tokenizer, ChunkerSettings())
        return [text[chunk.start : chunk.end] for chunk in chunked.chunks]


def read_corpus(path: Path) -> list[dict]:
    if path.is_dir():
        files = sorted([*path.rglob("*.md"), *path.rglob("*.txt")])
        return [{"_id": it.name, "text": it.read_text(encoding="utf-8")} for it in files]
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def corpora(options: argparse.Namespace) -> Iterator[tuple[str, list[dict]]]:
    for path in options.corpora:
        yield str(path), read_corpus(path)
    if options.book:
        text = "\n\n".join(row["text"] for row in read_corpus(options.book))
        yield f"{options.book}, as one document", [{"_id": "book", "text": text}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path)
    parser.add_argument("--book", type=Path, help="a corpus to join into one document")
    parser.add_argument("--tokens", type=int, default=150_000, help="the most to index of each")
    parser.add_argument("--model", action="append")
    parser.add_argument("--only", action="append", choices=[*OURS, *PEERS])
    parser.add_argument("--peers-python", default=sys.executable)
    options = parser.parse_args()
    os.environ["CI"] = "true"  # This keeps OpenVINO from sending telemetry.

    for model in options.model or MODELS:
        for title, rows in corpora(options):
            bench = Bench(model, rows)
            print(f"\n{model} on {title}\n")
            print("| | Tokens | Tokens a second | Peak GB | Not encoding |\n|---|--:|--:|--:|--:|")
            for name in options.only or ["focused", "late", *PEERS]:
                with tempfile.TemporaryDirectory() as scratch:
                    if name in OURS:
                        label = f"latechunk, {name}"
                        cells = bench.ours(OURS[name], options.tokens, Path(scratch))
                    else:
                        label, tokens = PEERS[name]
                        cells = bench.peer(options.peers_python, name, tokens, Path(scratch))
                print(f"| {label} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
