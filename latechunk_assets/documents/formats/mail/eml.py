"""Mail as it travels, in MIME."""

import codecs
import mimetypes
import re
from contextlib import suppress
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from pathlib import Path
from typing import cast

from latechunk_assets.documents.attachments import MAX_DEPTH, TOO_DEEP, Attachment, Envelope
from latechunk_assets.documents.decoding import decode
from latechunk_assets.documents.formats.mail.message import Html, Message, person
from latechunk_assets.documents.limits import UnreadableFile

_SIGNATURES = (
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
    "application/pgp-signature",
)
SEALED = {
    "multipart/encrypted": "its content is encrypted",
    "application/pkcs7-mime": "its content is encrypted, or sealed inside its signature",
    "application/x-pkcs7-mime": "its content is encrypted, or sealed inside its signature",
    "application/ms-tnef": "part of it is in Outlook's winmail.dat; save it from Outlook as .msg",
}


def read(path: Path, doc_id: str) -> Envelope:
    mail = parse(path.read_bytes())
    if not any(name in mail for name in ("from", "to", "subject", "date", "content-type")):
        raise UnreadableFile("damaged, or not a mail: it has no header such as From or Subject")
    return _message(mail, 0).envelope(doc_id)


def parse(data: bytes) -> EmailMessage:
    return message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default)


def add_content(message: Message, part: EmailMessage, depth: int) -> None:
    """Add the bodies and attachments in a part, however its own parts are nested."""
    kind = part.get_content_type()
    if any(isinstance(it, errors.CloseBoundaryNotFoundDefect) for it in part.defects):
        cut_short = "it is cut short; save it again"
        message.omissions += [] if cut_short in message.omissions else [cut_short]
    if kind in SEALED:
        message.omissions.append(SEALED[kind])
    elif kind in ("message/rfc822", "message/global") and part.is_multipart():
        _add_attached_mail(message, cast(EmailMessage, part.get_payload(0)), depth + 1)
    elif part.is_multipart():
        children = cast(list[EmailMessage], part.get_payload())
        for child in _one_version(children) if kind == "multipart/alternative" else children:
            add_content(message, child, depth)
    elif kind not in _SIGNATURES:
        _add_leaf(message, part)


def _message(mail: EmailMessage, depth: int) -> Message:
    message = Message(
        subject=_readable(" ".join(_headers(mail, "subject")[:1])),
        sender=next(iter(_people(mail, "from") or _people(mail, "sender")), ""),
        to=_people(mail, "to"),
        cc=_people(mail, "cc"),
    )
    with suppress(ValueError, OverflowError):
        message.date = parsedate_to_datetime("".join(_headers(mail, "date")[:1]))
    add_content(message, mail, depth)
    return message


def _add_attached_mail(message: Message, mail: EmailMessage, depth: int) -> None:
    if depth > MAX_DEPTH:
        message.omissions.append(TOO_DEEP)
        return
    attached = _message(mail, depth)
    message.attachments.append(Attachment(attached.subject or "mail", attached.envelope("")))


def _one_version(versions: list[EmailMessage]) -> list[EmailMessage]:
    """HTML keeps its tables, and the plain version may only say to view the other."""
    for wanted in ("text/html", "text/plain"):
        for version in versions:
            if any(it.get_content_type() == wanted and _data(it).strip() for it in version.walk()):
                return [version]
    return versions[-1:]


def _add_leaf(message: Message, part: EmailMessage) -> None:
    kind, name = part.get_content_type(), _repaired(part.get_filename() or "")
    is_text = kind in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    if is_text and not name and not part.is_attachment():
        try:
            text = _text(part)
        except UnicodeDecodeError as error:
            message.omissions.append(f"its body: {UnreadableFile.because(error)}")
        else:
            message.bodies.append(Html(text) if kind == "text/html" else text)
    elif part.get_content_maintype() != "image" or part.is_attachment():  # Not a logo.
        name = name or "attachment"
        name += "" if "." in name else mimetypes.guess_extension(kind) or ""
        data = _data(part)
        if is_text or kind == "text/csv":  # Once apart from the mail, it has no charset.
            with suppress(UnicodeDecodeError):
                data = _text(part).encode() if part.get_content_charset() else data
        message.attachments.append(Attachment(name, data))


def _text(part: EmailMessage) -> str:
    text = decode(_data(part), [part.get_content_charset("")])
    if str(part.get_param("format")).lower() == "flowed":  # A space marks a line as wrapped.
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!\n--) \n(?:>+ ?)?(?=.)", joint, text)
    return text


def _data(part: EmailMessage) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _headers(mail: EmailMessage, name: str) -> list[str]:
    """As written. The parsed forms drop or raise on much that mail programs send."""
    values = (value for key, value in mail.raw_items() if key.lower() == name)
    return [" ".join(_repaired(value).split()) for value in values]


def _people(mail: EmailMessage, name: str) -> list[str]:
    people = []
    for written in _headers(mail, name):
        pairs = [
            pair for pair in getaddresses([written.replace(";", ",").strip(", ")]) if any(pair)
        ]
        if pairs and all("@" in address for _, address in pairs):
            people += [person(_readable(name), address) for name, address in pairs]
        elif written:  # Such as a name with a comma but no quotation marks.
            people.append(_readable(written))
    return people


def _readable(header: str) -> str:
    """Without the =?utf-8?…?= in which headers carry other letters than ASCII's."""
    return _repaired(str(policy.default.header_factory("subject", header)))


def _repaired(header: str) -> str:
    """Some programs put such letters in a header as they are, in whatever encoding."""
    data = header.encode(errors="surrogateescape")
    try:
        return decode(data)
    except UnicodeDecodeError:
        return data.decode(errors="replace")
