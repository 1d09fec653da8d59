"""A message as a document: its subject, who wrote to whom and when, and its body."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from latechunk_assets.documents.attachments import Attachment, Envelope
from latechunk_assets.documents.builder import LINE, DocumentBuilder, one_line
from latechunk_assets.documents.formats.html import add_page
from latechunk_assets.documents.properties import plain_values

_MAX_NAMED_RECIPIENTS = 20
_MAX_TITLE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Html:
    markup: str


@dataclass(slots=True)
class Message:
    subject: str = ""
    sender: str = ""
    """As each recipient: `Ann Lee <ann@example.org>`, or whichever half is known."""
    to: list[str] = field(default_factory=list)
    cc: list[str] = field(default_factory=list)
    date: datetime | None = None
    bodies: list[str | Html] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    def envelope(self, doc_id: str) -> Envelope:
        builder = DocumentBuilder()
        lines = {
            "Subject": self.subject,
            "From": self.sender,
            "To": _some_of(self.to),
            "Cc": _some_of(self.cc),
            "Date": self.date.isoformat(" ", "minutes") if self.date else "",
            "Attachments": ", ".join(it.name for it in self.attachments if not it.is_body),
        }
        builder.add(LINE.join(f"{name}: {one_line(it)}" for name, it in lines.items() if it))
        for body in self.bodies:
            if isinstance(body, Html):
                add_page(builder, body.markup)
            else:
                builder.add(body.replace("\r\n", "\n").strip())
        builder.omissions += self.omissions
        document = builder.build(doc_id, metadata=self._metadata())
        document = replace(document, title=one_line(self.subject)[:_MAX_TITLE_LENGTH])
        return Envelope(document, tuple(self.attachments))

    def _metadata(self) -> dict[str, object]:
        """Filters compare whole values, so people go by their addresses alone."""
        fields = {
            "sender": _address(self.sender),
            "sender_name": self.sender.rpartition(" <")[0],
            "date": self.date,
            "subject": one_line(self.subject),
            "to": list(map(_address, self.to)),
            "cc": list(map(_address, self.cc)),
        }
        return plain_values(fields)


def person(name: str, address: str) -> str:
    name = one_line(name).strip("'\"")
    return f"{name} <{address}>" if name and address and name != address else address or name


def _address(written: str) -> str:
    address = written.rpartition("<")[2].removesuffix(">")
    return address.lower() if "@" in address else written


def _some_of(people: Sequence[str]) -> str:
    rest = len(people) - _MAX_NAMED_RECIPIENTS
    return ", ".join(people[:_MAX_NAMED_RECIPIENTS]) + (f" and {rest:,} more" if rest > 0 else "")
