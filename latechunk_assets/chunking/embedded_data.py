"""Finds data that is written out as characters, such as an image in base64. It is not text."""

import re
from collections.abc import Iterator

# Well above a SHA-512 hash, a key's fingerprint or any other code that someone may search for.
SHORTEST_DATA = 400

_DATA_URI = re.compile(
    r"""data:[\w.+-]+/[\w.+-]+(?:;[\w=.-]++){0,4},
    (?: (?<=;base64,) (?:[\w+/%=-]{60,}+\r?\n[ \t]*+(?=[\w+/%=-]++(?:[)"'>]|\r?\n)))*+ [\w+/%=-]++
      | [^\s)"]{64,}+ )""",
    re.VERBOSE | re.ASCII,
)
# The markup that holds a data URI, unless it holds a description too.
_OPENING = re.compile(r"""(?:(?:!\[\])?\(<?|(?:<img +)?\w+=["']|^\[[^]\n]+\]: *<?)\Z""", re.M)
_CLOSING = re.compile(r""">?\)|["'](?: */?>)?|>""")
_ENCODED = re.compile(
    r"(?<![\w+/-])[\w+/-]{60,}+(?:\r?\n[ \t]*+[\w+/-]{60,}+)*+"
    # The last line of wrapped data is shorter.
    r"(?:\r?\n[ \t]*+(?:[\w+/-]*+=+|(?:[\w+/-]{4}){4,}+$)|=+)?",
    re.ASCII | re.MULTILINE,
)
_HEX = re.compile(r"[\da-fA-F]+")
_KINDS_OF_CHARACTER = tuple(map(re.compile, ("[a-z]", "[A-Z]", r"\d")))


def data_spans(text: str) -> list[tuple[int, int]]:
    """In order, and apart from one another."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*_data_uris(text), *_bare_data(text)]):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def without_data(text: str) -> str:
    """The text with spaces in place of its data, so that every offset stays."""
    pieces: list[str] = []
    done = 0
    for start, end in data_spans(text):
        pieces += text[done:start], " " * (end - start)
        done = end
    return "".join([*pieces, text[done:]])


def _data_uris(text: str) -> Iterator[tuple[int, int]]:
    for uri in _DATA_URI.finditer(text):
        start, end = uri.span()
        opening = _OPENING.search(text, max(0, start - 100), start)
        closing = _CLOSING.match(text, end) if opening else None
        yield opening.start() if opening else start, closing.end() if closing else end


def _bare_data(text: str) -> Iterator[tuple[int, int]]:
    for run in _ENCODED.finditer(text):
        if len(run[0]) >= SHORTEST_DATA and _is_data(run[0]):
            yield run.span()


def _is_data(run: str) -> bool:
    """A list of hashes, of paths or of long names is none, and neither is a gene's sequence."""
    lines = run.split()
    if _HEX.fullmatch(lines[0]):
        return len(lines[0]) >= SHORTEST_DATA and not lines[0].isdecimal() and not run.isalpha()
    is_wrapped_evenly = len({len(line) for line in lines[1:-1]}) <= 1
    has_words = 10 * sum(map(run.count, "_-")) > len(run) or 15 * run.count("/") > len(run)
    return (
        is_wrapped_evenly
        and (not has_words or len(lines[0]) >= SHORTEST_DATA)
        and all(kind.search(run) for kind in _KINDS_OF_CHARACTER)
    )
