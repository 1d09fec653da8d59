"""Of the documents that share an id, one is indexed, and the others are set aside and reported."""

from collections import Counter
from collections.abc import Callable, Sequence

from latechunk_assets.store.records import Problem
from latechunk_assets.store.tables import Row

MOST_NAMED = 100


def choose(rows: Sequence[Row], is_stale: Callable[[str], bool]) -> dict[str, Row]:
    """For each id, the first by path and line. Stale text gives way to a readable copy.

    Equal ids fall into one shard, so no shard needs to see the others.
    """

    def rank(row: Row) -> tuple[bool, str, int]:
        return is_stale(row["path"]), row["path"], row["line"] or 0

    return {row["doc_id"]: row for row in sorted(rows, key=rank, reverse=True)}


def repeat_problems(set_aside: Sequence[Row], chosen: dict[str, Row]) -> list[Problem]:
    ordered = sorted(set_aside, key=lambda row: (row["path"], row["line"] or 0))
    causes = [(row["path"], _cause(row, chosen[row["doc_id"]])) for row in ordered[:MOST_NAMED]]
    rest = Counter(row["path"] for row in ordered[MOST_NAMED:])
    causes += [(path, f"{number:,} more rows repeat an id") for path, number in rest.items()]
    return [Problem(path=path, cause=cause, partial=True) for path, cause in causes]


def _cause(row: Row, first: Row) -> str:
    here = f"line {row['line']}: " if row["line"] else ""
    there = first["path"] + (f" line {first['line']}" if first["line"] else "")
    return f"{here}the id {row['doc_id']!r} is used twice, first in {there}; give it another"
