"""What the page offers as filters: the folders, files and metadata within the scope."""

import heapq
import re
from collections.abc import Iterable

from latechunk_assets.documents.patterns import folded
from latechunk_assets.retrieval.snapshot import Snapshot
from latechunk_assets.serve.replies import Choices

MOST_CHOICES = 200


def filter_choices(snapshot: Snapshot, containing: str) -> Choices:
    """The topmost paths, and the commonest keys and values. `containing` finds the others."""
    wanted = folded(containing)

    def offered(paths: Iterable[str]) -> list[str]:
        matching = (path for path in paths if wanted in folded(f"/{path}"))
        top = heapq.nsmallest(MOST_CHOICES, matching, key=lambda path: (path.count("/"), path))
        return ["/" + re.sub(r"[*?\\]", r"\\\g<0>", path) for path in sorted(top, key=folded)]

    def commonest(counts: dict[str, int]) -> list[str]:
        matching = (value for value in counts if wanted in folded(value))
        return sorted(heapq.nlargest(MOST_CHOICES, matching, key=counts.__getitem__), key=folded)

    files = set(snapshot.paths())
    parents = {path[: path.rfind("/") + 1] for path in files}
    folders = {parent[: slash.end()] for parent in parents for slash in re.finditer("/", parent)}
    values = snapshot.values()
    keys = heapq.nlargest(MOST_CHOICES, values, key=lambda key: sum(values[key].values()))
    return Choices(offered(folders), offered(files), {it: commonest(values[it]) for it in keys})
