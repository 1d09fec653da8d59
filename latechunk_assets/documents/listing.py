"""What a source holds, and which of its files are wanted. Folders and buckets share the rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from latechunk_assets.buckets import S3Url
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
    folder: Path | S3Url
    """Where the paths start."""
    files: tuple[SourceFile, ...]
    unsupported: tuple[str, ...]
    """Files that no reader takes, and links that were not followed."""
    unlisted: Mapping[str, str]
    """Folders and files that could not be examined, with the cause."""


class Selection:
    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._include, self._exclude = path_patterns(include), path_patterns(exclude)

    def wants(self, path: str, is_folder: bool) -> bool:
        name = path.lower() + ("/" if is_folder else "")
        if self._exclude and self._exclude.match_file(name):
            return False
        return is_folder or not self._include or self._include.match_file(name)


def visible_names(names: Collection[str]) -> list[str]:
    """A folder's entries in order, without hidden files, system files and a set of labels."""
    labels = _LABEL_NAMES.intersection(names)
    if "queries.jsonl" not in labels or len(labels) == 1:
        labels = set()
    return sorted(
        name
        for name in names
        if not (
            name in labels or name.startswith(_HIDDEN_PREFIXES) or name.lower() in _SYSTEM_NAMES
        )
    )


def path_patterns(lines: Sequence[str]) -> "GitIgnoreSpec | None":
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    try:
        # Lower case on both sides, so that *.pdf finds SCAN.PDF.
        return GitIgnoreSpec.from_lines(line.lower().removeprefix("./") for line in lines)
    except ValueError as error:
        raise UsageError(f"{error}. Write source patterns as in a .gitignore file.") from None


def is_below(path: str, folders: Collection[str]) -> bool:
    """Whether a path is one of these, or inside one."""
    return bool(folders) and any(str(it) in folders for it in (path, *PurePosixPath(path).parents))
