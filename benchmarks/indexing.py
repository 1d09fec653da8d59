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

import numpy as np
from measuring import Run, latechunk, measure, read_corpus

from latechunk_assets.arrays import unit_length
from latechunk_assets.config import DEFAULT_MODEL, ChunkerSettings, ModelSettings
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.store.document_rows import chunk_document

MODELS = [DEFAULT_MODEL, "ibm-granite/granite-embedding-small-english-r2"]
# Each peer's label, and its share of the sample. The slow ones get less.
PEERS = {
    "float32": ("sentence-transformers, float32", 0.27),
    "bfloat16": ("sentence-transformers, bfloat16", 1),
    "openvino": ("sentence-transformers, OpenVINO", 1),
    "openvino-int8": ("sentence-transformers, OpenVINO with int8 weights", 1),
    "onnx": ("sentence-transformers, ONNX", 0.27),
    "chonkie": ("chonkie's `LateChunker`", 0.27),
    "transformers": ("Late chunking in plain transformers", 0.27),
}
OURS = {"focused": "", "late": 'embedding.method = "late"'}


class Bench:
    """One model on one corpus."""

    def __init__(self, name: str, rows: list[dict], scratch: Path) -> None:
        self.model, self.folder = open_model(ModelSettings(name=name))
        self.tokenizer, self.rows, self.scratch = load_tokenizer(self.folder), rows, scratch

    def sample(self, most_tokens: int) -> tuple[list[dict], int]:
        sample, tokens = [], 0
        for row in self.rows:
            if text := self.tokenizer.clip(row["text"], most_tokens - tokens):
                sample.append(row | {"text": text})
                tokens += self.tokenizer.count(text)
            if text != row["text"].rstrip():
                break
        return sample, tokens

    def ours(self, method: str, most_tokens: int) -> tuple[int, float, Run]:
        rows, tokens = self.sample(most_tokens)
        (project := self.scratch / method).mkdir()
        (project / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        settings = ['source.path = "corpus.jsonl"', f'model.name = "{self.model.name}"']
        (project / "latechunk.toml").write_text("\n".join([*settings, OURS[method]]))
        run = latechunk(project, "index")
        return tokens, run.seconds, run

    def peer(self, python: str, peer: str, most_tokens: int) -> tuple[int, float, Run]:
        rows, tokens = self.sample(most_tokens)
        documents = [row | {"chunks": self.chunks(row["text"])} for row in rows]
        (sample := self.scratch / "sample.json").write_text(json.dumps(documents))
        command = [python, Path(__file__).with_name("peers.py"), peer, self.folder]
        run = measure([*command, self.model.profile.document_prompt, sample])
        return tokens, run.reply["seconds"], run

    def chunks(self, text: str) -> list[str]:
        chunked = chunk_document(Document("", text), "", self.tokenizer, ChunkerSettings())
        return [text[chunk.start : chunk.end] for chunk in chunked.chunks]

    def agreement(self, peer: str) -> str:
        """A peer's lowest and median cosine to the float32 peer, if both have left vectors."""
        files = [self.scratch / f"{name}.npy" for name in ("float32", peer)]
        if not all(file.exists() for file in files):
            return ""
        exact, own = (unit_length(np.load(file)) for file in files)
        whole = len(exact) - 2  # Where the shorter sample ends, the chunks are cut otherwise.
        cosines = (exact[:whole] * own[:whole]).sum(axis=1)
        return f"{cosines.min():.4f}, {np.median(cosines):.4f}"


def compare(bench: Bench, options: argparse.Namespace) -> None:
    print("| | Tokens | Tokens a second | Peak GB | Lowest and median cosine to float32 |")
    print("|---|--:|--:|--:|--:|", flush=True)
    rates = {}
    for name in (name for name in (*OURS, *PEERS) if name in options.only):
        label, share = PEERS.get(name, (f"latechunk, `{name}`", 1))
        try:
            if name in OURS:
                tokens, seconds, run = bench.ours(name, options.tokens)
            else:
                sample = round(share * options.sample)
                tokens, seconds, run = bench.peer(options.peers_python, name, sample)
        except subprocess.CalledProcessError:
            print(f"| {label} | | does not run | | |", flush=True)
            continue
        rates[name] = tokens / seconds
        cells = f"{tokens:,} | {rates[name]:,.0f} | {run.gigabytes:.2f} | {bench.agreement(name)}"
        print(f"| {label} | {cells} |", flush=True)
    if "focused" in rates and (peers := rates.keys() & PEERS.keys()):
        fastest = max(peers, key=rates.get)
        print(f"\n{rates['focused'] / rates[fastest]:.2f} times {PEERS[fastest][0]}", flush=True)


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
    parser.add_argument("--tokens", type=int, default=320_000, help="the most to index of each")
    parser.add_argument("--sample", type=int, default=30_000, help="the most that a peer encodes")
    parser.add_argument("--model", action="append")
    parser.add_argument("--only", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--peers-python", default=sys.executable)
    options = parser.parse_args()
    os.environ["CI"] = "true"  # This keeps OpenVINO from sending telemetry.

    for model in options.model or MODELS:
        for title, rows in corpora(options):
            print(f"\n{model} on {title}\n")
            with tempfile.TemporaryDirectory() as scratch:
                compare(Bench(model, rows, Path(scratch)), options)


if __name__ == "__main__":
    main()
