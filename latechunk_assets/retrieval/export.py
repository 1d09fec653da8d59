"""Every chunk of a generation, with its vector, as one Parquet file."""

from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from latechunk_assets.errors import LatechunkError
from latechunk_assets.project import Project
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS
from latechunk_assets.store.tables import write_parquet
from latechunk_assets.store.vector_table import open_version

ROWS_IN_A_GROUP = 8_192


def export_parquet(project: Project, file: Path) -> int:
    """Write the live generation, and return its number of chunks."""
    generation = project.generations.require_live()
    table = open_version(project.state, generation.vectors)
    columns = [*CHUNK_COLUMNS, "vector"]
    schema = pa.schema([table.schema.field(column) for column in columns])
    batches = table.search().select(columns).limit(None).to_batches(ROWS_IN_A_GROUP)
    # An earlier export stays whole until this one is.
    partial = file.with_name(f".{file.name}.partial")
    try:
        with partial.open("wb") as output:
            write_parquet(output, schema, batches)
        partial.replace(file)
    except OSError as error:
        raise LatechunkError(f"Cannot write {file}: {error.strerror}. Choose another.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
    return generation.chunks
