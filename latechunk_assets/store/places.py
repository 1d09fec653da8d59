"""Where a state lies, as each library that opens it needs to be told."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from obstore.store import LocalStore
from pyarrow.fs import FileSystem, LocalFileSystem

from latechunk_assets.buckets import SCHEME, S3Url, aws
from latechunk_assets.errors import UsageError


@dataclass(frozen=True, slots=True)
class Place:
    objects: Any
    """The object store, which lists, writes and deletes."""
    prefix: str
    """What precedes a file's name in that store."""
    arrow: FileSystem
    """For reading parts of Parquet files."""
    arrow_root: str
    lance_options: Mapping[str, str]


def place_of(location: Path | S3Url) -> Place:
    if isinstance(location, S3Url):
        return _in_bucket(location)
    if not location.parent.is_dir():
        raise UsageError(f"{location.parent} does not exist. Create it, or correct state.path.")
    # The folder above, so that looking at a project creates nothing in it.
    objects = LocalStore(location.parent, automatic_cleanup=True)
    return Place(objects, f"{location.name}/", LocalFileSystem(), str(location), {})


@cache
def _in_bucket(url: S3Url) -> Place:
    bucket = aws().bucket(url.bucket)
    return Place(
        bucket.object_store(),
        (url / "").key,
        bucket.arrow_filesystem(),
        str(url).removeprefix(SCHEME),
        bucket.lance_options(),
    )
