"""Vectors for documents, through the cache. The model is loaded only when a window is missing."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from latechunk_assets.arrays import Floats
from latechunk_assets.choices import Layout
from latechunk_assets.config import ModelSettings
from latechunk_assets.encoding.layouts.methods import Layouts, chunk_vectors
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.models.model_files import Model, load_tokenizer
from latechunk_assets.store.document_rows import ChunkedDocument
from latechunk_assets.store.model_pins import model_folder
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import Row
from latechunk_assets.store.vector_cache import VectorCache

if TYPE_CHECKING:
    from latechunk_assets.encoding.networks.encoder import Encoder

# Windows are sorted by length within a group, and the cache is asked once for it.
GROUP_TOKENS = 200_000
TOKENS_IN_A_TYPICAL_CHUNK = 100
# An interrupted run loses about this much work at most.
SECONDS_BETWEEN_SAVES = 5

Item = TypeVar("Item")


@dataclass(slots=True)
class Usage:
    tokens_encoded: int = 0
    seconds_encoding: float = 0
    windows_encoded: int = 0
    windows_cached: int = 0
    tokens_needed: int = 0
    """What the model would have read with an empty cache."""


@dataclass(frozen=True, slots=True)
class Embedded:
    source: ChunkedDocument
    vectors: Floats
    window_keys: list[str]
    """The window that each chunk's vector came from."""
    parties_key: str | None


class Embedder:
    def __init__(self, state: State, model: Model, settings: ModelSettings) -> None:
        self._state, self._model, self._settings = state, model, settings
        self.usage = Usage()

    @cached_property
    def layouts(self) -> Layouts:
        folder = model_folder(self._state, self._model, weights=False)
        return Layouts(load_tokenizer(folder), self._model.profile)

    @cached_property
    def encoder(self) -> "Encoder":
        from latechunk_assets.encoding.networks.encoder import load_encoder  # Seconds, for torch.

        folder = model_folder(self._state, self._model, weights=True)
        return load_encoder(self._model, folder, self._settings.precision)

    @cached_property
    def cache(self) -> VectorCache:
        return VectorCache(self._state)

    def windows(self, source: ChunkedDocument, layout: Layout) -> list[Window]:
        document = source.document
        return list(self.layouts.windows(layout, document.title, document.text, source.chunks))

    def embed(
        self,
        sources: Iterable[ChunkedDocument],
        layout: Layout,
        advance: Callable[[int], object] = lambda chunks: None,
    ) -> Iterator[Embedded]:
        """Each document that has chunks, with their vectors. `advance` hears of chunks done."""
        laid_out = ((source, self.windows(source, layout)) for source in sources)
        for group in _groups(laid_out, len):
            windows = [window for _, own in group for window in own]
            chunks = sum(len(source.chunk_rows) for source, _ in group)
            advance(chunks - sum(len(it.pools) for it in windows))  # Parties are not chunks.
            found = iter(self._keyed_vectors(windows, advance))
            for source, own in group:
                keyed, chunks = [next(found) for _ in own], len(source.chunk_rows)
                keys = [key for key, pooled in keyed for _ in pooled]
                vectors = chunk_vectors([pooled for _, pooled in keyed], chunks)
                yield Embedded(source, vectors, keys[:chunks], next(iter(keys[chunks:]), None))

    def recall(
        self, recorded: Iterable[tuple[ChunkedDocument, list[Row]]], layout: Layout
    ) -> Iterator[tuple[ChunkedDocument, Floats]]:
        """The vectors of documents whose windows' keys are on record, with no tokenizing."""
        for group in _groups(recorded, lambda row: TOKENS_IN_A_TYPICAL_CHUNK):
            keys = [_recorded_keys(rows) for _, rows in group]
            cached = self.cache.load(key for own in keys for key in own)
            lost = []
            for (source, rows), own in zip(group, keys, strict=True):
                if not all(key in cached for key in own):
                    lost.append(source)
                    continue
                pooled, place = [], 0
                while place < len(own):
                    pooled.append(cached[own[place]])
                    place += len(pooled[-1])
                yield source, chunk_vectors(pooled, len(rows))
            yield from ((each.source, each.vectors) for each in self.embed(lost, layout))

    def embed_labelled_queries(
        self, queries: Sequence[str], advance: Callable[[int], object]
    ) -> Floats:
        """Evaluations repeat their queries. Those of a search are never stored."""
        windows = [self.layouts.query(query) for query in queries]
        return np.concatenate([vectors for _, vectors in self._keyed_vectors(windows, advance)])

    def embed_queries(self, queries: Sequence[str]) -> Floats:
        return np.concatenate(self.encoder.encode([self.layouts.query(each) for each in queries]))

    def _keyed_vectors(
        self, windows: Sequence[Window], advance: Callable[[int], object]
    ) -> list[tuple[str, Floats]]:
        keys = [self._model.window_key(window) for window in windows]
        vectors = self.cache.load(keys)
        missing = {key: it for key, it in zip(keys, windows, strict=True) if key not in vectors}
        self.usage.tokens_needed += sum(map(len, windows))
        self.usage.windows_cached += len(windows) - len(missing)
        advance(
            sum(len(it.pools) for it in windows) - sum(len(it.pools) for it in missing.values())
        )
        if missing:
            vectors |= self._encode(missing, advance)
        return [(key, vectors[key]) for key in keys]

    def _encode(
        self, windows: dict[str, Window], advance: Callable[[int], object]
    ) -> dict[str, Floats]:
        from latechunk_assets.encoding.networks.encoder import pool

        keys, batches = list(windows), self.encoder.encode_in_batches(list(windows.values()), pool)
        encoded: dict[str, Floats] = {}
        unsaved: dict[str, Floats] = {}
        packs = []
        started = saved = time.monotonic()
        for batch in batches:
            unsaved |= {keys[number]: vectors for number, vectors in batch.items()}
            advance(sum(map(len, batch.values())))
            is_last = len(encoded) + len(unsaved) == len(windows)
            if is_last or time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                packs.append(self.cache.save(unsaved))
                encoded |= unsaved
                unsaved, saved = {}, time.monotonic()
        if len(packs) > 1:
            self.cache.save(encoded, instead_of=packs)
        self.usage.tokens_encoded += sum(map(len, windows.values()))
        self.usage.windows_encoded += len(windows)
        self.usage.seconds_encoding += time.monotonic() - started
        return encoded


def _groups(
    documents: Iterable[tuple[ChunkedDocument, list[Item]]], tokens_in: Callable[[Item], int]
) -> Iterator[list[tuple[ChunkedDocument, list[Item]]]]:
    group, tokens = [], 0
    for source, parts in documents:
        if parts:
            group.append((source, parts))
            tokens += sum(map(tokens_in, parts))
        if tokens >= GROUP_TOKENS:
            yield group
            group, tokens = [], 0
    if group:
        yield group


def _recorded_keys(rows: Sequence[Row]) -> list[str]:
    """A window's key for each vector that was pooled."""
    return [row["window_key"] for row in rows] + list(filter(None, [rows[0]["parties_key"]]))
