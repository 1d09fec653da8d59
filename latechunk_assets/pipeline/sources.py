"""A listing of the source, dealt out to the shards."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from latechunk_assets.documents.reading import (
    FileReader,
    holds_many,
    reader_version,
)
from latechunk_assets.documents.source import Listing, list_source
from latechunk_assets.encoding.models import is_folder
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.documents import document_row
from latechunk_assets.project import Project
from latechunk_assets.store.records import RawReceipt, is_due, shard_of
from latechunk_assets.store.tables import Row


@dataclass(frozen=True, slots=True)
class ShardSource:
    """The files that can hold one shard's documents."""

    shard: str
    shard_count: int
    folder: Path
    stamps: Mapping[str, str]
    unlisted: Mapping[str, str]

    @property
    def inputs(self) -> dict[str, str]:
        return {"source": fingerprint(self.stamps, self.unlisted)}

    def is_read_in(self, receipt: RawReceipt | None) -> bool:
        return (
            receipt is not None and receipt.inputs == self.inputs and not is_due(receipt.retry_at)
        )

    def documents(self, reader: FileReader, path: str) -> Iterator[Row]:
        for document in reader.read(self.folder / path, path):
            if shard_of(document.doc_id, self.shard_count) == self.shard:
                yield document_row(document, path)


def list_files(project: Project) -> Listing:
    source, model = project.settings.source, project.settings.model.name
    model_folder = [Path(model)] if is_folder(model) else []
    return list_source(
        source.path,
        include=source.include,
        exclude=source.exclude,
        skip=[project.state.folder, project.config_file, *project.label_files, *model_folder],
        follow_outside_links=source.follow_outside_links,
    )


def shard_sources(project: Project, listing: Listing) -> dict[str, ShardSource]:
    shards, root = project.shards, project.settings.source.path
    stamps: dict[str, dict[str, str]] = {shard: {} for shard in shards}
    for file in listing.files:
        stamp = f"{reader_version(file.path)} {file.stamp}"
        for shard in shards if holds_many(file.path) else [shard_of(file.path, len(shards))]:
            stamps[shard][file.path] = stamp
    folder = root if root.is_dir() else root.parent
    return {
        shard: ShardSource(shard, len(shards), folder, stamps[shard], listing.unlisted)
        for shard in shards
    }


def is_below(path: str, folders: Collection[str]) -> bool:
    """Whether a path is one of these, or inside one."""
    return bool(folders) and any(str(it) in folders for it in (path, *PurePosixPath(path).parents))
