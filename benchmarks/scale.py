"""Search and one-document updates on a large index of synthetic text and clustered vectors.

The index is built by the real stages, with stand-ins for the chunker and the encoder, which
would take days. All that is timed afterwards is real, the model included.
"""

import argparse
import time
import zlib
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import latechunk

from latechunk_assets.arrays import unit_length
from latechunk_assets.chunking.chunkers import Chunk
from latechunk_assets.embedder import Embedder
from latechunk_assets.encoding import token_codes
from latechunk_assets.encoding.encoded import Encoded
from latechunk_assets.encoding.layouts.windows import Segment, Window
from latechunk_assets.pipeline.catalog import publish
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.project import Project
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store.lance_table import open_version

CHUNKS_IN_A_DOCUMENT, CHUNKS_IN_A_WINDOW, WORDS_IN_A_CHUNK, TOKENS_IN_A_CHUNK = 40, 10, 75, 100
VOCABULARY, TOPICS, QUERIES = 100_000, 2_000, 200
SEARCHES = {
    "Hybrid": SearchOptions(),
    "Hybrid, in half of the files": SearchOptions(paths=["*[02468].txt"]),
    "Hybrid, in a hundredth": SearchOptions(paths=["*00.txt"]),
    "Dense": SearchOptions(mode="dense"),
}


class Synthetic:
    """Words follow Zipf's law. Vectors share a mean and lie around topics that overlap."""

    def __init__(self, dimensions: int) -> None:
        self.rng = rng = np.random.default_rng(0)
        common = "the of and to in a is that for it as was with be by on not this are or"
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
        rare = ("".join(rng.choice(syllables, rng.integers(2, 4))) for _ in range(VOCABULARY))
        self.words = np.array([*common.split(), *rare], dtype=object)
        self.cumulative = np.cumsum(1 / np.arange(1, len(self.words) + 1))
        # As in real embeddings, a few directions carry most of the variance.
        self.spectrum = unit_length(np.arange(1, dimensions + 1) ** -0.35)
        self.mean = unit_length(rng.standard_normal(dimensions))
        self.topics = self.noise(rng, TOPICS)

    def noise(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.standard_normal((count, len(self.spectrum)), np.float32) * self.spectrum

    def text(self, paragraphs: int, words: int = WORDS_IN_A_CHUNK) -> str:
        drawn = self.cumulative.searchsorted(
            self.rng.random((paragraphs, words)) * self.cumulative[-1]
        )
        return "\n\n".join(" ".join(row) + "." for row in self.words[drawn])

    def vectors(self, seed: int, count: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        centre = self.mean + 0.6 * self.topics[rng.integers(TOPICS)] + 0.5 * self.noise(rng, 1)
        return unit_length(centre + 0.6 * self.noise(rng, count))

    def encode_in_batches(self, windows: list[Window], read):
        yield dict(enumerate(map(read, windows)))

    def chunks(self, window: Window) -> Encoded:
        codes = [self.rng.bytes(TOKENS_IN_A_CHUNK * token_codes.BYTES) for _ in window.pools]
        return Encoded(self.vectors(window.ids[0], len(codes)), codes, "synthetic")


def paragraphs(text: str, *_) -> list[Chunk]:
    ends = np.cumsum([len(each) + 2 for each in text.split("\n\n")]).tolist()
    spans = zip([0, *ends[:-1]], ends, strict=True)
    return [Chunk(start, end - 2, start // 5, end // 5, 0) for start, end in spans]


def windows(_: Embedder, source, layout: str) -> list[Window]:
    name = zlib.crc32(source.document.text.encode())
    pools = ((0, 1),) * CHUNKS_IN_A_WINDOW
    count = len(source.chunk_rows) // CHUNKS_IN_A_WINDOW
    return [Window.of([Segment(np.full(1_000, name * count + at), pools)]) for at in range(count)]


def build(project: Project, synthetic: Synthetic, chunks: int) -> None:
    started = time.perf_counter()
    for number in range(chunks // CHUNKS_IN_A_DOCUMENT):
        (project.settings.source.path / f"{number}.txt").write_text(
            synthetic.text(CHUNKS_IN_A_DOCUMENT)
        )
    stages = Stages(project, "benchmark")
    with (
        patch("latechunk_assets.pipeline.token_spans.chunk_text", paragraphs),
        patch.multiple(Embedder, windows=windows, encoder=synthetic, readout=synthetic),
    ):
        list(stages.embed_shards(project.shards))
        staged = time.perf_counter()
        publish(stages)
    print(f"Stages {staged - started:.0f} s, publishing {time.perf_counter() - staged:.0f} s")


def exact_top_10(searcher: Searcher, project: Project, vectors: np.ndarray) -> np.ndarray:
    table = open_version(project.state, searcher.generation.vectors)
    ids, scores = [], []
    for batch in table.search().select(["chunk_id", "vector"]).limit(None).to_batches(16_384):
        cosines = vectors @ batch["vector"].flatten().to_numpy().reshape(len(batch), -1).T
        best = np.argpartition(-cosines, min(10, len(batch)) - 1, axis=1)[:, :10]
        ids.append(batch["chunk_id"].to_numpy(zero_copy_only=False)[best])
        scores.append(np.take_along_axis(cosines, best, axis=1))
    return np.take_along_axis(np.hstack(ids), np.argsort(-np.hstack(scores), axis=1)[:, :10], 1)


def search(project: Project, synthetic: Synthetic) -> None:
    searcher = Searcher(project)

    def queries() -> tuple[list[str], np.ndarray]:
        seeds = synthetic.rng.integers(2**40, size=QUERIES)
        vectors = np.concatenate([synthetic.vectors(seed, 1) for seed in seeds])
        return synthetic.text(QUERIES, words=8).split("\n\n"), vectors

    def milliseconds(options: SearchOptions) -> str:
        """The model encodes each query. The search then takes a vector like the table's."""
        times = []
        for text, vector in zip(*queries(), strict=True):
            started = time.perf_counter()
            [query] = searcher.embedder.queries([text])
            encoded = time.perf_counter()
            next(searcher.search([replace(query, vector=vector)], options))
            times.append(1000 * (time.perf_counter() - np.array([encoded, started])))
        median, p95 = np.percentile(times, [50, 95], axis=0)
        return (
            f"{median[0]:.0f} and {p95[0]:.0f} ms; with the model {median[1]:.0f} and {p95[1]:.0f}"
        )

    milliseconds(SearchOptions())
    print(f"{searcher.generation.chunks:,} chunks, median and p95")
    for name, options in SEARCHES.items():
        print(f"{name}:", milliseconds(options), flush=True)
    texts, vectors = queries()
    embedded = zip(searcher.embedder.queries(texts), vectors, strict=True)
    found = searcher.search([replace(it, vector=to) for it, to in embedded], SEARCHES["Dense"])
    pairs = zip(found, exact_top_10(searcher, project, vectors), strict=True)
    recall = np.mean([hit.chunk_id in exact for hits, exact in pairs for hit in hits])
    print(f"Dense recall@10: {recall:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder with 20 GB free; it is reused")
    parser.add_argument("--chunks", type=int, default=1_000_000)
    parser.add_argument("--updates", type=int, default=25)
    options = parser.parse_args()
    (options.work / "docs").mkdir(parents=True, exist_ok=True)
    (options.work / "latechunk.toml").write_text('source.path = "docs"')
    project = Project.open(options.work / "latechunk.toml")
    synthetic = Synthetic(project.recipe.model.profile.dimensions)
    if not project.generations.live():
        build(project, synthetic, options.chunks)
    synthetic.rng = np.random.default_rng(project.generations.numbers()[-1])
    for number in range(options.updates):
        (options.work / f"docs/{number}.txt").write_text(synthetic.text(6))
        run = latechunk(options.work, "index")
        print(
            f"One document: {run.seconds:.1f} s, {run.reply['tokens_encoded']:,} tokens", flush=True
        )
    search(project, synthetic)


if __name__ == "__main__":
    main()
