"""What an update did, or what one would do and cost. Nothing here writes or encodes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from latechunk_assets.documents.listing import is_below
from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.pipeline.raw_documents.ingest import known_files
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.document_rows import chunk_document, document_from, generation_versions
from latechunk_assets.store.records import Generation, RawReceipt


@dataclass(frozen=True, slots=True)
class Changes:
    added: list[str]
    changed: list[str]
    removed: list[str]

    @classmethod
    def between(cls, before: Mapping[str, str], after: Mapping[str, str]) -> "Changes":
        return cls(
            added=sorted(after.keys() - before.keys()),
            changed=sorted(it for it in after.keys() & before.keys() if after[it] != before[it]),
            removed=sorted(before.keys() - after.keys()),
        )


@dataclass(frozen=True, slots=True)
class DocumentCounts:
    added: int
    changed: int
    removed: int
    unchanged: int
    failed: int
    """Files and folders. Their stale documents are counted nowhere else."""

    @classmethod
    def since(
        cls, before: Mapping[str, str], project: Project, live: Generation
    ) -> "DocumentCounts":
        failed = {problem.path for problem in live.problems}
        rows = [
            row
            for shard in live.shards.values()
            for row in tables.read_rows(
                project.state, shard.raw_documents.table, ["doc_id", "version", "path"]
            )
        ]
        changes = Changes.between(before, {row["doc_id"]: row["version"] for row in rows})
        read = {row["doc_id"] for row in rows if not is_below(row["path"], failed)}
        unchanged = read.difference(changes.added, changes.changed)
        added, changed, removed = map(len, (changes.added, changes.changed, changes.removed))
        return cls(added, changed, removed, len(unchanged), len(failed))


def published_versions(project: Project, live: Generation | None) -> dict[str, str]:
    """The live documents, or none if the catalog's files have gone."""
    if live is None or not all(map(project.state.exists, live.tables)):
        return {}
    return generation_versions(project.state, live)


def file_changes(project: Project, plan: Plan) -> Changes:
    """The files that differ from the live generation's, as far as is known without opening any."""
    live = project.generations.live_if_whole()
    published = _files(project, [it.raw_documents for it in live.shards.values()] if live else [])
    last_read = _files(project, map(project.receipts.raw, project.shards))
    unlisted = plan.listing.unlisted
    before = {
        path: row["sha256"] for path, row in published.items() if not is_below(path, unlisted)
    }
    after = {
        path: row["sha256"] if (row := last_read.get(path)) and row["stamp"] == stamp else "unread"
        for source in plan.sources.values()
        for path, stamp in source.stamps.items()
    }
    return Changes.between(before, after)


def _files(project: Project, raws: Iterable[RawReceipt | None]) -> dict[str, tables.Row]:
    return {path: row for raw in raws for path, row in known_files(project.state, raw).items()}


def tokens_to_encode(project: Project, plan: Plan) -> int:
    recipe, state = project.recipe, project.state
    embedder = Embedder(state, recipe.model, project.settings.model)
    live = project.generations.live_if_whole()
    missing: dict[str, int] = {}
    with FileReader() as reader:
        for shard in (shard for shard, stage in plan.first_stale.items() if stage):
            published = live.shards.get(shard) if live and live.recipe == recipe else None
            done = (
                tables.distinct(state, published.token_spans.table, "version") if published else ()
            )
            for row in _current_documents(project, plan.sources[shard], reader, done):
                tokenizer = embedder.layouts.tokenizer
                source = chunk_document(document_from(row), row["path"], tokenizer, recipe.chunker)
                for window in embedder.windows(source, recipe.embedding.method):
                    if (key := recipe.model.window_key(window)) not in embedder.cache:
                        missing[key] = len(window)
    return sum(missing.values())


def _current_documents(
    project: Project, source: ShardSource, reader: FileReader, done: Collection[str]
) -> Iterator[tables.Row]:
    """A shard's documents as they are now, but for the versions that are done."""
    raw = project.receipts.raw(source.shard)
    known = known_files(project.state, raw)
    unchanged = {it for it, row in known.items() if row["stamp"] == source.stamps.get(it)}
    if raw:
        pending = tables.distinct(project.state, raw.table, "version").difference(done)
        yield from tables.read_rows(project.state, raw.table, path=unchanged, version=pending)
    for path in source.stamps.keys() - unchanged:
        with suppress(UnreadableFile), source.on_disk(path) as file:
            rows = source.documents(reader, path, file)
            yield from (row for row in rows if row["version"] not in done)
