"""Path patterns as in a .gitignore file, however a user's system spells paths."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from latechunk_assets.errors import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# In double quotes, TOML reads the backslash of "hr\reports" or "hr\temp" as a control code.
_TOML_ESCAPES = str.maketrans({"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"})
_BRACKETED = re.compile(r"\[([^][]*)\]")
_ESCAPE = re.compile(r"\\[][*?!# ]")


class PathPatterns:
    def __init__(self, lines: Iterable[str]) -> None:
        readings = [reading for line in lines for reading in _readings(line)]
        self._spec = _compile(readings) if readings else None

    def __bool__(self) -> bool:
        return self._spec is not None

    def match(self, path: str) -> bool:
        """`path` has `/` between its parts, and after the last if that is a folder."""
        return self._spec is not None and self._spec.match_file(folded(path))


def folded(path: str) -> str:
    """The same for *.pdf and *.PDF, and for an ä typed as one character and a Mac's two."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path.casefold())


def as_path(line: str) -> str:
    """A pattern or a path as it was typed, folded and with `/` between its parts."""
    path = re.sub(r"[\\/]+", "/", folded(line.translate(_TOML_ESCAPES).strip()))
    return re.sub(r"^(!?)\./", r"\1", path)


def expressions(line: str) -> list[str]:
    """A regular expression over folded paths for each reading of a line, the most literal last."""
    return [it.regex.pattern for it in _compile(_readings(line)).patterns if it.regex]


def _readings(line: str) -> list[str]:
    """A backslash may be a separator or an escape, and brackets a class or part of a name."""
    path = re.sub("^#", r"\\#", as_path(line))  # A list in the settings holds no comments.
    readings = [path, re.sub(r"[][]", r"\\\g<0>", path)]
    ranges = (it for inside in _BRACKETED.findall(path) for it in re.findall("(.)-(.)", inside))
    if any(first > last for first, last in ranges):
        del readings[0]  # No class runs from 4 to 0, so "[2024-01] memo.txt" is a name.
    if _ESCAPE.search(line):
        readings.append(re.sub(r"\\(?![][*?!# ])", "/", folded(line)).removeprefix("./"))
    return list(dict.fromkeys(readings))


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise UsageError(f"{error}. Write path patterns as in a .gitignore file.") from None
