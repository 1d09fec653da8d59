"""What `index` and `status` both say about the files that are not in the index."""

from collections import Counter
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from latechunk_assets.cli.common import note
from latechunk_assets.wording import count, some

if TYPE_CHECKING:
    from latechunk_assets.documents.listing import Listing
    from latechunk_assets.store.records import Problem

PROBLEMS_SHOWN_A_FILE = 10


def report_listing(listing: "Listing") -> None:
    if skipped := listing.unsupported:
        kinds = Counter(PurePosixPath(it).suffix.lower() or "with no extension" for it in skipped)
        counts = ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())
        files = count(len(skipped), "file")
        note(f"Skipped {files} that no reader takes ({counts}): {some(skipped)}")
    for sentence in listing.unmatched:
        note(sentence)


def report_problems(problems: "list[Problem]") -> None:
    for path, group in groupby(problems, lambda problem: problem.path):
        own = list(group)
        for problem in own[:PROBLEMS_SHOWN_A_FILE]:
            start = "Left out part of" if problem.partial else "Could not read"
            stale = " (its last good text is still searchable, as stale)" if problem.stale else ""
            note(f"{start} {path}: {problem.cause}{stale}")
        if rest := own[PROBLEMS_SHOWN_A_FILE:]:
            note(f"{path} has {count(len(rest), 'more problem')}. `--json` lists them.")
