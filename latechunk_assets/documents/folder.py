"""Lists the files of a source folder without opening them."""

import os
import stat
from collections import deque
from collections.abc import Collection
from pathlib import Path

from latechunk_assets.documents.listing import Listing, Selection, SourceFile, source_file
from latechunk_assets.errors import UsageError


def list_folder(
    root: Path,
    selection: Selection,
    skip: Collection[Path] = (),
    follow_outside_links: bool = False,
) -> Listing:
    """List `root`, a folder or one file. `skip` holds paths below it to leave out."""
    walk = _Walk(root, selection, skip, follow_outside_links)
    try:
        status = root.stat()
        if stat.S_ISDIR(status.st_mode):
            walk.run()
        else:
            walk.add_file(root.name, status)
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"The source {root} does not exist. Correct source.path.") from None
    except OSError as error:
        raise UsageError(
            f"The source {root} cannot be listed: {error.strerror}. Check its permissions."
        ) from None
    return Listing(
        folder=root if root.is_dir() else root.parent,
        files=tuple(sorted(walk.files, key=lambda file: file.path)),
        unsupported=tuple(sorted(map(_printable, walk.unsupported))),
        unlisted=dict(sorted((_printable(path), why) for path, why in walk.unlisted.items())),
        unmatched=selection.unmatched if root.is_dir() else (),
    )


class _Walk:
    def __init__(
        self,
        root: Path,
        selection: Selection,
        skip: Collection[Path],
        follow_outside_links: bool,
    ) -> None:
        self.files: list[SourceFile] = []
        self.unsupported: list[str] = []
        self.unlisted: dict[str, str] = {}
        self._root = os.path.realpath(root)
        self._selection = selection
        # Labels may lie in the source folder or above it, and that must not hide the source.
        resolved = map(os.path.realpath, skip)
        self._skip = {path for path in resolved if not Path(self._root).is_relative_to(path)}
        self._follow_outside_links = follow_outside_links
        self._pending: deque[tuple[str, str]] = deque()
        self._visited: set[str] = set()

    def run(self) -> None:
        self._list_folder("", self._root)
        while self._pending:
            path, real = self._pending.popleft()
            if real in self._visited:
                self.unsupported.append(path)
                continue
            try:
                self._list_folder(f"{path}/", real)
            except OSError as error:
                self.unlisted[path] = f"cannot be listed: {error.strerror}"

    def add_file(self, path: str, status: os.stat_result) -> None:
        if not stat.S_ISREG(status.st_mode) or not self._selection.is_read(path):
            self.unsupported.append(path)
        elif _printable(path) != path:
            self.unlisted[path] = "its name is not valid UTF-8; rename it"
        else:
            stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
            self.files.append(source_file(path, stamp, status.st_mtime))

    def _list_folder(self, prefix: str, real: str) -> None:
        self._visited.add(real)
        with os.scandir(real) as scan:
            entries = {entry.name: entry for entry in scan}
        for name in self._selection.visible(prefix, entries):
            try:
                self._visit(prefix + name, entries[name])
            except FileNotFoundError:
                continue  # Deleted since the folder was listed.
            except OSError as error:
                self.unlisted[prefix + name] = f"cannot be examined: {error.strerror}"

    def _visit(self, path: str, entry: os.DirEntry[str]) -> None:
        if entry.path in self._skip:
            return
        if entry.is_symlink():
            self._visit_link(path, Path(os.path.realpath(entry.path)))
        elif not self._selection.wants(path, is_folder=entry.is_dir()):
            return
        elif entry.is_dir():
            self._pending.appendleft((path, entry.path))
        else:
            self.add_file(path, entry.stat())

    def _visit_link(self, path: str, target: Path) -> None:
        # A link to nothing may be a folder on a drive that is not mounted.
        is_folder = not os.path.isfile(target)  # noqa: PTH113 (Path.is_file can raise)
        if not self._selection.wants(path, is_folder) or any(
            map(target.is_relative_to, self._skip)
        ):
            return
        inside = target.is_relative_to(self._root)
        if not (target.exists() if inside else self._follow_outside_links):
            self.unsupported.append(path)
        elif is_folder and target.is_dir():
            # Links wait their turn, so that a folder is listed once and under its own name.
            self._pending.append((path, str(target)))
        elif target.exists():
            self.add_file(path, target.stat())
        else:
            self.unlisted[path] = "its link leads nowhere; is a drive not mounted?"


def _printable(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")
