"""Every vector that the model has made, under the hash of its window. It holds no text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from latechunk_assets.arrays import Floats
from latechunk_assets.store.state import State, for_each, new_name

FOLDER = "vectors"
FEW_WINDOWS = 16
PACKS_MERGED = 16


class VectorCache:
    """Immutable Parquet packs, with a row for each window."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._keys_by_pack: dict[str, list[str]] = {}
        self._pack_of: dict[str, str] = {}
        self.refresh()

    def __contains__(self, key: str) -> bool:
        return key in self._pack_of

    def refresh(self) -> None:
        """Take in what other processes have saved or pruned."""
        packs = self._state.files(FOLDER)
        if self._keys_by_pack.keys() - packs:
            self._keys_by_pack, self._pack_of = {}, {}
        new = sorted(packs.keys() - self._keys_by_pack)
        for pack, keys in zip(new, for_each(self._read_keys, new), strict=True):
            if keys:
                self._register(pack, keys)

    def save(self, vectors: Mapping[str, Floats], instead_of: Iterable[str] = ()) -> str:
        """Return the new pack's name. Every run reads every pack's keys, so few are better."""
        flat = np.concatenate([each.ravel() for each in vectors.values()])
        offsets = np.cumsum([0, *(each.size for each in vectors.values())], dtype=np.int32)
        columns = {
            "window": list(vectors),
            "dimensions": [each.shape[1] for each in vectors.values()],
            "values": pa.ListArray.from_arrays(offsets, flat),
        }
        return self._write(pa.table(columns), instead_of)

    def load(self, keys: Iterable[str]) -> dict[str, Floats]:
        """The vectors of these windows. One that is not here is left out."""
        wanted = set(keys)
        found = self._load_known(wanted)
        if len(found) < len(wanted):
            self.refresh()
            found |= self._load_known(wanted - found.keys())
        return found

    def prune(self, packs: Iterable[str], keep: Collection[str]) -> None:
        """Gather what is kept of those packs that are small, or half of which is not kept."""
        known = {it: self._keys_by_pack[it] for it in packs if it in self._keys_by_pack}
        alive = {pack: [key for key in keys if key in keep] for pack, keys in known.items()}
        small = [pack for pack in alive if len(alive[pack]) < FEW_WINDOWS]
        worn = [it for it in alive if len(alive[it]) * 2 <= len(known[it])]
        chosen = sorted({*worn, *small} if len(small) >= PACKS_MERGED else worn)
        for start in range(0, len(chosen), PACKS_MERGED):
            merged = chosen[start : start + PACKS_MERGED]
            if vectors := self.load(key for pack in merged for key in alive[pack]):
                self.save(vectors, instead_of=merged)
            else:
                self._delete(merged)

    def _load_known(self, keys: set[str]) -> dict[str, Floats]:
        by_pack = defaultdict(list)
        for key in keys & self._pack_of.keys():
            by_pack[self._pack_of[key]].append(key)
        found: dict[str, Floats] = {}
        for part in for_each(lambda pack: self._read_vectors(pack, by_pack[pack]), by_pack):
            found |= part
        return found

    # A damaged pack is no loss: its windows count as missing and are encoded again.
    def _read_keys(self, pack: str) -> list[str]:
        with suppress(OSError, pa.ArrowInvalid), self._state.open(pack) as file:
            return list(pq.ParquetFile(file).read(["window"], use_threads=False)[0].to_pylist())
        return []

    def _read_vectors(self, pack: str, keys: list[str]) -> dict[str, Floats]:
        data = pa.BufferReader(self._state.read(pack) or b"")
        with suppress(OSError, pa.ArrowInvalid):
            table = pq.ParquetFile(data).read(use_threads=False)
            rows = table.filter(pc.is_in(table["window"], pa.array(keys)))
            return {
                key.as_py(): values.values.to_numpy().reshape(-1, width.as_py())
                for key, width, values in zip(*rows.columns, strict=True)
            }
        return {}

    def _write(self, table: pa.Table, instead_of: Iterable[str]) -> str:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="none", use_dictionary=False)
        pack = new_name(FOLDER)
        self._state.write(pack, sink.getvalue().to_pybytes())
        self._delete(instead_of)
        self._register(pack, table["window"].to_pylist())
        return pack

    def _delete(self, packs: Iterable[str]) -> None:
        for pack in packs:
            self._state.delete(pack)
            for key in self._keys_by_pack.pop(pack, []):
                if self._pack_of.get(key) == pack:
                    del self._pack_of[key]

    def _register(self, pack: str, keys: list[str]) -> None:
        self._keys_by_pack[pack] = keys
        self._pack_of.update(dict.fromkeys(keys, pack))
