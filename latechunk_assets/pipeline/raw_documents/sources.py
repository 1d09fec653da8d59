"""A listing of the source, dealt out to the shards."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from latechunk_assets.buckets import S3Url
from latechunk_assets.documents.bucket import downloaded, list_bucket
from latechunk_assets.documents.folder import list_folder
from latechunk_assets.documents.listing import Listing, Selection
from latechunk_assets.documents.reading import (
    FileReader,
    holds_many,
    reader_version,
)
from latechunk_assets.encoding.models.model_files import is_folder
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import document_row
from latechunk_assets.store.records import RawReceipt, is_due, shard_of
from latechunk_assets.store.tables import Row


@dataclass(frozen=True, slots=True)
class ShardSource:
    """The files that can hold one shard's documents."""

    shard: str
    shard_count: int
    folder: Path | S3Url
    stamps: Mapping[str, str]
    unlisted: Mapping[str, str]

    @property
    def inputs(self) -> dict[str, str]:
        return {"source": fingerprint(self.stamps, self.unlisted)}

    def is_read_in(self, receipt: RawReceipt | None) -> bool:
        return (
            receipt is not None and receipt.inputs == self.inputs and not is_due(receipt.retry_at)
        )

    def on_disk(self, path: str) -> AbstractContextManager[Path]:
        file = self.folder / path
        return downloaded(file) if isinstance(file, S3Url) else nullcontext(file)

    def documents(self, reader: FileReader, path: str, file: Path) -> Iterator[Row]:
        for document in reader.read(file, path):
            if shard_of(document.doc_id, self.shard_count) == self.shard:
                yield document_row(document, path)


def list_files(project: Project) -> Listing:
    source, model = project.settings.source, project.settings.model.name
    selection, state = Selection(source.include, source.exclude), project.state
    ours = [state.location, state.local_folder, project.config_file, *project.label_files]
    if isinstance(source.path, S3Url):
        return list_bucket(source.path, selection, [it for it in ours if isinstance(it, S3Url)])
    skip = [it for it in ours if isinstance(it, Path)] + ([Path(model)] if is_folder(model) else [])
    return list_folder(source.path, selection, skip, source.follow_outside_links)


def shard_sources(project: Project, listing: Listing) -> dict[str, ShardSource]:
    shards = project.shards
    stamps: dict[str, dict[str, str]] = {shard: {} for shard in shards}
    for file in listing.files:
        stamp = f"{reader_version(file.path)} {file.stamp}"
        for shard in shards if holds_many(file.path) else [shard_of(file.path, len(shards))]:
            stamps[shard][file.path] = stamp
    return {
        shard: ShardSource(shard, len(shards), listing.folder, stamps[shard], listing.unlisted)
        for shard in shards
    }
