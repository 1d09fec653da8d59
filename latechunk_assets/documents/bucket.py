"""Lists the objects of a source in S3, and downloads one when it has to be read."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath

from latechunk_assets.buckets import S3Url, aws
from latechunk_assets.documents.limits import CANNOT_OPEN, UnreadableFile, enforce
from latechunk_assets.documents.listing import Listing, Selection, source_file
from latechunk_assets.documents.registry import reader_for
from latechunk_assets.errors import LatechunkError, UsageError, first_line


def list_bucket(root: S3Url, selection: Selection, skip: Collection[S3Url] = ()) -> Listing:
    """List `root`, a folder or one object. `skip` holds folders and objects to leave out."""
    folder, prefix = root, (root / "").key
    unmatched: tuple[str, ...] = ()
    if found := dict(_objects(root, prefix)):
        hidden = tuple((url / "").key for url in skip if url.bucket == root.bucket)
        stamps = {
            key[len(prefix) :]: found[key] for key in found if not f"{key}/".startswith(hidden)
        }
        paths = wanted_keys(stamps, selection)
        unmatched = selection.unmatched
    elif stamp := dict(islice(_objects(root, root.key), 1)).get(root.key):
        above, _, name = root.key.rpartition("/")
        folder, paths, stamps = S3Url(root.bucket, above), [name], {name: stamp}
    else:
        raise UsageError(f"The source {root} does not exist. Correct source.path.")
    return Listing(
        folder=folder,
        files=tuple(source_file(path, *stamps[path]) for path in paths if selection.is_read(path)),
        unsupported=tuple(path for path in paths if not selection.is_read(path)),
        unlisted={},
        unmatched=unmatched,
    )


@contextmanager
def downloaded(url: S3Url, stamp: str | None = None) -> Iterator[Path]:
    """`stamp` is what the listing said of the object, if it must still be that one."""
    reader = reader_for(url.key)
    with tempfile.TemporaryDirectory(prefix="latechunk-") as folder:
        # A key is no safe file name. Readers need only its ending.
        file = Path(folder) / f"object{PurePosixPath(url.key).suffix}"
        with _failing_as(lambda cause: UnreadableFile(f"{CANNOT_OPEN}: {cause}")):
            reply = aws().client.get_object(Bucket=url.bucket, Key=url.key)
            with closing(reply["Body"]) as body, file.open("wb") as output:
                if stamp and stamp != _stamp(reply["ContentLength"], reply["ETag"]):
                    raise UnreadableFile(f"{CANNOT_OPEN}: it changed after it was listed")
                if reader and reader.max_bytes:
                    enforce(reply["ContentLength"], reader.max_bytes, "bytes")
                shutil.copyfileobj(body, output)
        yield file


def _objects(root: S3Url, prefix: str) -> Iterator[tuple[str, tuple[str, float]]]:
    """Each key with its stamp and time, in order, a page at a time."""
    pages = (
        aws().client.get_paginator("list_objects_v2").paginate(Bucket=root.bucket, Prefix=prefix)
    )
    problem = f"The source {root} cannot be listed"
    with _failing_as(lambda cause: LatechunkError(f"{problem}: {cause}. Check your access to it.")):
        for page in pages:
            for entry in page.get("Contents", ()):
                stamp = _stamp(entry["Size"], entry["ETag"])
                yield entry["Key"], (stamp, entry["LastModified"].timestamp())


def _stamp(size: int, etag: str) -> str:
    return f"{size}-{etag}"


def wanted_keys(paths: Iterable[str], selection: Selection) -> list[str]:
    """Walk the keys as the folders that their slashes suggest."""
    entries: dict[str, dict[str, set[bool]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        folder, parts = "", path.split("/")
        for name in parts[:-1]:
            entries[folder][name].add(True)
            folder += f"{name}/"
        if parts[-1]:  # Or else the key only marks a folder.
            entries[folder][parts[-1]].add(False)
    wanted, pending = [], [""]
    while pending:
        folder = pending.pop()
        for name in selection.visible(folder, entries[folder]):
            for is_folder in entries[folder][name]:
                if not selection.wants(folder + name, is_folder):
                    continue
                if is_folder:
                    pending.append(f"{folder}{name}/")
                else:
                    wanted.append(folder + name)
    return sorted(wanted)


@contextmanager
def _failing_as(failure: Callable[[str], Exception]) -> Iterator[None]:
    """Only the code of a server's reply is kept, since the rest can quote credentials."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except ClientError as error:
        raise failure(error.response["Error"].get("Code", "refused")) from None
    except BotoCoreError as error:
        raise failure(first_line(error)) from None
