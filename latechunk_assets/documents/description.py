"""What is known of a file from outside it. It can change while the file needs no new reading."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Description:
    modified: str = ""
    """The day in UTC, as 2024-03-01. A finer time would make every `touch` an update."""
    supplied: Mapping[str, Any] = field(default_factory=dict)
    """The user's own values, from the metadata file."""

    def title(self, own: str) -> str:
        return str(self.supplied.get("title", own))

    def metadata(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """The user's values outrank the document's, and those the file system's."""
        dated = {"modified": self.modified} if self.modified else {}
        supplied = {key: value for key, value in self.supplied.items() if key != "title"}
        return {**dated, **own, **supplied}
