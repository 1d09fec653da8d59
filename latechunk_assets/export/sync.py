"""Makes another vector store hold exactly the live generation, by writing what differs.

Each row there has a digest of all its fields, and nothing else is remembered between exports. So
whatever an interrupted export left, the next one sees and mends.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from latechunk_assets.errors import LatechunkError
from latechunk_assets.export.chunks import LATER_COLUMNS, Chunks
from latechunk_assets.export.inventory import Inventory
from latechunk_assets.export.ownership_note import Embedding
from latechunk_assets.fingerprint import fingerprint_bytes
from latechunk_assets.pipeline.catalog import MANY_DOCUMENTS
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store.tables import Row

ROWS_IN_A_REQUEST = 256


class Destination(Protocol):
    """A table or a collection in another store."""

    label: str
    """How to speak of it. Never its URL, which may have a password."""

    def exists(self) -> bool: ...

    def note(self) -> object:
        """The JSON value that is kept with it, if any."""

    def create(self, dimensions: int, note: dict[str, object]) -> None: ...

    def upgrade(self) -> None:
        """Make room for the fields that an earlier release did not export."""

    def entries(self) -> Iterable[Sequence[str]]:
        """The `ENTRY_FIELDS` of each row."""

    def upsert(self, rows: Sequence[Row]) -> None: ...

    def delete(self, chunk_ids: Sequence[str]) -> None: ...


@dataclass(slots=True)
class Changes:
    generation: int
    chunks: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0


def synchronize(
    project: Project, destination: Destination, *, allow_shrink: bool = False
) -> Changes:
    chunks = Chunks(project)
    _claim(destination, Embedding.of(chunks.generation.recipe))
    changes = Changes(chunks.generation.number, len(chunks))
    with closing(Inventory(destination.entries())) as inventory:
        if not allow_shrink:
            _refuse_sudden_loss(destination, inventory, chunks)
        with progress("Exporting", len(chunks), "chunks") as bar:
            for rows in _requests(chunks):
                stored = inventory.take([row["chunk_id"] for row in rows])
                differing = [row for row in rows if stored.get(row["chunk_id"]) != row["digest"]]
                if differing:
                    destination.upsert(differing)
                added = len(rows) - len(stored)
                changes.added += added
                changes.changed += len(differing) - added
                changes.unchanged += len(rows) - len(differing)
                bar.update(len(rows))
        # Last, so that a passage's old text goes only when its new text is there.
        for chunk_ids in inventory.remaining(ROWS_IN_A_REQUEST):
            destination.delete(chunk_ids)
            changes.removed += len(chunk_ids)
    return changes


def _claim(destination: Destination, ours: Embedding) -> None:
    if not destination.exists():
        destination.create(ours.dimensions, ours.to_note())
    elif (theirs := Embedding.from_note(destination.note())) is None:
        raise LatechunkError(
            f"The {destination.label} was not made by latechunk. Choose another --name."
        )
    elif differences := ours.differences(theirs):
        raise LatechunkError(
            f"The {destination.label} holds vectors that cannot be compared with the index's "
            f"(they differ in {', '.join(differences)}). Choose another --name, or drop it first."
        )
    else:
        destination.upgrade()


def _refuse_sudden_loss(destination: Destination, inventory: Inventory, chunks: Chunks) -> None:
    """Two projects that export under one name would delete each other's rows."""
    batches = chunks.batches(["doc_id"])
    doc_ids = (each for batch in batches for each in batch["doc_id"].unique().to_pylist())
    documents, kept = inventory.count_documents(doc_ids)
    loses_most = documents >= MANY_DOCUMENTS and kept < documents / 2
    if loses_most or (documents and chunks and not kept):
        raise LatechunkError(
            f"The {destination.label} would lose {documents - kept:,} of its {documents:,} "
            "documents. If it is another project's, choose another --name. If they are really "
            "gone, add --allow-shrink."
        )


def _requests(chunks: Chunks) -> Iterator[list[Row]]:
    for batch in chunks.batches():
        for start in range(0, len(batch), ROWS_IN_A_REQUEST):
            yield _rows(batch.slice(start, ROWS_IN_A_REQUEST))


def _rows(batch: pa.RecordBatch) -> list[Row]:
    """A chunk keeps its id when its offsets or its vector change, so the digest covers those."""
    rows: list[Row] = batch.drop_columns("vector").to_pylist()
    vectors = batch["vector"].flatten().to_numpy().reshape(len(rows), -1)
    for row, vector in zip(rows, vectors, strict=True):
        # While they are empty, a row that an earlier release wrote without them is the same row.
        fields = {name: it for name, it in row.items() if it or name not in LATER_COLUMNS}
        digest = fingerprint_bytes(json.dumps(fields).encode() + vector.tobytes())
        row.update(digest=digest, vector=vector)
    return rows
