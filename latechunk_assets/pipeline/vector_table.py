"""Makes a vector table hold exactly the chunks of a drafted generation."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress

from latechunk_assets.arrays import unit_length
from latechunk_assets.errors import LatechunkError, first_line
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import ChunkedDocument, chunked_documents, versions
from latechunk_assets.store.generations import table_folder
from latechunk_assets.store.lance_table import (
    KEYWORDS,
    LANCE_ERRORS,
    TableWriter,
    index_copies,
    open_version,
    rows_by_version,
)
from latechunk_assets.store.records import Generation, VectorVersion, is_due, now
from latechunk_assets.store.state import State

# Each update of its indices leaves the old ones in a table. A new table sheds them.
MOST_INDEX_COPIES = 30


def next_version(project: Project) -> VectorVersion:
    """The newest table of this recipe that is still fit to write to, or else a new one."""
    tag, generations = f"g{uuid.uuid4().hex}", project.generations
    for known in filter(None, [project.receipts.draft(), *reversed(generations.all())]):
        if known.recipe == project.recipe and generations.is_whole(known):
            last = known.vectors
            if index_copies(project.state, last) < MOST_INDEX_COPIES and not is_due(last.purge_at):
                return last.model_copy(update={"tag": tag, "writes": last.writes + 1})
            break
    return _in_new_table(project, tag)


def write_table(stages: Stages, draft: Generation) -> VectorVersion:
    """Compare the table's head with the shards, mend the difference, and tag the result.

    Nothing is assumed about the head, so a crash leaves nothing to undo. If another publisher
    wrote in between, the tagged rows are not the wanted ones, and a table of our own settles it.
    """
    project, state = stages.project, stages.project.state
    wanted = chunks_by_version(state, draft)
    version = draft.vectors
    if version.writes > 1:
        with suppress(*LANCE_ERRORS):  # A conflicting commit, or a damaged table.
            written = _mend(stages, draft, version, wanted)
            if rows_by_version(open_version(state, written)) == wanted:
                return written
        version = _in_new_table(project, version.tag)
    try:
        return _mend(stages, draft, version, wanted)
    except LANCE_ERRORS as error:
        state.delete_all(table_folder(version.table))
        raise LatechunkError(
            f"Cannot write the vector table: {first_line(error)}. "
            f"Check the free space in {state.location}."
        ) from None


def chunks_by_version(state: State, generation: Generation) -> dict[str, int]:
    names = [shard.token_spans.table for shard in generation.shards.values()]
    return tables.count_values(it for name in names for it in tables.scan(state, name, ["version"]))


def _in_new_table(project: Project, tag: str) -> VectorVersion:
    name = f"{project.recipe.fingerprint[:12]}-{uuid.uuid4().hex[:8]}"
    return VectorVersion(table=name, tag=tag, writes=1, purge_at=None)


def _mend(
    stages: Stages, draft: Generation, version: VectorVersion, wanted: dict[str, int]
) -> VectorVersion:
    project, recipe = stages.project, draft.recipe
    dimensions = recipe.embedding.dimensions or recipe.model.profile.dimensions
    writer = TableWriter(project.state, version.table, dimensions)
    present = writer.rows_by_version()
    # The deadline is saved before the rows go, or a crash in between would keep their text.
    deadline = f"{table_folder(version.table)}/purge.json"
    if unwanted := [each for each, rows in present.items() if wanted.get(each) != rows]:
        project.state.create(
            deadline, version.model_copy(update={"purge_at": now() + project.keep})
        )
        writer.delete(unwanted)
    if saved := project.state.load(deadline, VectorVersion):
        version = version.model_copy(update={"purge_at": saved.purge_at})
    missing = {each for each, rows in wanted.items() if present.get(each) != rows}
    writer.add(_rows(stages, draft, missing, sum(wanted[each] for each in missing)))
    writer.update_indices(recipe.language, version.writes)
    writer.tag(version.tag)
    return version


def _rows(
    stages: Stages, draft: Generation, missing: Collection[str], total: int
) -> Iterator[tables.Row]:
    recipe, embedder = draft.recipe, stages.embedder
    recorded = _recorded(stages.project.state, draft, missing)
    with progress("Writing", total, "chunks") as bar:
        for source, full_vectors in embedder.recall(recorded, recipe.embedding.method):
            document = source.document
            heads = embedder.layouts.heads(document.title, document.text)
            vectors = unit_length(full_vectors, recipe.embedding.dimensions)
            for row, chunk, vector in zip(source.chunk_rows, source.chunks, vectors, strict=True):
                text = document.text[chunk.start : chunk.end]
                yield row | {
                    "path": source.path,
                    "text": text,
                    KEYWORDS: f"{heads.keywords(chunk)}\n{text}",
                    "head": heads.above([chunk], whole_document=len(vectors) == 1),
                    "model": recipe.model.revision,
                    "vector": vector,
                }
            bar.update(len(vectors))


def _recorded(
    state: State, draft: Generation, wanted: Collection[str]
) -> Iterator[tuple[ChunkedDocument, list[tables.Row]]]:
    """The documents with these versions, each with the record of its windows."""
    for shard in draft.shards.values():
        raw = shard.raw_documents
        doc_ids = [it for it, version in versions(state, raw).items() if version in wanted]
        records = tables.RowsByDocument(
            state, shard.late_chunked_vectors.table, doc_ids, ["window_key", "parties_key"]
        )
        for source in chunked_documents(state, raw, shard.token_spans, doc_ids):
            yield source, records[source.document.doc_id]
