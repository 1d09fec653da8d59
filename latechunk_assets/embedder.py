"""Vectors for documents, through the cache. The model is loaded only when a window is missing."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from latechunk_assets.arrays import Floats
from latechunk_assets.choices import Layout
from latechunk_assets.config import ModelSettings
from latechunk_assets.encoding.encoded import Encoded, Query
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.models.model_files import Model, load_tokenizer
from latechunk_assets.store.cache_uses import record_uses
from latechunk_assets.store.document_rows import ChunkedDocument, content_name
from latechunk_assets.store.model_pins import model_folder
from latechunk_assets.store.state import State
from latechunk_assets.store.vector_cache import VectorCache

if TYPE_CHECKING:
    from latechunk_assets.encoding.networks.encoder import Encoder
    from latechunk_assets.encoding.networks.readout import Readout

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


@dataclass(frozen=True, slots=True)
class Embedded:
    """A document, with an entry for each of its chunks."""

    source: ChunkedDocument
    vectors: Floats
    codes: list[bytes]
    window_keys: list[str]
    arithmetics: list[str]

    @classmethod
    def of(
        cls, source: ChunkedDocument, keys: Sequence[str], made: Mapping[str, Encoded]
    ) -> "Embedded":
        """From its windows, in order."""
        of_chunks = [key for key in keys for _ in made[key].codes]
        return cls(
            source,
            np.concatenate([made[key].vectors for key in keys]),
            [codes for key in keys for codes in made[key].codes],
            of_chunks,
            [made[key].arithmetic for key in of_chunks],
        )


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
        return load_encoder(self._model, folder, self._settings.precision, self._settings.device)

    @cached_property
    def readout(self) -> "Readout":
        from latechunk_assets.encoding.networks.readout import load_readout

        return load_readout(self.encoder, self.layouts)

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
        laid_out = ((source, self._keyed_windows(source, layout)) for source in sources)
        for group in _one_ahead(_groups(laid_out, lambda keyed: len(keyed[1]))):
            named = [(content_name(source.document), own) for source, own in group]
            record_uses(self._state, ((key, name) for name, own in named for key, _ in own))
            made = self._made([keyed for _, own in group for keyed in own], advance)
            for source, own in group:
                yield Embedded.of(source, [key for key, _ in own], made)

    def cached(self, sources: Iterable[ChunkedDocument], layout: Layout) -> Iterator[Embedded]:
        """Those of the documents for which nothing would have to be encoded."""
        laid_out = ((source, self._keyed_windows(source, layout)) for source in sources)
        for group in _groups(laid_out, lambda keyed: len(keyed[1])):
            made = self.cache.load(key for _, own in group for key, _ in own)
            for source, own in group:
                if all(key in made for key, _ in own):
                    yield Embedded.of(source, [key for key, _ in own], made)

    def recall(
        self, recorded: Iterable[tuple[ChunkedDocument, list[str]]], layout: Layout
    ) -> Iterator[Embedded]:
        """Documents for whose every chunk the window's key is on record, with no tokenizing."""
        for group in _groups(recorded, lambda key: TOKENS_IN_A_TYPICAL_CHUNK):
            made = self.cache.load(key for _, keys in group for key in keys)
            lost = []
            for source, keys in group:
                if not all(key in made for key in keys):
                    lost.append(source)
                    continue
                windows, place = [], 0
                while place < len(keys):
                    windows.append(keys[place])
                    place += len(made[keys[place]].codes)
                yield Embedded.of(source, windows, made)
            yield from self.embed(lost, layout)

    def queries(self, texts: Sequence[str]) -> list[Query]:
        """These are never stored."""
        windows = list(map(self.layouts.query, texts))
        made: dict[int, tuple[Floats, Floats]] = {}
        for batch in self.encoder.encode_in_batches(windows, self.readout.query):
            made |= batch
        return [
            Query(text, *made[number], self.layouts.query_offsets(text))
            for number, text in enumerate(texts)
        ]

    def _keyed_windows(self, source: ChunkedDocument, layout: Layout) -> list[tuple[str, Window]]:
        return [(self._model.window_key(it), it) for it in self.windows(source, layout)]

    def _made(
        self, windows: Sequence[tuple[str, Window]], advance: Callable[[int], object]
    ) -> dict[str, Encoded]:
        made = self.cache.load(key for key, _ in windows)
        missing = {key: window for key, window in windows if key not in made}
        self.usage.windows_cached += len(windows) - len(missing)
        advance(
            sum(len(it.pools) for _, it in windows) - sum(len(it.pools) for it in missing.values())
        )
        return made | self._encode(missing, advance) if missing else made

    def _encode(
        self, windows: dict[str, Window], advance: Callable[[int], object]
    ) -> dict[str, Encoded]:
        keys = list(windows)
        batches = self.encoder.encode_in_batches(list(windows.values()), self.readout.chunks)
        encoded: dict[str, Encoded] = {}
        unsaved: dict[str, Encoded] = {}
        packs = []
        started = saved = time.monotonic()
        for batch in batches:
            unsaved |= {keys[number]: made for number, made in batch.items()}
            advance(sum(len(made.codes) for made in batch.values()))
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


def _one_ahead(groups: Iterator[list[Item]]) -> Iterator[list[Item]]:
    """Read and tokenize the next group while the encoder works on this one."""
    with ThreadPoolExecutor(1) as ahead:
        group = next(groups, None)
        while group:
            following = ahead.submit(next, groups, None)
            yield group
            group = following.result()
