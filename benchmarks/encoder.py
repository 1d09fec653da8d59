"""Our encoder beside stock float32 transformers and sentence-transformers, on a BEIR corpus.

`speed` times `late` on documents of 8,192 tokens, each side in a process of its own.
`agreement` compares the vectors of `late` and `naive`, in float32, with theirs.
`profile` gives the processor time of each int8 kernel, on one core, with `focused`.
"""

import argparse
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from measuring import read_corpus
from transformers import AutoModel, AutoTokenizer

from latechunk_assets.arrays import unit_length
from latechunk_assets.config import DEFAULT_MODEL, ChunkerSettings, ModelSettings
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.encoding.networks.encoder import Encoder
from latechunk_assets.encoding.networks.kernels.compiling import Kernel
from latechunk_assets.store.document_rows import chunk_document

# With the prompt and the special tokens, this fills the context.
DOCUMENT_TOKENS = 8_180


class Ours:
    def __init__(self, name: str, precision: str = "auto", device: str = "auto") -> None:
        self.precision, self.device = precision, device
        self.model, self.folder = open_model(ModelSettings(name=name))
        self.layouts = Layouts(load_tokenizer(self.folder), self.model.profile)
        self.load()

    def load(self) -> None:
        self.encoder = Encoder(self.model, self.folder, self.precision, self.device)

    def chunks(self, text: str) -> list:
        document = Document("", text)
        return chunk_document(document, "", self.layouts.tokenizer, ChunkerSettings()).chunks

    def windows(self, texts: list[str], method: str) -> list:
        laid_out = (self.layouts.windows(method, "", text, self.chunks(text)) for text in texts)
        return [window for own in laid_out for window in own]

    def embed(self, texts: list[str], method: str = "late") -> np.ndarray:
        return np.concatenate(self.encoder.encode(self.windows(texts, method)))


class Stock(Ours):
    def load(self) -> None:
        self.network = AutoModel.from_pretrained(self.folder, dtype=torch.float32)
        self.tokenizer = AutoTokenizer.from_pretrained(self.folder)

    def embed(self, texts: list[str], method: str = "late") -> np.ndarray:
        return np.concatenate(list(map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> np.ndarray:
        prompt = self.model.profile.document_prompt
        read = self.tokenizer(prompt + text, return_offsets_mapping=True, return_tensors="pt")
        starts, ends = (read.pop("offset_mapping")[0] - len(prompt)).T
        with torch.inference_mode():
            states = self.network(**read)[0][0]
        means = [states[(ends > it.start) & (starts < it.end)].mean(0) for it in self.chunks(text)]
        return unit_length(torch.stack(means).numpy())


def measure(side: type[Ours], name: str, texts: list[str]) -> tuple[float, float]:
    embedder = side(name)
    embedder.embed(["A few words to warm up. " * 50] * 10)
    started = time.perf_counter()
    embedder.embed(texts)
    rate = DOCUMENT_TOKENS * len(texts) / (time.perf_counter() - started)
    return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def speed(name: str, texts: list[str], count: int) -> None:
    tokenizer = load_tokenizer(open_model(ModelSettings(name=name))[1])
    long = [text for text in texts if tokenizer.count(text) >= DOCUMENT_TOKENS][:count]
    documents = [tokenizer.clip(text, DOCUMENT_TOKENS) for text in long]
    rates = []
    for side in (Stock, Ours):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rate, memory = process.submit(measure, side, name, documents).result()
        rates.append(rate)
        print(f"{side.__name__:6} {rate:6.0f} tokens a second, {memory:.2f} GB at the peak")
    print(f"Ratio  {rates[1] / rates[0]:.2f}")


def agreement(name: str, texts: list[str], count: int) -> None:
    from sentence_transformers import SentenceTransformer

    ours, stock = Ours(name, "float32"), Stock(name)
    peer = SentenceTransformer(name, model_kwargs={"dtype": torch.float32})
    cosines = {"late": [], "naive": []}
    for text in texts[:count]:
        pieces = [text[chunk.start : chunk.end] for chunk in ours.chunks(text)]
        alone = peer.encode(pieces, prompt=ours.model.profile.document_prompt)
        for method, theirs in (("late", stock.embed([text])), ("naive", unit_length(alone))):
            cosines[method].extend((ours.embed([text], method) * theirs).sum(axis=1))
    for method, values in cosines.items():
        print(f"{method:6} lowest cosine of {len(values)} chunks: {min(values):.6f}")


def profile(name: str, texts: list[str], count: int) -> None:
    torch.set_num_threads(1)
    ours, seconds, call = Ours(name, "int8", "cpu"), Counter(), Kernel.__call__
    windows = ours.windows(texts[:count], "focused")
    ours.encoder.encode(windows[:1])

    def timed(kernel: Kernel, *arguments: object) -> None:
        started = time.process_time()
        call(kernel, *arguments)
        seconds[kernel.name] += time.process_time() - started

    Kernel.__call__, started = timed, time.process_time()
    ours.encoder.encode(windows)
    seconds["the rest"] = time.process_time() - started - seconds.total()
    tokens = sum(map(len, windows))
    print(
        f"Microseconds for each of {tokens:,} tokens read, with {ours.encoder.arithmetic.int8.name}"
    )
    for part, own in (*seconds.items(), ("all", seconds.total())):
        print(f"{part:18} {1e6 * own / tokens:5.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {"speed": speed, "agreement": agreement, "profile": profile}
    parser.add_argument("what", choices=measures)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--documents", type=int, default=2)
    options = parser.parse_args()
    texts = [row["text"] for row in read_corpus(options.dataset / "corpus.jsonl")]
    measures[options.what](options.model, texts, options.documents)


if __name__ == "__main__":
    main()
