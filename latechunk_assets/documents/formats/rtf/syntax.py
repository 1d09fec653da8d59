"""RTF's syntax: groups in braces, which hold control words, text and other groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from latechunk_assets.documents.limits import UnreadableFile, enforce

MAX_GROUP_DEPTH = 200
_TOKEN = re.compile(
    rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\(.)|(.)", re.S
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")


class Word(NamedTuple):
    name: str
    value: int = 1


@dataclass(slots=True)
class Group:
    items: list["Group | Word | bytes"] = field(default_factory=list)
    is_optional: bool = False
    """A reader that does not know the group's name is to pass over it."""

    @property
    def name(self) -> str:
        return self.items[0].name if self.items and isinstance(self.items[0], Word) else ""

    def groups(self) -> Iterator["Group"]:
        return (item for item in self.items if isinstance(item, Group))

    def find(self, name: str) -> Iterator["Group"]:
        for group in self.groups():
            yield from [group] if group.name == name else group.find(name)

    def words(self) -> dict[str, int]:
        return {item.name: item.value for item in self.items if isinstance(item, Word)}

    def label(self) -> str:
        """The name that an entry of the font table or the style sheet ends with."""
        text = b"".join(item for item in self.items if isinstance(item, bytes))
        return text.decode("latin-1").strip(" ;")


def parse(data: bytes) -> Group:
    position = data.find(b"{\\rtf", 0, 100)
    if position < 0:
        raise UnreadableFile("not an RTF file; if Word opens it, save it as .docx")
    stack = [Group()]
    while token := _TOKEN.match(data, position):
        position = token.end()
        name, value, text, symbol, brace = token.groups()
        items = stack[-1].items
        if name == b"bin":
            position += max(int(value or 0), 0)
        elif name:
            items.append(Word(name.decode(), int(value or 1)))
        elif text and (text := _ESCAPE.sub(_unescaped, text)):
            items.append(text)
        elif symbol == b"*":
            stack[-1].is_optional |= not items
        elif symbol:
            items.append(Word("par" if symbol in b"\r\n" else symbol.decode("latin-1")))
        elif brace == b"{":
            stack.append(Group())
            items.append(stack[-1])
            enforce(len(stack), MAX_GROUP_DEPTH, "levels of nesting")
        elif brace == b"}":
            closed = stack.pop()
            if len(stack) == 1:
                return closed
    raise UnreadableFile("damaged or half copied: it ends in the middle")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if escape[1] else escape[2] or b""
