"""A project's state, in a folder or a bucket: whole files, no rename and no lock."""

import io
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Any, TypeVar

import obstore
import pyarrow as pa
from obstore.exceptions import AlreadyExistsError, BaseError
from pydantic import BaseModel, ValidationError

from latechunk_assets.buckets import S3Url
from latechunk_assets.errors import LatechunkError, UsageError, first_line
from latechunk_assets.store import disks
from latechunk_assets.store.places import place_of

STATE_NAME = ".latechunk"
FORMAT_VERSION = 2
REQUESTS_AT_ONCE = 16
OCR_FOLDER = "ocr"
_FORMAT_FILE = "format"
_STAMPS = {_FORMAT_FILE: b"%d\n" % FORMAT_VERSION, ".gitignore": b"*\n"}
# These lie in the same folder, and have other keepers.
_GUESTS = ("dagster", OCR_FOLDER)
# A commit lists what to flush some time before it writes its manifest.
_FLUSH_MARGIN = timedelta(minutes=10)

Record = TypeVar("Record", bound=BaseModel)
Name = TypeVar("Name")
Result = TypeVar("Result")


class State:
    """Each file appears whole or not at all, whenever its writer is stopped."""

    def __init__(self, location: Path | S3Url, local_folder: Path | None = None) -> None:
        self.location, self.place = location, place_of(location)
        self.local_folder = local_folder or Path(str(location))
        """For what must be on this machine's disk. By default, the state is there too."""
        self._objects = self.place.objects
        found = self.read(_FORMAT_FILE)
        # Retention deletes the files that it does not know, so the place must be ours alone.
        is_taken = found is None and location != self.local_folder and self._holds_files()
        if is_taken and (found := self.read(_FORMAT_FILE)) is None:
            raise UsageError(f"{location} holds other files. Set state.path to an empty place.")
        self.format = int(found) if found and found.strip().isdigit() else None
        """None until the first write, or if the file that says it is damaged."""
        if self.format and self.format > FORMAT_VERSION:
            raise LatechunkError(
                f"{location} has store format {self.format}, and this "
                f"release reads up to format {FORMAT_VERSION}. Upgrade latechunk."
            )

    def path(self, name: str) -> str:
        """A file's path or URL."""
        return str(self.location / name)

    def open(self, name: str) -> pa.NativeFile:
        return self.place.arrow.open_input_file(f"{self.place.arrow_root}/{name}")

    def read(self, name: str) -> bytes | None:
        with self._failing_to("read"), suppress(FileNotFoundError):
            return bytes(obstore.get(self._objects, self._key(name)).bytes())
        return None

    def load(self, name: str, kind: type[Record]) -> Record | None:
        """None if the record is missing, or cut short."""
        data = self.read(name)
        try:
            return None if data is None else kind.model_validate_json(data)
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                return None
            raise LatechunkError(
                f"{self.path(name)} is damaged. Delete it, and run `latechunk index`."
            ) from None

    def write(self, name: str, data: bytes | Path | IO[bytes] | Iterator[bytes]) -> None:
        with self._failing_to("write in"):
            self._stamp_once()
            obstore.put(self._objects, self._key(name), data)

    def save(self, name: str, record: BaseModel) -> None:
        self.write(name, record.model_dump_json(indent=1).encode())

    def create(self, name: str, record: BaseModel) -> bool:
        """Save a record unless the name is taken. Of several racing callers, one succeeds."""
        with self._failing_to("write in"):
            self._stamp_once()
            created = self._create(name, record.model_dump_json(indent=1).encode())
            if created:
                self._flush([name])
            return created

    def flush(self, since: str | None = None) -> None:
        """Make what was written after this file, or else everything, outlast a power cut."""
        if isinstance(self.location, Path):
            times = self.own_files()
            start = times[since] - _FLUSH_MARGIN if since in times else None
            with self._failing_to("write in"):
                self._flush([name for name in times if not start or times[name] >= start])

    def files(self, folder: str, suffix: str = "") -> dict[str, datetime]:
        """The files below a folder, by name, with the time each was written."""
        listed = self._list(folder)
        return {name: listed[name]["last_modified"] for name in listed if name.endswith(suffix)}

    def sizes(self, folder: str) -> dict[str, int]:
        return {name: entry["size"] for name, entry in self._list(folder).items()}

    def own_files(self) -> dict[str, datetime]:
        """Every file of the store."""
        with self._failing_to("read"):
            top = obstore.list_with_delimiter(self._objects, self._key(""))
        times = {self._name(it["path"]): it["last_modified"] for it in top["objects"]}
        for folder in map(self._name, top["common_prefixes"]):
            if not folder.startswith(_GUESTS):
                times |= self.files(folder)
        return times

    def exists(self, name: str) -> bool:
        with self._failing_to("read"), suppress(FileNotFoundError):
            return bool(obstore.head(self._objects, self._key(name)))
        return False

    def delete(self, name: str) -> None:
        with self._failing_to("delete in"), suppress(FileNotFoundError):
            obstore.delete(self._objects, self._key(name))

    def delete_all(self, name: str) -> None:
        """Delete a file, or a folder with all that is in it."""
        for_each(self.delete, [name] if self.exists(name) else self.files(name))

    def delete_unfinished(self, before: datetime) -> None:
        """Delete what killed writers left on a disk. In a bucket, a lifecycle rule does that."""
        if isinstance(self.location, Path):
            for file in self.location.glob("*/**/*#[0-9]*"):
                with suppress(FileNotFoundError):
                    if file.stat().st_mtime < before.timestamp():
                        file.unlink()

    def damaged_stamps(self) -> list[str]:
        """Of the files that mark this place as a state, those that have been emptied or cut."""
        found = {name: self.read(name) for name in _STAMPS}
        return [name for name, it in found.items() if it is not None and not it.endswith(b"\n")]

    def stamp(self) -> None:
        with self._failing_to("write in"):
            for name, content in _STAMPS.items():
                obstore.put(self._objects, self._key(name), content)

    def _name(self, key: str) -> str:
        return key.removeprefix(self.place.prefix)

    def _list(self, folder: str) -> dict[str, Any]:
        with self._failing_to("read"):
            listed = obstore.list(self._objects, self._key(folder)).collect()
        return {self._name(it["path"]): it for it in sorted(listed, key=lambda it: it["path"])}

    def _flush(self, names: Iterable[str]) -> None:
        if isinstance(root := self.location, Path):
            paths = {str(path) for name in names for path in (name, *Path(name).parents)}
            for_each(lambda path: disks.flush(root / path), paths)

    def _key(self, name: str) -> str:
        return self.place.prefix + name

    def _holds_files(self) -> bool:
        with self._failing_to("read"):
            return any(obstore.list(self._objects, self._key(""), chunk_size=1))

    def _create(self, name: str, data: bytes) -> bool:
        try:
            obstore.put(self._objects, self._key(name), io.BytesIO(data), mode="create")
        except AlreadyExistsError:
            return False
        except (BaseError, OSError):
            if not isinstance(self.location, Path):
                raise
            # obstore needs hard links, which exFAT and some network shares lack.
            return disks.create_in_place(self.location / name, data)
        return True

    def _stamp_once(self) -> None:
        """At the first write, so that an earlier release can use a state that was only read."""
        if self.format == FORMAT_VERSION:
            return
        self.stamp()
        if self._create(_FORMAT_FILE, _STAMPS[_FORMAT_FILE]):
            self.delete(_FORMAT_FILE)
            raise UsageError(
                f"{self.location} ignores conditional writes, without which two publishers "
                "would overwrite each other. Keep the state on a server that honours them."
            )
        self.format = FORMAT_VERSION

    @contextmanager
    def _failing_to(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            # A server's full reply can quote the request, credentials included.
            raise LatechunkError(
                f"Cannot {verb} {self.location}: {first_line(error)}. "
                "Check its free space and your access to it."
            ) from None


def for_each(request: Callable[[Name], Result], names: Iterable[Name]) -> list[Result]:
    """Several at once, since a bucket takes tens of milliseconds to answer."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(request, names))


def new_name(folder: str, suffix: str = ".parquet") -> str:
    return f"{folder}/{uuid.uuid4().hex}{suffix}"
