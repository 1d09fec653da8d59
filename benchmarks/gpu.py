"""Checks a GPU: agreement with float32, speed beside sentence-transformers, and peak memory.

It reads the demo's documents, or a corpus that you name, and takes a few minutes at most.
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from encoder import Ours
from measuring import read_corpus
from sentence_transformers import SentenceTransformer

from latechunk_assets.config import DEFAULT_MODEL
from latechunk_assets.encoding.layouts.windows import Segment, Window
from latechunk_assets.errors import LatechunkError

DEMO = Path(__file__).parent.parent / "data/documents"
# The processor computes float32 too, and a slow device must not take long either.
CHECKED_TOKENS, SECONDS_FOR_A_RATE = 8_000, 10


def first_texts(ours: Ours, texts: list[str], tokens: int) -> list[str]:
    """Exactly that many tokens, going round the corpus again if it is short."""
    taken, tokenizer = [], ours.layouts.tokenizer
    for text in cycle(texts):
        if not (part := tokenizer.clip(text, tokens)):
            break
        taken.append(part)
        tokens -= tokenizer.count(part)
    return taken


def agreement(ours: Ours, texts: list[str]) -> None:
    exact = Ours(ours.model.name, "float32", "cpu")
    print("\n| Against float32 on the CPU | Chunks | Lowest cosine | Median |\n|---|--:|--:|--:|")
    for method in ("focused", "late"):
        cosines = (ours.embed(texts, method) * exact.embed(texts, method)).sum(axis=1)
        print(
            f"| {method} | {len(cosines)} | {cosines.min():.4f} | {np.median(cosines):.4f} |",
            flush=True,
        )


def rate(encode: Callable[[], object], tokens: int) -> float:
    encode()
    started, rounds = time.perf_counter(), 0
    while time.perf_counter() - started < SECONDS_FOR_A_RATE:
        encode()
        rounds += 1
    return rounds * tokens / (time.perf_counter() - started)


def speed(ours: Ours, texts: list[str], tokens: int) -> None:
    """Both sides tokenize. Ours also cuts the chunks, which the peer is given."""
    arithmetic, prompt = ours.encoder.arithmetic, ours.model.profile.document_prompt
    peer = SentenceTransformer(
        str(ours.folder), device=str(arithmetic.device), model_kwargs={"dtype": arithmetic.dtype}
    )
    chunks = [text[it.start : it.end] for text in texts for it in ours.chunks(text)]
    sides = {
        "latechunk, focused": partial(ours.embed, texts, "focused"),
        "latechunk, late": partial(ours.embed, texts, "late"),
        "sentence-transformers": partial(peer.encode, chunks, prompt=prompt, batch_size=256),
    }
    print(f"\n| Encoding {tokens:,} tokens | Source tokens a second |\n|---|--:|")
    for name, encode in sides.items():
        print(f"| {name} | {rate(encode, tokens):,.0f} |", flush=True)


def peak_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    if device.type == "mps":
        return torch.mps.driver_allocated_memory()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def memory(ours: Ours) -> None:
    """The peak can only rise, so this comes first, and the shortest window first."""
    print("\n| One window of | Peak GB, with the weights |\n|--:|--:|")
    for length in (it for it in (512, 2048, 8192) if it <= ours.model.profile.context):
        ours.encoder.encode([Window.of([Segment(np.arange(length), ((0, length),))])])
        print(
            f"| {length:,} | {peak_bytes(ours.encoder.arithmetic.device) / 1e9:.2f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=DEMO)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--tokens", type=int, help="to time: 200,000, or 8,000 on a processor")
    options = parser.parse_args()
    ours = Ours(options.model, options.precision, options.device)
    print(f"{options.model} in {ours.encoder.arithmetic}, with PyTorch {torch.__version__}")
    on_cpu = ours.encoder.arithmetic.device.type == "cpu"
    tokens = options.tokens or (CHECKED_TOKENS if on_cpu else 200_000)
    texts = [row["text"] for row in read_corpus(options.corpus) if row["text"].strip()]
    memory(ours)
    agreement(ours, first_texts(ours, texts, min(tokens, CHECKED_TOKENS)))
    speed(ours, first_texts(ours, texts, tokens), tokens)


if __name__ == "__main__":
    try:
        main()
    except LatechunkError as error:
        raise SystemExit(error) from None
