"""What an update would cost. Nothing here encodes, or changes the index."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.pipeline.raw_documents.ingest import known_files
from latechunk_assets.pipeline.raw_documents.readings import Readings
from latechunk_assets.pipeline.raw_documents.sources import ShardSource, as_read
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import chunk_document, document_from


def tokens_to_encode(project: Project, plan: Plan) -> int:
    recipe, state = project.recipe, project.state
    embedder = Embedder(state, recipe.model, project.settings.model)
    live = project.generations.live_if_whole()
    readings = Readings(state)
    missing: dict[str, int] = {}
    with FileReader() as reader:
        for shard in (shard for shard, stage in plan.first_stale.items() if stage):
            published = live.shards.get(shard) if live and live.recipe == recipe else None
            done = (
                tables.distinct(state, published.token_spans.table, "version") if published else ()
            )
            for row in _current_documents(project, plan.sources[shard], readings, reader, done):
                tokenizer = embedder.layouts.tokenizer
                source = chunk_document(document_from(row), row["path"], tokenizer, recipe.chunker)
                for window in embedder.windows(source, recipe.embedding.method):
                    if (key := recipe.model.window_key(window)) not in embedder.cache:
                        missing[key] = len(window)
    return sum(missing.values())


def _current_documents(
    project: Project,
    source: ShardSource,
    readings: Readings,
    reader: FileReader,
    done: Collection[str],
) -> Iterator[tables.Row]:
    """A shard's documents as they are now, but for the versions that are done."""
    raw = project.receipts.raw(source.shard)
    known = known_files(project.state, raw)
    unchanged = {it for it, row in known.items() if row["stamp"] == source.stamps.get(it)}
    if raw:
        pending = tables.distinct(project.state, raw.table, "version").difference(done)
        described = {
            it for it in unchanged if known[it]["description"] != source.description_key(it)
        }
        same = unchanged - described
        yield from tables.read_rows(project.state, raw.table, path=same, version=pending)
        for row in tables.read_rows(project.state, raw.table, path=described):
            yield source.row(as_read(row), row["path"])
    for path in source.stamps.keys() - unchanged:
        with suppress(UnreadableFile):
            documents_in = readings.read(reader, source, path).documents_in
            assert documents_in, "only bytes that are known go unparsed"
            rows = (source.row(document, path) for document in documents_in(source.shard))
            yield from (row for row in rows if row["version"] not in done)
