"""What every export reads: the live generation's chunks and vectors, a batch at a time."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from latechunk_assets.project import Project
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS
from latechunk_assets.store.lance_table import open_version
from latechunk_assets.store.tables import CHUNKS

COLUMNS = (*CHUNK_COLUMNS, "vector")
ROWS_IN_A_BATCH = 8_192
# An index from an earlier release lacks these columns, and gives these values for them.
LATER_COLUMNS = {"page_end": None, "table_header": ""}


class Chunks:
    """They stay the same if a newer generation is published meanwhile."""

    def __init__(self, project: Project) -> None:
        self.generation = project.generations.require_live()
        self._table = open_version(project.state, self.generation.vectors)
        stored = self._table.schema
        self._missing = {name: it for name, it in LATER_COLUMNS.items() if name not in stored.names}
        self.schema = pa.schema(
            (CHUNKS if column in self._missing else stored).field(column) for column in COLUMNS
        )

    def __len__(self) -> int:
        return self.generation.chunks

    def batches(self, columns: Sequence[str] = COLUMNS) -> Iterator[pa.RecordBatch]:
        stored = [column for column in columns if column not in self._missing]
        query = self._table.search().select(stored).limit(None)
        for batch in filter(len, query.to_batches(ROWS_IN_A_BATCH)):
            yield pa.record_batch({column: self._column(batch, column) for column in columns})

    def _column(self, batch: pa.RecordBatch, name: str) -> pa.Array:
        if name not in self._missing:
            return batch[name]
        return pa.repeat(pa.scalar(self._missing[name], CHUNKS.field(name).type), len(batch))


def without_nul(text: str) -> str:
    """For PostgreSQL, whose text cannot hold that character. Offsets stay true."""
    return text.replace("\0", "\ufffd")
