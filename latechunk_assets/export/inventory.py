"""The rows that another store has, listed in a nameless temporary file: there may be millions."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from latechunk_assets.export.chunks import without_nul

ENTRY_FIELDS = ("chunk_id", "doc_id", "digest")
MEMORY_KIB = 128_000


class Inventory:
    def __init__(self, entries: Iterable[Sequence[str]]) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(
            f"""
            PRAGMA cache_size = -{MEMORY_KIB};
            CREATE TABLE entries (chunk_id PRIMARY KEY, doc_id, digest) WITHOUT ROWID;
            CREATE TABLE wanted (doc_id PRIMARY KEY) WITHOUT ROWID;
            """
        )
        self._database.executemany(
            "REPLACE INTO entries VALUES (?, ?, ?)",
            ((chunk_id, without_nul(doc_id), digest) for chunk_id, doc_id, digest in entries),
        )

    def count_documents(self, wanted: Iterable[str]) -> tuple[int, int]:
        """How many documents it has, and how many of them are wanted."""
        rows = ([without_nul(doc_id)] for doc_id in wanted)
        self._database.executemany("REPLACE INTO wanted VALUES (?)", rows)
        documents, kept = self._database.execute(
            "SELECT count(*), total(doc_id IN wanted) FROM (SELECT DISTINCT doc_id FROM entries)"
        ).fetchone()
        return documents, int(kept)

    def take(self, chunk_ids: Sequence[str]) -> dict[str, str]:
        """Strike these chunks off, and return the digests of those that it had."""
        among = f"FROM entries WHERE chunk_id IN ({','.join('?' * len(chunk_ids))})"
        digests = dict(self._database.execute(f"SELECT chunk_id, digest {among}", chunk_ids))
        self._database.execute(f"DELETE {among}", chunk_ids)
        return digests

    def remaining(self, at_once: int) -> Iterator[list[str]]:
        found = self._database.execute("SELECT chunk_id FROM entries")
        while rows := found.fetchmany(at_once):
            yield [chunk_id for (chunk_id,) in rows]

    def close(self) -> None:
        self._database.close()
