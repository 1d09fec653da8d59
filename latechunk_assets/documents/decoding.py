"""Bytes to text, for any file that a user saved. chardet chooses among the encodings we offer."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"
_CENTRAL = ("cp1250", "iso8859-2")
_OTHER_LATIN = ("cp1254", "cp1257")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "iso8859-5", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5"),
)
_WORD_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{3}|(?:[\x80-\xff][@-~\x80-\xfe]){3}")
_AS_BROWSERS_READ = {"iso8859-1": _WESTERN, "shift_jis_2004": "cp932", "euc_kr": "cp949"}
_ASCII = bytes(range(128))
_UNLIKE_WESTERN = re.compile("[œŸ³¹¾¿ðýþ][a-z]|[a-z][œ¹¾¿ðýþ]".encode(_WESTERN))
"""How Western eyes would see the commonest letters of Polish, Czech and Turkish."""
_WESTERN_UTF8 = re.compile(rb"(?<![\x80-\xff])(?:[\xc2\xc3]|\xe2\x80)[\x80-\xbf](?![\x80-\xff])")


def read_text(path: Path) -> str:
    """The file's text, with LF for every line end. Raises OSError or UnicodeDecodeError."""
    return decode(path.read_bytes())


def decode(data: bytes, declared: Iterable[str] = ()) -> str:
    """`declared` holds the charsets that a page or a mail claims. Unicode is known by its form."""
    import chardet

    code_pages = _code_pages(data, declared)
    sample = data
    if len(code_pages) > 1 and b"\0" not in data:
        # chardet weighs only the opening, where pages of plain English would drown the evidence.
        sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    found = chardet.detect(
        sample,
        max_bytes=max(len(sample), 1),
        include_encodings=(*_UNICODE, *code_pages),
        no_match_encoding=code_pages[0] if code_pages else "utf-8",
        compat_names=False,
    )
    # It names none for a text full of control codes, such as a coloured log.
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8").read()


def _code_pages(data: bytes, declared: Iterable[str]) -> tuple[str, ...]:
    """Those that these bytes could be in. Any bytes at all are valid in some code page."""
    from chardet.registry import lookup_encoding

    if _is_mostly_utf8(data):
        return ()
    for name in map(lookup_encoding, declared):
        if name and name not in ("ascii", *_UNICODE):
            return (_AS_BROWSERS_READ.get(name, name),)
    # Left to itself, chardet reads "naïve" as Czech, Italian as Russian and Catalan as Slovak.
    letters = data.translate(None, _ASCII)
    has_latin_evidence = len(set(letters)) >= 3 or _UNLIKE_WESTERN.search(data)
    is_romance = 20 * letters.count("à".encode(_WESTERN)) > len(letters)
    return (
        _WESTERN,
        *(_CENTRAL if has_latin_evidence and not is_romance else ()),
        *(_OTHER_LATIN if has_latin_evidence else ()),
        *(_OTHER_SCRIPTS if _WORD_BEYOND_ASCII.search(data) else ()),
    )


def _is_mostly_utf8(data: bytes) -> bool:
    """Then a bad byte is a fault in UTF-8, and no sign of a code page."""
    text = data.decode(errors="ignore")
    bad = len(data) - len(text.encode())
    good = len(text) - len(text.encode("ascii", errors="ignore"))
    return 0 < good >= bad or 0 < bad <= 10 * len(_WESTERN_UTF8.findall(data))
