"""Makes a vector table hold exactly the chunks of a drafted generation."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress

from latechunk_assets.arrays import unit_length
from latechunk_assets.embedder import Embedded
from latechunk_assets.encoding.layouts.head import under_header
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.errors import LatechunkError, first_line
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import ChunkedDocument, chunked_documents, versions
from latechunk_assets.store.keywords import chunk_keywords, name_words
from latechunk_assets.store.lance_files import table_folder
from latechunk_assets.store.lance_table import (
    KEYWORDS,
    LANCE_ERRORS,
    TableWriter,
    open_version,
    rows_by_version,
)
from latechunk_assets.store.records import Generation, Recipe, VectorVersion, now
from latechunk_assets.store.state import State


def new_table(project: Project) -> VectorVersion:
    name = f"{project.recipe.fingerprint[:12]}-{uuid.uuid4().hex[:8]}"
    return VectorVersion(table=name, tag=new_tag(), writes=1, purge_at=None)


def new_tag() -> str:
    return f"g{uuid.uuid4().hex}"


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
        version = new_table(project)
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


def _mend(
    stages: Stages, draft: Generation, version: VectorVersion, wanted: dict[str, int]
) -> VectorVersion:
    project, recipe = stages.project, draft.recipe
    dimensions = recipe.embedding.dimensions or recipe.model.profile.dimensions
    writer = TableWriter.open(
        project.state, version.table, None if version.keywords_only else dimensions
    )
    present = writer.rows_by_version()
    if unwanted := [each for each, rows in present.items() if wanted.get(each) != rows]:
        writer.delete(unwanted)
        version = version.model_copy(update={"purge_at": version.purge_at or now() + project.keep})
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
        if draft.vectors.keywords_only:
            for source, _ in recorded:
                yield from keyword_rows(source)
                bar.update(len(source.chunk_rows))
            return
        for embedded in embedder.recall(recorded, recipe.embedding.method):
            yield from vector_rows(embedded, embedder.layouts, recipe)
            bar.update(len(embedded.vectors))


def vector_rows(embedded: Embedded, layouts: Layouts, recipe: Recipe) -> Iterator[tables.Row]:
    source = embedded.source
    heads, chunks = layouts.heads(source.document.title, source.document.text), source.chunks
    vectors = unit_length(embedded.vectors, recipe.embedding.dimensions)
    for at, row in enumerate(keyword_rows(source)):
        yield row | {
            "head": heads.above([chunks[at]], is_brief=at == 0, is_alone=len(chunks) == 1),
            "model": recipe.model.revision,
            "vector": vectors[at],
            "codes": embedded.codes[at],
        }


def keyword_rows(source: ChunkedDocument) -> Iterator[tables.Row]:
    """A chunk is also found by its file's name, its title, its headings and its table's header."""
    document = source.document
    # A row of a JSONL file is not about that file's name.
    name = name_words(source.path) if source.path == document.doc_id else ""
    for row, chunk in zip(source.chunk_rows, source.chunks, strict=True):
        text = document.text[chunk.start : chunk.end]
        labels = dict.fromkeys([name, document.title, *chunk.headings])
        keywords = chunk_keywords(labels, under_header(chunk.table_header, text))
        yield row | {"path": source.path, "text": text, KEYWORDS: keywords}


def _recorded(
    state: State, draft: Generation, wanted: Collection[str]
) -> Iterator[tuple[ChunkedDocument, list[str]]]:
    """The documents with these versions, each with the key of each chunk's window."""
    for shard in draft.shards.values():
        raw = shard.raw_documents
        doc_ids = [it for it, version in versions(state, raw).items() if version in wanted]
        records = tables.RowsByDocument(
            state, shard.late_chunked_vectors.table, doc_ids, ["window_key"]
        )
        for source in chunked_documents(state, raw, shard.token_spans, doc_ids):
            yield source, [row["window_key"] for row in records[source.document.doc_id]]
