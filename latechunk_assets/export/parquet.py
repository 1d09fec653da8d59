"""Every chunk of a generation, with its vector, as one Parquet file."""

from pathlib import Path

from latechunk_assets.export.chunks import Chunks
from latechunk_assets.export.files import written_whole
from latechunk_assets.project import Project
from latechunk_assets.store.tables import write_parquet


def export_parquet(project: Project, file: Path) -> int:
    """Write the live generation, and return its number of chunks."""
    chunks = Chunks(project)
    with written_whole(file) as partial, partial.open("wb") as output:
        write_parquet(output, chunks.schema, chunks.batches())
    return len(chunks)
