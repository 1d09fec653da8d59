"""The vectors and token codes that the model has made, under the hash of their window."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from latechunk_assets.encoding.encoded import Encoded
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
        packs = self._state.files(FOLDER, ".parquet")
        if self._keys_by_pack.keys() - packs:
            self._keys_by_pack, self._pack_of = {}, {}
        new = sorted(packs.keys() - self._keys_by_pack)
        for pack, keys in zip(new, for_each(self._read_keys, new), strict=True):
            if keys is not None:
                self._register(pack, keys)

    def save(self, windows: Mapping[str, Encoded], instead_of: Iterable[str] = ()) -> str:
        """Return the new pack's name. Every run reads every pack's keys, so few are better."""
        vectors = [each.vectors for each in windows.values()]
        offsets = np.cumsum([0, *(each.size for each in vectors)], dtype=np.int32)
        columns = {
            "window": list(windows),
            "values": pa.ListArray.from_arrays(offsets, np.concatenate(vectors, axis=None)),
            "codes": [each.codes for each in windows.values()],
            "arithmetic": [each.arithmetic for each in windows.values()],
        }
        return self._write(pa.table(columns), instead_of)

    def load(self, keys: Iterable[str]) -> dict[str, Encoded]:
        """What was made of these windows. One that is not here is left out."""
        wanted = set(keys)
        found = self._load_known(wanted)
        if len(found) < len(wanted):
            self.refresh()
            found |= self._load_known(wanted - found.keys())
        return found

    def keep_only(self, is_kept: Callable[[str], bool]) -> None:
        """Drop the other windows from the packs known so far, and gather small packs."""
        known = self._keys_by_pack
        alive = {pack: list(filter(is_kept, keys)) for pack, keys in known.items()}
        worn = [pack for pack in alive if len(alive[pack]) < len(known[pack]) or not known[pack]]
        small = [pack for pack in alive if len(alive[pack]) < FEW_WINDOWS]
        small = small if len(small) >= PACKS_MERGED else []
        groups = [small[at : at + PACKS_MERGED] for at in range(0, len(small), PACKS_MERGED)]
        for packs in groups + [[pack] for pack in worn if pack not in small]:
            kept: dict[str, Encoded] = {}
            for pack in filter(alive.get, packs):
                kept |= self._read_windows(pack, alive[pack])
            if kept:
                self.save(kept, instead_of=packs)
            else:
                self._delete(packs)

    def _load_known(self, keys: set[str]) -> dict[str, Encoded]:
        by_pack = defaultdict(list)
        for key in keys & self._pack_of.keys():
            by_pack[self._pack_of[key]].append(key)
        found: dict[str, Encoded] = {}
        for part in for_each(lambda pack: self._read_windows(pack, by_pack[pack]), by_pack):
            found |= part
        return found

    # A damaged pack is no loss: its windows count as missing and are encoded again.
    def _read_keys(self, pack: str) -> list[str] | None:
        """None if it cannot be reached just now. A pack of format 1 has no codes, and no use."""
        try:
            with self._state.open(pack) as file:
                table = pq.ParquetFile(file)
                if "codes" in table.schema_arrow.names:
                    return list(table.read(["window"], use_threads=False)[0].to_pylist())
        except OSError:
            return None
        except pa.ArrowInvalid:
            pass
        return []

    def _read_windows(self, pack: str, keys: list[str]) -> dict[str, Encoded]:
        data = pa.BufferReader(self._state.read(pack) or b"")
        with suppress(OSError, pa.ArrowInvalid):
            table = pq.ParquetFile(data).read(use_threads=False)
            rows = table.filter(pc.is_in(table["window"], pa.array(keys)))
            return {
                key.as_py(): Encoded(
                    values.values.to_numpy().reshape(len(codes), -1), codes.as_py(), made.as_py()
                )
                for key, values, codes, made in zip(*rows.columns, strict=True)
            }
        return {}

    def _write(self, table: pa.Table, instead_of: Iterable[str]) -> str:
        sink = pa.BufferOutputStream()
        pq.write_table(
            table, sink, compression="none", use_dictionary=False, write_statistics=False
        )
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
