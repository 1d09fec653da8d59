"""A listing of the source, dealt out to the shards."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from latechunk_assets.buckets import S3Url
from latechunk_assets.documents.bucket import downloaded, list_bucket
from latechunk_assets.documents.description import Description
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.folder import list_folder
from latechunk_assets.documents.listing import Listing, Selection, SourceFile
from latechunk_assets.documents.metadata_file import with_supplied_metadata
from latechunk_assets.documents.reading import holds_many, reader_version
from latechunk_assets.encoding.models.model_files import is_folder
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import document_from, document_row
from latechunk_assets.store.records import RawReceipt, is_due, shard_of
from latechunk_assets.store.tables import Row


@dataclass(frozen=True)
class ShardSource:
    """The files that can hold one shard's documents."""

    shard: str
    shard_count: int
    folder: Path | S3Url
    stamps: Mapping[str, str]
    """By path: the reader's version, a space, and what changes whenever the file may have."""
    descriptions: Mapping[str, Description]
    unlisted: Mapping[str, str]

    @cached_property
    def inputs(self) -> dict[str, str]:
        described = [(it.modified, it.supplied) for it in self.descriptions.values()]
        return {"source": fingerprint(self.stamps, described, self.unlisted)}

    @property
    def own_files(self) -> str:
        """Empty if every file holds many documents, and so is every shard's."""
        own = {path: stamp for path, stamp in self.stamps.items() if not holds_many(path)}
        return fingerprint(own) if own else ""

    def holds(self, doc_id: str) -> bool:
        return shard_of(doc_id, self.shard_count) == self.shard

    def description_key(self, path: str) -> str:
        description = self.descriptions[path]
        return fingerprint(description.modified, description.supplied)

    def is_read_in(self, receipt: RawReceipt | None) -> bool:
        return (
            receipt is not None and receipt.inputs == self.inputs and not is_due(receipt.retry_at)
        )

    def on_disk(self, path: str) -> AbstractContextManager[Path]:
        file, stamp = self.folder / path, self.stamps[path].partition(" ")[2]
        return downloaded(file, stamp) if isinstance(file, S3Url) else nullcontext(file)

    def row(self, document: Document, path: str) -> Row:
        """With its file's description. What that covers is kept, in case it changes."""
        description = self.descriptions[path]
        title, metadata = description.title(document.title), description.metadata(document.metadata)
        row = document_row(replace(document, title=title, metadata=metadata), path)
        own = json.dumps(document.metadata, ensure_ascii=False, default=str)
        return row | {
            "own_title": None if title == document.title else document.title,
            "own_metadata": None if own == row["metadata"] else own,
        }


def as_read(row: Row) -> Document:
    """A stored document as its reader gave it, without its file's description."""
    return replace(
        document_from(row),
        title=row["title"] if row["own_title"] is None else row["own_title"],
        metadata=json.loads(row["own_metadata"] or row["metadata"]),
        line=row["line"],
    )


def list_files(project: Project) -> Listing:
    source, model = project.settings.source, project.settings.model.name
    selection, state = Selection(source.include, source.exclude), project.state
    ours = [state.location, state.local_folder, project.config_file, source.metadata]
    ours += [*project.label_files, Path(model) if is_folder(model) else None]
    if isinstance(source.path, S3Url):
        listing = list_bucket(source.path, selection, [it for it in ours if isinstance(it, S3Url)])
    else:
        skip = [it for it in ours if isinstance(it, Path)]
        listing = list_folder(source.path, selection, skip, source.follow_outside_links)
    return with_supplied_metadata(listing, source.metadata)


def shard_sources(project: Project, listing: Listing) -> dict[str, ShardSource]:
    shards = project.shards
    files: dict[str, list[SourceFile]] = {shard: [] for shard in shards}
    for file in listing.files:
        for shard in shards if holds_many(file.path) else [shard_of(file.path, len(shards))]:
            files[shard].append(file)
    return {
        shard: ShardSource(
            shard=shard,
            shard_count=len(shards),
            folder=listing.folder,
            stamps={it.path: f"{reader_version(it.path)} {it.stamp}" for it in own},
            descriptions={it.path: it.description for it in own},
            unlisted=listing.unlisted,
        )
        for shard, own in files.items()
    }
