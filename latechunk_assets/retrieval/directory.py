"""A generation's documents, held in memory: what each is, and which of them a filter allows."""

import json
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latechunk_assets.retrieval.filters import Filter, Scope
from latechunk_assets.retrieval.metadata_column import Mask, MetadataColumn
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.path_column import PathColumn
from latechunk_assets.retrieval.values import as_text
from latechunk_assets.store.document_rows import document_columns
from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import count_values, scan

# A filter's result takes a byte a document, and some forty more as a set of ids.
MASKS_KEPT = 256
SETS_KEPT = 16
_COLUMNS = ["doc_id", "path", "title", "metadata"]


class Description(NamedTuple):
    path: str
    title: str
    metadata: Mapping[str, Any]


class Directory:
    """Threads may share it. Each part is read when it is first needed."""

    def __init__(self, state: State, generation: Generation) -> None:
        self._state, self._generation = state, generation
        self._loading = threading.Lock()
        self._loaded: pa.Table | None = None
        self._mask = lru_cache(MASKS_KEPT)(self._find)
        self._ids = lru_cache(SETS_KEPT)(self._list)
        self._notes = lru_cache(MASKS_KEPT)(self._explain)

    def allowed(self, options: SearchOptions) -> frozenset[str] | None:
        """The ids of the documents to search, or None for all.

        Equal filters get the same object, so a caller may keep what it derives from it.
        """
        ids = self._ids(options.filters) if options.filters else None
        if ids is None or options.doc_ids is None:
            return options.doc_ids if ids is None else ids
        return ids & options.doc_ids

    def notes(self, options: SearchOptions) -> tuple[str, ...]:
        """Which parts of a request's filter can match nothing. It tells only of the scope."""
        return () if options.filter == Filter() else self._notes(options.scope, options.filter)

    def describe(self, doc_id: str) -> Description:
        number = self._numbers[doc_id]
        path, title, metadata = (self._table[name][number].as_py() for name in _COLUMNS[1:])
        return Description(path, title or "", json.loads(metadata))

    def holds(self, scope: Scope, doc_id: str) -> bool:
        number = self._numbers.get(doc_id)
        return number is not None and bool(self._mask(scope)[number])

    def covered(self, scope: Scope, paths: Sequence[str]) -> set[str]:
        """Those of these paths that a scope covers, with every document read from them.

        A file that gave no document has no metadata, so only patterns can cover it.
        """
        inside, outside = self._mask(scope), ~self._mask(scope)
        covered = self._files_among(paths, inside)
        if not any(each.conditions for each in scope):
            # A path that could not be read may be a folder, which `!name/` leaves out.
            columns = PathColumn.of(paths), PathColumn.of(f"{path}/" for path in paths)
            masks = [it.matching(each.paths or (), self._paths) for each in scope for it in columns]
            covered.update(compress(paths, np.all(masks, axis=0)))
        return covered - self._files_among(paths, outside)

    def column(self, name: Literal["doc_id", "path"], scope: Scope) -> list[str]:
        return list(self._table[name].filter(self._mask(scope)).to_pylist())

    def size(self, scope: Scope) -> tuple[int, int]:
        """The numbers of documents and of chunks in a scope."""
        return int(self._mask(scope).sum()), int(self._chunk_counts[self._mask(scope)].sum())

    def values(self, scope: Scope) -> dict[str, dict[str, int]]:
        """How many documents in a scope have each value, by key."""
        counts = {key: column.counts(self._mask(scope)) for key, column in self._metadata.items()}
        return {key: values for key, values in counts.items() if values}

    def load(self) -> None:
        """Read now what the first filter would wait for."""
        _ = self._numbers, self._paths, self._metadata

    def _files_among(self, paths: Sequence[str], documents: Mask) -> set[str]:
        files = self._table["path"].filter(documents)
        return set(files.filter(pc.is_in(files, pa.array(paths, files.type))).unique().to_pylist())

    def _list(self, scope: Scope) -> frozenset[str] | None:
        mask = self._mask(scope)
        return None if mask.all() else frozenset(self._doc_ids[mask].tolist())

    def _find(self, scope: Scope) -> Mask:
        """Each filter sees only what those before it left."""
        if not scope:
            return np.ones(len(self._table), np.bool_)
        mask, last = self._mask(scope[:-1]).copy(), scope[-1]
        if last.paths is not None:
            mask[mask.copy()] = self._paths.among(mask).matching(last.paths)
        for condition in last.conditions:
            column = self._metadata.get(condition.key)
            mask &= column.meeting(condition) if column else False
        return mask

    def _explain(self, scope: Scope, asked: Filter) -> tuple[str, ...]:
        notes = []
        if asked.paths:
            unmatched = self._paths.among(self._mask(scope)).unmatched(asked.paths)
            notes += [f"No file matches the path {pattern!r}." for pattern in unmatched]
            if all(pattern.startswith("!") for pattern in asked.paths):
                notes.append("These paths only leave files out. Add the path '*' for the rest.")
        for key in (condition.key for condition in asked.conditions):
            if key not in self._metadata or not self._metadata[key].is_held_by(self._mask(scope)):
                notes.append(f"No document has the metadata key {key!r}.")
        if not notes and not self._mask((*scope, asked)).any():
            notes.append("No document passes the filters.")
        return tuple(notes)

    @property
    def _table(self) -> pa.Table:
        with self._loading:
            if self._loaded is None:
                self._loaded = document_columns(self._state, self._generation, _COLUMNS)
            return self._loaded

    @cached_property
    def _doc_ids(self) -> np.ndarray:
        return np.array(self._table["doc_id"].to_pylist(), object)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {doc_id: number for number, doc_id in enumerate(self._doc_ids)}

    @cached_property
    def _chunk_counts(self) -> np.ndarray:
        names = [shard.token_spans.table for shard in self._generation.shards.values()]
        counts = count_values(it for name in names for it in scan(self._state, name, ["doc_id"]))
        return np.array([counts.get(doc_id, 0) for doc_id in self._doc_ids])

    @cached_property
    def _paths(self) -> PathColumn:
        return PathColumn.of(self._table["path"].to_pylist())

    @cached_property
    def _metadata(self) -> dict[str, MetadataColumn]:
        by_key: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        for number, metadata in enumerate(self._table["metadata"].to_pylist()):
            for key, value in json.loads(metadata).items():
                by_key[key][number] = value
        return {as_text(key): MetadataColumn(len(self._table), it) for key, it in by_key.items()}
