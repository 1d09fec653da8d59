"""The user's own metadata: a CSV with a row for each path or pattern, and a column for each key."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from latechunk_assets.buckets import S3Url
from latechunk_assets.documents.bucket import downloaded
from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.delimited import delimited_rows
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.listing import Listing
from latechunk_assets.documents.patterns import PathPatterns, as_path, folded
from latechunk_assets.errors import UsageError

_PATH_COLUMNS = ("path", "file", "filename")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_WILDCARD = re.compile(r"[*?]|\[.*\]")
_MAX_NAMED = 10


@dataclass(frozen=True, slots=True)
class _Row:
    number: int
    pattern: str
    values: dict[str, Any]


def with_supplied_metadata(listing: Listing, file: Path | S3Url | None) -> Listing:
    """Give each file the values of the rows that match it. A later row outranks an earlier one."""
    if file is None:
        return listing
    finder = _Finder([source_file.path for source_file in listing.files])
    supplied: dict[str, dict[str, Any]] = defaultdict(dict)
    unmatched = []
    for row in _read(file):
        paths = finder.find(row.pattern)
        for path in paths:
            supplied[path] |= row.values
        if not paths:
            unmatched.append(f'"{row.pattern}" in row {row.number} of {file} matches no file.')
    if len(unmatched) > _MAX_NAMED:
        unmatched[_MAX_NAMED:] = [f"Nor do {len(unmatched) - _MAX_NAMED:,} more rows of {file}."]
    files = tuple(
        replace(it, description=replace(it.description, supplied=supplied[it.path]))
        if it.path in supplied
        else it
        for it in listing.files
    )
    return replace(listing, files=files, unmatched=(*listing.unmatched, *unmatched))


class _Finder:
    """With a row for every file, trying each row's pattern on each path would take far too long."""

    def __init__(self, paths: list[str]) -> None:
        self._by_whole: dict[str, list[str]] = defaultdict(list)
        self._by_part: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_whole[folded(path)].append(path)
            for part in set(folded(path).split("/")):
                self._by_part[part].append(path)

    def find(self, pattern: str) -> list[str]:
        path = as_path(pattern)
        # A file's very path means that file, not others of its name in other folders.
        if exact := self._by_whole.get(path):
            return exact
        return list(filter(PathPatterns([pattern]).match, self._candidates(path)))

    def _candidates(self, pattern: str) -> list[str]:
        if names := [part for part in pattern.split("/") if part and not _WILDCARD.search(part)]:
            return min((self._by_part.get(name, []) for name in names), key=len)
        letters = max(_WILDCARD.split(pattern), key=len).strip("/").partition("/")[0]
        return [it for whole, paths in self._by_whole.items() if letters in whole for it in paths]


def _read(file: Path | S3Url) -> list[_Row]:
    try:
        with downloaded(file) if isinstance(file, S3Url) else nullcontext(file) as path:
            return list(_rows(read_text(path)))
    except (OSError, UnicodeDecodeError, UnreadableFile) as error:
        raise UsageError(f"source.metadata, {file}: {UnreadableFile.because(error)}.") from None


def _rows(text: str) -> Iterator[_Row]:
    rows = ((number, cells) for number, cells in enumerate(delimited_rows(text), 1) if any(cells))
    # Keys are in lower case, like those that readers give. A title may stand above the header.
    headers = ([cell.lower() for cell in cells] for _, cells in rows)
    keys = next((it for it in headers if len(it) > 1 and set(it) & set(_PATH_COLUMNS)), None)
    if keys is None:
        raise UnreadableFile("no header names a column `path`; begin with one such as path,year")
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise UnreadableFile(f"two columns are named `{twice[0]}`; rename one")
    path_column = next(name for name in _PATH_COLUMNS if name in keys)
    for number, cells in rows:
        values = {key: cell for key, cell in zip(keys, cells, strict=False) if key and cell}
        if any(cells[len(keys) :]):
            raise UnreadableFile(
                f'row {number} has more cells than the header; put a value with a comma in "..."'
            )
        if path_column not in values:
            raise UnreadableFile(f"row {number} has no {path_column}; write * for every file")
        pattern = values.pop(path_column)
        yield _Row(number, pattern, {key: _typed(value) for key, value in values.items()})


def _typed(value: str) -> str | int:
    return int(value) if _WHOLE_NUMBER.fullmatch(value) else value
