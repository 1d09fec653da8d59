"""Lists the files of a source folder without opening them."""

import os
import stat
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from latechunk_assets.documents.registry import reader_for
from latechunk_assets.errors import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_HIDDEN_PREFIXES = (".", "~$")  # The second marks an Office lock file.
_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir", "lost+found"}
_LABEL_NAMES = {"queries.jsonl", "qrels", "spans.tsv"}


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    """Relative to the source, with `/`."""
    stamp: str
    """Changes whenever the file may have."""


@dataclass(frozen=True, slots=True)
class Listing:
    files: tuple[SourceFile, ...]
    unsupported: tuple[str, ...]
    """Files that no reader takes, and links that were not followed."""
    unlisted: Mapping[str, str]
    """Folders and files that could not be examined, with the cause."""


def list_source(
    root: Path,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    skip: Collection[Path] = (),
    follow_outside_links: bool = False,
) -> Listing:
    """List `root`, a folder or one file. `skip` holds paths below it to leave out."""
    walk = _Walk(root, path_patterns(include), path_patterns(exclude), skip, follow_outside_links)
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
        files=tuple(sorted(walk.files, key=lambda file: file.path)),
        unsupported=tuple(sorted(map(_printable, walk.unsupported))),
        unlisted=dict(sorted((_printable(path), why) for path, why in walk.unlisted.items())),
    )


class _Walk:
    def __init__(
        self,
        root: Path,
        include: "GitIgnoreSpec | None",
        exclude: "GitIgnoreSpec | None",
        skip: Collection[Path],
        follow_outside_links: bool,
    ) -> None:
        self.files: list[SourceFile] = []
        self.unsupported: list[str] = []
        self.unlisted: dict[str, str] = {}
        self._root = os.path.realpath(root)
        self._include, self._exclude = include, exclude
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
        if not stat.S_ISREG(status.st_mode) or reader_for(path) is None:
            self.unsupported.append(path)
        elif _printable(path) != path:
            self.unlisted[path] = "its name is not valid UTF-8; rename it"
        else:
            stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
            self.files.append(SourceFile(path, stamp))

    def _list_folder(self, prefix: str, real: str) -> None:
        self._visited.add(real)
        with os.scandir(real) as scan:
            entries = {entry.name: entry for entry in scan}
        labels = _LABEL_NAMES.intersection(entries)
        if "queries.jsonl" not in labels or len(labels) == 1:
            labels = set()
        for name in sorted(entries.keys() - labels):
            if name.startswith(_HIDDEN_PREFIXES) or name.lower() in _SYSTEM_NAMES:
                continue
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
        elif not self._wanted(path, is_folder=entry.is_dir()):
            return
        elif entry.is_dir():
            self._pending.appendleft((path, entry.path))
        else:
            self.add_file(path, entry.stat())

    def _visit_link(self, path: str, target: Path) -> None:
        # A link to nothing may be a folder on a drive that is not mounted.
        is_folder = not os.path.isfile(target)  # noqa: PTH113 (Path.is_file can raise)
        if not self._wanted(path, is_folder) or any(map(target.is_relative_to, self._skip)):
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

    def _wanted(self, path: str, is_folder: bool) -> bool:
        name = path.lower() + ("/" if is_folder else "")
        if self._exclude and self._exclude.match_file(name):
            return False
        return is_folder or not self._include or self._include.match_file(name)


def path_patterns(lines: Sequence[str]) -> "GitIgnoreSpec | None":
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    try:
        # Lower case on both sides, so that *.pdf finds SCAN.PDF.
        return GitIgnoreSpec.from_lines(line.lower().removeprefix("./") for line in lines)
    except ValueError as error:
        raise UsageError(f"{error}. Write source patterns as in a .gitignore file.") from None


def _printable(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")
