"""A PostgreSQL table with a pgvector column, as a destination."""

import asyncio
import json
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import asyncpg
from pgvector.asyncpg import register_vector

from latechunk_assets.errors import LatechunkError, UsageError, first_line
from latechunk_assets.export.chunks import LATER_COLUMNS, without_nul
from latechunk_assets.export.inventory import ENTRY_FIELDS
from latechunk_assets.store.tables import Row

LONGEST_NAME = 63
SECONDS_TO_CONNECT = 20
ENTRIES_AT_ONCE = 10_000
COLUMN_TYPES = {
    "chunk_id": 'text COLLATE "C" PRIMARY KEY',
    "doc_id": "text NOT NULL",
    "start": "integer NOT NULL",
    "end": "integer NOT NULL",
    "text": "text NOT NULL",
    "page": "integer",
    "headings": "text[] NOT NULL",
    "digest": "text NOT NULL",
    "vector": "{schema}.vector({dimensions}) NOT NULL",
    "page_end": "integer",
    "table_header": "text NOT NULL DEFAULT ''",
}
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_COLUMNS = "SELECT array_agg(attname::text) FROM pg_attribute WHERE attrelid = to_regclass($1)"
_VECTOR_SCHEMA = """
    SELECT nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace
    WHERE extname = 'vector'
"""


@contextmanager
def open_destination(url: str, name: str) -> Iterator["Table"]:
    """All that is written in the block is one transaction, so readers see all of it or none."""
    # PostgreSQL would cut a longer name short, and so perhaps mean another table.
    if not name.isprintable() or not 0 < len(name.encode()) <= LONGEST_NAME:
        raise UsageError(f"{name!r} cannot name a table. Use 1 to {LONGEST_NAME} bytes of text.")
    with asyncio.Runner() as runner:
        try:
            connection = runner.run(_connect(url))
            try:
                runner.run(connection.execute(_BEGIN))
                yield Table(runner, connection, name)
                runner.run(connection.execute("COMMIT"))
            finally:
                connection.terminate()
        except (asyncpg.PostgresError, asyncpg.InterfaceError, ConnectionError) as error:
            cause = first_line(error).rstrip(".")
            raise LatechunkError(
                f"The export to PostgreSQL failed: {cause}. Mend that, and export again."
            ) from None


async def _connect(url: str) -> Any:
    # These errors quote parts of the URL, and of a malformed one that can be the password.
    try:
        return await asyncpg.connect(url, timeout=SECONDS_TO_CONNECT)
    except OSError as error:
        is_unknown_host = isinstance(error, socket.gaierror)
        cause = error.strerror if is_unknown_host else error.errno and os.strerror(error.errno)
        raise LatechunkError(
            f"Cannot reach PostgreSQL: {cause or 'no answer'}. Check the URL's host and port."
        ) from None
    except (ValueError, LookupError, OverflowError):
        raise UsageError(
            "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with the password's punctuation percent-encoded."
        ) from None


class Table:
    def __init__(self, runner: asyncio.Runner, connection: Any, name: str) -> None:
        self._run, self._connection, self._name = runner.run, connection, _quoted(name)
        self.label = f"table {self._name}"
        self._lock_name = name
        self._take_turn()
        self._value("CREATE EXTENSION IF NOT EXISTS vector")
        self._vector_schema = self._value(_VECTOR_SCHEMA)
        self._run(register_vector(connection, schema=self._vector_schema))

    def exists(self) -> bool:
        return bool(self._value("SELECT to_regclass($1) IS NOT NULL", self._name))

    def note(self) -> object:
        comment = self._value("SELECT obj_description(to_regclass($1), 'pg_class')", self._name)
        with suppress(ValueError):
            return json.loads(comment or "")
        return None

    def create(self, dimensions: int, note: dict[str, object]) -> None:
        columns = ", ".join(f"{_quoted(name)} {kind}" for name, kind in COLUMN_TYPES.items())
        columns = columns.format(schema=_quoted(self._vector_schema), dimensions=dimensions)
        self._value(f"CREATE TABLE {self._name} ({columns})")
        # COMMENT takes no parameters.
        comment = self._value("SELECT quote_literal($1::text)", json.dumps(note))
        self._value(f"COMMENT ON TABLE {self._name} IS {comment}")

    def upgrade(self) -> None:
        present = self._value(_COLUMNS, self._name)
        if missing := [name for name in LATER_COLUMNS if name not in present]:
            additions = ", ".join(f"ADD COLUMN {name} {COLUMN_TYPES[name]}" for name in missing)
            self._value(f"ALTER TABLE {self._name} {additions}")
            # That shuts readers out until its transaction ends, so it gets one of its own.
            self._value("COMMIT")
            self._value(_BEGIN)
            self._take_turn()

    def entries(self) -> Iterator[Sequence[str]]:
        self._value(f"DECLARE entries CURSOR FOR SELECT {','.join(ENTRY_FIELDS)} FROM {self._name}")
        while rows := self._run(self._connection.fetch(f"FETCH {ENTRIES_AT_ONCE} FROM entries")):
            yield from rows

    def upsert(self, rows: Sequence[Row]) -> None:
        columns = [_quoted(name) for name in COLUMN_TYPES]
        values = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
        updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
        statement = (
            f"INSERT INTO {self._name} AS chunk ({', '.join(columns)}) VALUES ({values}) "
            f"ON CONFLICT (chunk_id) DO UPDATE SET {updates}"
        )
        records = [[_storable(row[name]) for name in COLUMN_TYPES] for row in rows]
        self._run(self._connection.executemany(statement, records))

    def delete(self, chunk_ids: Sequence[str]) -> None:
        self._value(f"DELETE FROM {self._name} WHERE chunk_id = ANY($1)", chunk_ids)

    def _take_turn(self) -> None:
        """A second export to this table waits here until the first has ended."""
        lock = "SELECT pg_advisory_xact_lock(hashtext('latechunk'), hashtext($1))"
        self._value(lock, self._lock_name)

    def _value(self, statement: str, *parameters: object) -> Any:
        return self._run(self._connection.fetchval(statement, *parameters))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _storable(value: object) -> object:
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return without_nul(value) if isinstance(value, str) else value
