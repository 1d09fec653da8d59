"""A project's state folder, used as an object store: whole files, no rename and no lock."""

import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore
from pydantic import BaseModel, ValidationError

from latechunk_assets.errors import LatechunkError

STATE_NAME = ".latechunk"
FORMAT_VERSION = 1
_FORMAT_FILE = "format"

Record = TypeVar("Record", bound=BaseModel)


class State:
    """Each file appears whole or not at all, whenever its writer is stopped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The folder above, so that looking at a project creates nothing in it.
        self._objects: Any = LocalStore(folder.parent)
        self._prefix = folder.name
        found = self.read(_FORMAT_FILE)
        if found is not None and found.strip() != str(FORMAT_VERSION).encode():
            raise LatechunkError(
                f"{folder} has store format {found.decode(errors='replace').strip()}, and this "
                f"release reads format {FORMAT_VERSION}. Upgrade latechunk."
            )
        self._stamped = found is not None

    def path(self, name: str) -> str:
        """Where another library finds a file."""
        return str(self.folder / name)

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(obstore.get(self._objects, self._key(name)).bytes())
        except FileNotFoundError:
            return None

    def load(self, name: str, kind: type[Record]) -> Record | None:
        data = self.read(name)
        try:
            return None if data is None else kind.model_validate_json(data)
        except ValidationError:
            raise LatechunkError(
                f"{self.path(name)} is damaged. Delete it, and run `latechunk index`."
            ) from None

    def write(self, name: str, data: bytes | Path | IO[bytes]) -> None:
        with self._writing():
            obstore.put(self._objects, self._key(name), data)

    def save(self, name: str, record: BaseModel) -> None:
        self.write(name, record.model_dump_json(indent=1).encode())

    def create(self, name: str, record: BaseModel) -> bool:
        """Save a record unless the name is taken. Of several racing callers, one succeeds."""
        data = io.BytesIO(record.model_dump_json(indent=1).encode())
        with self._writing():
            try:
                obstore.put(self._objects, self._key(name), data, mode="create")
            except AlreadyExistsError:
                return False
        return True

    def files(self, folder: str, suffix: str = "") -> dict[str, datetime]:
        """The files below a folder, by name, with the time each was written."""
        listed = obstore.list(self._objects, self._key(folder)).collect()
        skip = len(self._prefix) + 1
        times = {file["path"][skip:]: file["last_modified"] for file in listed}
        return {name: times[name] for name in sorted(times) if name.endswith(suffix)}

    def exists(self, name: str) -> bool:
        try:
            obstore.head(self._objects, self._key(name))
        except FileNotFoundError:
            return False
        return True

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            obstore.delete(self._objects, self._key(name))

    def delete_all(self, name: str) -> None:
        """Delete a file, or a folder with all that is in it."""
        if (self.folder / name).is_dir():
            shutil.rmtree(self.folder / name, ignore_errors=True)
        else:
            self.delete(name)

    def delete_unfinished(self, before: datetime) -> None:
        """Delete what killed writers left. The object store hides such files from its listings."""
        for file in self.folder.glob("*/*#[0-9]*"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < before.timestamp():
                    file.unlink()

    def _key(self, name: str) -> str:
        return f"{self._prefix}/{name}"

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            if not self._stamped:
                obstore.put(self._objects, self._key(".gitignore"), b"*\n")
                obstore.put(self._objects, self._key(_FORMAT_FILE), b"%d\n" % FORMAT_VERSION)
                self._stamped = True
            yield
        except (BaseError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise LatechunkError(
                f"Cannot write in {self.folder}: {cause}. Check its free space and permissions."
            ) from error


def new_name(folder: str, suffix: str = ".parquet") -> str:
    return f"{folder}/{uuid.uuid4().hex}{suffix}"
