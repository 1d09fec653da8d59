"""Files inside a file. Each is read by itself, so a bad one costs nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import CANNOT_OPEN, MAX_TEXT_LENGTH, UnreadableFile, enforce

MAX_ATTACHMENTS = 200
"""For one file, those of attached mail included."""
MAX_DEPTH = 10
TOO_DEEP = f"mail is attached more than {MAX_DEPTH} levels deep"
_MAX_NAME_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    content: "bytes | Envelope"
    is_body: bool = False
    """The message's own text, in a format that has its own reader."""

    def fault(self, cause: str) -> str:
        return f'attachment "{self.name[:_MAX_NAME_LENGTH]}": {cause}'


@dataclass(frozen=True, slots=True)
class Envelope:
    """What a reader returns for a document whose attachments have yet to be read."""

    document: Document
    attachments: tuple[Attachment, ...]


def unpack(
    envelope: Envelope, read: Callable[[str, bytes], Document | Envelope | None]
) -> Document:
    """Make each attachment a section. `read` gives None for a type that is not read."""
    numbers = count(1)

    def unpacked(found: Document | Envelope, depth: int) -> Document:
        if isinstance(found, Document):
            return found
        if depth > MAX_DEPTH:
            raise UnreadableFile(TOO_DEEP)
        builder = DocumentBuilder()
        builder.add_document(found.document)
        for attachment in found.attachments:
            content = attachment.content
            try:
                enforce(next(numbers), MAX_ATTACHMENTS, "attachments")
                if (
                    part := read(attachment.name, content)
                    if isinstance(content, bytes)
                    else content
                ):
                    _add_section(builder, attachment, unpacked(part, depth + 1))
            except UnreadableFile as error:
                if str(error).startswith(CANNOT_OPEN):
                    raise  # The system's fault may pass, so the whole file must be tried again.
                builder.omissions.append(attachment.fault(str(error)))
        whole = builder.build(found.document.doc_id, metadata=found.document.metadata)
        return replace(whole, title=found.document.title)

    return unpacked(envelope, 0)


def _add_section(builder: DocumentBuilder, attachment: Attachment, part: Document) -> None:
    enforce(builder.length + len(part.text), MAX_TEXT_LENGTH, "characters")
    builder.omissions += map(attachment.fault, part.omissions)
    if not part.text.strip():
        return
    if not attachment.is_body:
        builder.add_heading(f"Attachment: {attachment.name[:_MAX_NAME_LENGTH]}", 1)
    headings = tuple(replace(heading, level=max(heading.level, 1) + 1) for heading in part.headings)
    builder.add_document(replace(part, headings=headings, omissions=()))
