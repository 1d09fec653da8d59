"""What every export reads: the live generation's chunks and vectors, a batch at a time."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from latechunk_assets.project import Project
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS
from latechunk_assets.store.lance_table import open_version

COLUMNS = (*CHUNK_COLUMNS, "vector")
ROWS_IN_A_BATCH = 8_192


class Chunks:
    """They stay the same if a newer generation is published meanwhile."""

    def __init__(self, project: Project) -> None:
        self.generation = project.generations.require_live()
        self._table = open_version(project.state, self.generation.vectors)
        self.schema = pa.schema([self._table.schema.field(column) for column in COLUMNS])

    def __len__(self) -> int:
        return self.generation.chunks

    def batches(self, columns: Sequence[str] = COLUMNS) -> Iterator[pa.RecordBatch]:
        query = self._table.search().select(list(columns)).limit(None)
        return (batch for batch in query.to_batches(ROWS_IN_A_BATCH) if batch.num_rows)


def without_nul(text: str) -> str:
    """For PostgreSQL, whose text cannot hold that character. Offsets stay true."""
    return text.replace("\0", "\ufffd")
