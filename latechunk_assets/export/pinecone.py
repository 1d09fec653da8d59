"""The folder of Parquet files that Pinecone imports as one namespace."""

import json
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from latechunk_assets.errors import LatechunkError
from latechunk_assets.export.chunks import Chunks
from latechunk_assets.export.files import plain_name, written_whole
from latechunk_assets.project import Project
from latechunk_assets.store.tables import Row

SCHEMA = pa.schema({"id": pa.string(), "values": pa.list_(pa.float32()), "metadata": pa.string()})
MOST_METADATA_BYTES = 40_000
# Within Pinecone's 10 GB for a file, even if every record has the most metadata.
BATCHES_IN_A_FILE = 16


def export_pinecone(project: Project, folder: Path, namespace: str) -> int:
    """Write `folder/namespace/0.parquet` and on, and return the number of chunks."""
    target = folder / plain_name(namespace)
    if target.exists():
        raise LatechunkError(f"{target} exists already. Delete it, or choose another --name.")
    chunks = Chunks(project)
    if not chunks:
        raise LatechunkError("Pinecone cannot import an empty index. Index some documents first.")
    files = groupby(enumerate(chunks.batches()), lambda each: each[0] // BATCHES_IN_A_FILE)
    with written_whole(target) as partial:
        partial.mkdir(parents=True)
        for number, batches in files:
            with pq.ParquetWriter(partial / f"{number}.parquet", SCHEMA) as writer:
                for _, batch in batches:
                    writer.write_batch(_records(batch))
    return len(chunks)


def _records(batch: pa.RecordBatch) -> pa.RecordBatch:
    metadata = [_metadata(row) for row in batch.drop_columns("vector").to_pylist()]
    return pa.record_batch([batch["chunk_id"], batch["vector"], metadata], schema=SCHEMA)


def _metadata(row: Row) -> str:
    # Pinecone takes no nulls.
    fields = {key: value for key, value in row.items() if value not in (None, [], "")}
    metadata = json.dumps(fields, ensure_ascii=False)
    if len(metadata.encode()) > MOST_METADATA_BYTES:
        raise LatechunkError(
            f"A chunk of {row['doc_id']} is over the 40 KB that Pinecone keeps with a vector. "
            "Lower chunker.max_tokens, or leave that document out."
        )
    return metadata
