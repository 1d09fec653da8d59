"""Outlook's messages: a tree of folders in one file, with a stream for each property."""

import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from email.utils import parsedate_to_datetime
from enum import IntEnum
from pathlib import Path
from typing import Any

import olefile
from compressed_rtf import decompress

from latechunk_assets.documents.attachments import MAX_DEPTH, TOO_DEEP, Attachment, Envelope
from latechunk_assets.documents.decoding import decode
from latechunk_assets.documents.formats.mail import eml
from latechunk_assets.documents.formats.mail.message import Html, Message, person
from latechunk_assets.documents.limits import UnreadableFile


class Tag(IntEnum):
    """The numbers of MAPI's properties."""

    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    SUBMIT_TIME = 0x0039
    AUTHOR_NAME = 0x0042
    AUTHOR_ADDRESS = 0x0065
    TRANSPORT_HEADERS = 0x007D
    RECIPIENT_TYPE = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DELIVERY_TIME = 0x0E06
    BODY = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    DISPLAY_NAME = 0x3001
    ADDRESS = 0x3003
    DATA = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    MIME_TYPE = 0x370E
    CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    MESSAGE_CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02


_NUMBERS = "__properties_version1.0"
_UNICODE, _EIGHT_BIT, _BINARY, _FOLDER = "001F", "001E", "0102", "000D"
# The bytes that stand before the numbers in each kind of folder.
_TOP_HEADER, _ATTACHED_MAIL_HEADER, _PART_HEADER = 32, 24, 8
_TO, _CC = 1, 2
_CODE_PAGE_NAMES = {
    20866: "koi8-r", 50220: "iso-2022-jp", 50221: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr",
    54936: "gb18030", **{28590 + number: f"iso8859-{number}" for number in range(1, 16)},
}  # fmt: skip


def read(path: Path, doc_id: str) -> Envelope:
    if not olefile.isOleFile(str(path)):
        return eml.read(path, doc_id)  # Other programs give MIME this extension.
    with olefile.OleFileIO(str(path), raise_defects=olefile.DEFECT_INCORRECT) as file:
        if not file.exists(_NUMBERS):
            raise UnreadableFile("damaged, or not an Outlook message")
        return _message(_Folder(file, file.root, [], _TOP_HEADER, []), 0).envelope(doc_id)


class _Folder:
    def __init__(
        self, file: Any, entry: Any, path: list[str], header: int, charsets: list[str]
    ) -> None:
        self._file, self._path = file, path
        self._entries = {kid.name.lower(): kid for kid in entry.kids}
        table = self._stream(_NUMBERS)[header:]
        rows = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self._numbers: dict[int, int] = dict(rows)
        self._charsets = self.charsets(Tag.MESSAGE_CODE_PAGE) or charsets

    def number(self, tag: Tag) -> int:
        return self._numbers.get(tag, 0) & 0xFFFF_FFFF

    def time(self, tag: Tag) -> datetime | None:
        seconds = self._numbers.get(tag, 0) // 10_000_000
        with suppress(OverflowError):
            return (
                datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) if seconds else None
            )
        return None

    def charsets(self, tag: Tag) -> list[str]:
        number = self.number(tag)
        return [_CODE_PAGE_NAMES.get(number, f"cp{number}")] if number else []

    def data(self, tag: Tag) -> bytes:
        return self._stream(_name(tag, _BINARY))

    def text(self, tag: Tag) -> str:
        if wide := self._stream(_name(tag, _UNICODE)):
            return wide.decode("utf-16-le", errors="replace").rstrip("\0")
        narrow = self._stream(_name(tag, _EIGHT_BIT)).rstrip(b"\0")
        return decode(narrow, self._charsets + self.charsets(Tag.INTERNET_CODE_PAGE))

    def address(self, *tags: Tag) -> str:
        """Inside a company, some of them hold a path in Exchange's directory instead."""
        return next((text for text in map(self.text, tags) if "@" in text), "")

    def folders(self, prefix: str, header: int = _PART_HEADER) -> list["_Folder"]:
        return [
            _Folder(self._file, entry, [*self._path, entry.name], header, self._charsets)
            for name, entry in sorted(self._entries.items())
            if name.startswith(prefix)
        ]

    def _stream(self, name: str) -> bytes:
        return self._file.openstream([*self._path, name]).read() if name in self._entries else b""


def _name(tag: Tag, kind: str) -> str:
    return f"__substg1.0_{tag:04X}{kind}".lower()


def _message(folder: _Folder, depth: int) -> Message:
    message = Message(folder.text(Tag.SUBJECT), _sender(folder), date=_date(folder))
    for recipient in folder.folders("__recip_"):
        address = recipient.address(Tag.SMTP_ADDRESS, Tag.ADDRESS)
        field = {_TO: message.to, _CC: message.cc}.get(recipient.number(Tag.RECIPIENT_TYPE), [])
        field.append(person(recipient.text(Tag.DISPLAY_NAME), address))
    try:
        _add_body(message, folder)
    except Exception as error:
        message.omissions.append(f"its body: {UnreadableFile.because(error)}")
    for number, attachment in enumerate(folder.folders("__attach_"), 1):
        try:
            _add_attachment(message, attachment, depth)
        except Exception as error:
            message.omissions.append(f"attachment {number}: {UnreadableFile.because(error)}")
    return message


def _sender(folder: _Folder) -> str:
    """The author, on whose behalf an assistant may have sent it."""
    author = folder.address(Tag.AUTHOR_SMTP_ADDRESS, Tag.AUTHOR_ADDRESS)
    sender = folder.address(Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS)
    author_name, sender_name = folder.text(Tag.AUTHOR_NAME), folder.text(Tag.SENDER_NAME)
    if author_name in ("", sender_name):
        return person(sender_name, author or sender)
    return person(author_name, author)


def _date(folder: _Folder) -> datetime | None:
    """Only the header has the sender's time zone, and so the day that the sender saw."""
    with suppress(ValueError, OverflowError):
        headers = HeaderParser().parsestr(folder.text(Tag.TRANSPORT_HEADERS))
        return parsedate_to_datetime(headers.get("date", ""))
    return folder.time(Tag.SUBMIT_TIME) or folder.time(Tag.DELIVERY_TIME)


def _add_body(message: Message, folder: _Folder) -> None:
    html = decode(folder.data(Tag.HTML).rstrip(b"\0"), folder.charsets(Tag.INTERNET_CODE_PAGE))
    if html := html or folder.text(Tag.HTML):
        message.bodies.append(Html(html))
    elif text := folder.text(Tag.BODY).strip():
        message.bodies.append(text)
    elif packed := folder.data(Tag.RTF):
        message.attachments.append(Attachment("body.rtf", decompress(packed), is_body=True))


def _add_attachment(message: Message, folder: _Folder, depth: int) -> None:
    names = map(folder.text, (Tag.FILE_NAME, Tag.SHORT_FILE_NAME, Tag.DISPLAY_NAME))
    name, kind = next(filter(None, names), "attachment"), folder.text(Tag.MIME_TYPE).lower()
    if mails := folder.folders(_name(Tag.DATA, _FOLDER), _ATTACHED_MAIL_HEADER):
        if depth >= MAX_DEPTH:
            raise UnreadableFile(TOO_DEEP)
        if mails[0].text(Tag.MESSAGE_CLASS):  # Or else it is a picture or another program's object.
            attached = _message(mails[0], depth + 1)
            message.attachments.append(Attachment(attached.subject or name, attached.envelope("")))
    elif kind == "multipart/signed":  # A signed mail is kept whole, as it arrived.
        message.bodies.clear()
        eml.add_content(message, eml.parse(folder.data(Tag.DATA)), depth)
    elif kind in eml.SEALED:
        message.omissions.append(eml.SEALED[kind])
    elif not (kind.startswith("image/") and folder.text(Tag.CONTENT_ID)):  # Not a logo.
        message.attachments.append(Attachment(name, folder.data(Tag.DATA)))
