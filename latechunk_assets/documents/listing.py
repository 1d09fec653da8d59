"""What a source holds, and which of its files are wanted. Folders and buckets share the rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from pathlib import Path, PurePosixPath

from latechunk_assets.buckets import S3Url
from latechunk_assets.documents.description import Description
from latechunk_assets.documents.patterns import PathPatterns, as_path
from latechunk_assets.documents.registry import holds_many, reader_for

_HIDDEN_PREFIXES = (".", "~$")  # The second marks an Office lock file.
_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir", "lost+found"}
_LABEL_NAMES = {"queries.jsonl", "qrels", "spans.tsv"}
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    """Relative to the source, with `/`."""
    stamp: str
    """Changes whenever the file may have."""
    description: Description = field(default_factory=Description)


@dataclass(frozen=True, slots=True)
class Listing:
    folder: Path | S3Url
    """Where the paths start."""
    files: tuple[SourceFile, ...]
    unsupported: tuple[str, ...]
    """Files that no reader takes, and links that were not followed."""
    unlisted: Mapping[str, str]
    """Folders and files that could not be examined, with the cause."""
    unmatched: tuple[str, ...] = ()
    """A sentence for each of the user's patterns that matches nothing."""


class Selection:
    """Decides on each path of one listing, and notes which patterns have matched."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._include, self._exclude = PathPatterns(include), PathPatterns(exclude)
        self._inclusions = [PathPatterns([line]) for line in include]
        self._exclude_lines = exclude
        self._unmatched = {
            (setting, line): PathPatterns([line.removeprefix("!")])
            for setting, lines in (("include", include), ("exclude", exclude))
            for line in lines
        }

    def wants(self, path: str, is_folder: bool) -> bool:
        name = path + ("/" if is_folder else "")
        self._note(name)
        if self._exclude.match(name):
            return False
        return is_folder or not self._include or self._include.match(name)

    def is_read(self, path: str) -> bool:
        """Whether a reader takes this wanted file."""
        reader = reader_for(path)
        if reader is None or not reader.on_request:
            return reader is not None
        of_another_type = f"{path.rpartition('.')[0]}.-"
        return any(it.match(path) and not it.match(of_another_type) for it in self._inclusions)

    def visible(self, folder: str, names: Collection[str]) -> list[str]:
        """A folder's entries in order, without hidden files, system files and a set of labels."""
        hidden = _hidden(names)
        for name in hidden:
            self._note(f"{folder}{name}/")
        return sorted(name for name in names if name not in hidden)

    @property
    def unmatched(self) -> tuple[str, ...]:
        return tuple(
            f'The pattern "{line}" in source.{setting} matches nothing.'
            for setting, line in self._unmatched
            # An excluded folder is not listed, so nothing is known of what lies inside it.
            if not self._is_inside_excluded(line)
        )

    def _note(self, name: str) -> None:
        for key in [key for key, pattern in self._unmatched.items() if pattern.match(name)]:
            del self._unmatched[key]

    def _is_inside_excluded(self, line: str) -> bool:
        folder = as_path(line).strip("/").rpartition("/")[0]
        others = [it for it in self._exclude_lines if it != line]
        return bool(folder) and PathPatterns(others).match(f"{folder}/")


def _hidden(names: Collection[str]) -> set[str]:
    labels = _LABEL_NAMES.intersection(map(str.lower, names))
    if "queries.jsonl" not in labels or len(labels) == 1:
        labels = set()
    unwanted = labels | _SYSTEM_NAMES
    return {it for it in names if it.startswith(_HIDDEN_PREFIXES) or it.lower() in unwanted}


def source_file(path: str, stamp: str, seconds: float) -> SourceFile:
    """`seconds` is when the file was modified, since the epoch."""
    # One more row in a file of many must not change them all.
    if holds_many(path):
        return SourceFile(path, stamp)
    return SourceFile(path, stamp, _modified_on(int(seconds // _SECONDS_A_DAY)))


@cache  # A million files share a few thousand days.
def _modified_on(day: int) -> Description:
    try:
        return Description((date(1970, 1, 1) + timedelta(day)).isoformat())
    except OverflowError:
        return Description()


def is_below(path: str, folders: Collection[str]) -> bool:
    """Whether a path is one of these, or inside one."""
    return bool(folders) and any(str(it) in folders for it in (path, *PurePosixPath(path).parents))
