"""A text's chunks and their vectors, with no project. Nothing is stored."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from latechunk_assets.arrays import Floats
from latechunk_assets.choices import Method
from latechunk_assets.config import (
    DEFAULT_MODEL,
    ChunkerSettings,
    EmbeddingSettings,
    ModelSettings,
    Precision,
)
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.layouts.methods import Layouts, check_context
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.options import checked_query
from latechunk_assets.store.document_rows import chunk_document

_METHOD, _MAX_TOKENS = EmbeddingSettings().method, ChunkerSettings().max_tokens

Table = TypeVar("Table", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Chunk:
    start: int
    end: int
    text: str


class EmbeddedText(NamedTuple):
    chunks: list[Chunk]
    vectors: Floats
    """A unit-length row for each chunk."""


def embed_chunks(
    text: str,
    *,
    title: str = "",
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    method: Method = _METHOD,
    max_tokens: int = _MAX_TOKENS,
    precision: Precision = "auto",
) -> EmbeddedText:
    """Cut a text of any length into chunks, and embed each with the text around it."""
    _checked(EmbeddingSettings, method=method)
    chunker = _checked(ChunkerSettings, max_tokens=max_tokens)
    opened = _open(os.fspath(model), precision)
    layouts = opened.layouts
    check_context(opened.name, layouts.profile, method, max_tokens)
    document = Document("", _encodable(text), _encodable(title))
    spans = chunk_document(document, "", layouts.tokenizer, chunker).chunks
    if not spans:
        return EmbeddedText([], np.empty((0, layouts.profile.dimensions), np.float32))
    pooled = opened.encode(list(layouts.windows(method, document.title, document.text, spans)))
    chunks = [Chunk(span.start, span.end, text[span.start : span.end]) for span in spans]
    return EmbeddedText(chunks, np.concatenate(pooled))


def embed_query(
    query: str, *, model: str | os.PathLike[str] = DEFAULT_MODEL, precision: Precision = "auto"
) -> Floats:
    """A unit-length vector. Its dot product with a chunk's vector is their cosine."""
    query, opened = checked_query(query), _open(os.fspath(model), precision)
    vector: Floats = opened.encode([opened.layouts.query(query)])[0][0]
    return vector


class _OpenModel:
    def __init__(self, name: str, precision: Precision) -> None:
        settings = _checked(ModelSettings, name=name, precision=precision)
        self.name, self._precision = name, precision
        self._model, self._folder = open_model(settings)
        self.layouts = Layouts(load_tokenizer(self._folder), self._model.profile)

    def encode(self, windows: Sequence[Window]) -> list[Floats]:
        from latechunk_assets.encoding.networks.encoder import load_encoder  # Seconds, for torch.

        return load_encoder(self._model, self._folder, self._precision).encode(windows)


# Opening a model asks the hub for its revision, or hashes its folder.
_open = lru_cache(maxsize=4)(_OpenModel)


def _encodable(text: str) -> str:
    """Tokenizers refuse lone surrogates. Each becomes one "?", so that offsets stay true."""
    return text.encode(errors="replace").decode()


def _checked(table: type[Table], **values: object) -> Table:
    try:
        return table(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{problem['loc'][0]} cannot be {problem['input']!r}"
        raise UsageError(f"{cause}. {problem['msg']}.") from None
