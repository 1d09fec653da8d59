"""Markdown. The text stays as written, so offsets point into the file."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.document import Document, Heading
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.titles import choose_title, top_heading

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w-]+ *[:=])(.*?)\n(?:\1|\.\.\.) *$", re.S | re.M)
# Inline markup costs the most to parse, and matters only inside headings.
_BLOCKS = MarkdownIt().enable("table").disable("inline")
_INLINE = MarkdownIt()


def read(path: Path, doc_id: str) -> Document:
    text = refuse_binary(read_text(path))
    front_matter = _FRONT_MATTER.match(text)
    headings = tuple(_headings(text, front_matter.end() if front_matter else 0))
    declared = _declared_title(front_matter[1], front_matter[2]) if front_matter else ""
    return Document(doc_id, text, choose_title(declared, top_heading(headings)), headings)


def _headings(text: str, body_start: int) -> Iterator[Heading]:
    body = text[body_start:]
    line_starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=body_start))
    for token, content in pairwise(_BLOCKS.parse(body)):
        # A heading inside a quotation or a list does not divide the document.
        if token.type == "heading_open" and token.level == 0 and token.map:
            start, after = (line_starts[line] for line in token.map)
            if name := _plain(content.content):
                yield Heading(start, int(token.tag[1]), name, end=after - 1)


def _plain(markup: str) -> str:
    tokens = _INLINE.parseInline(markup.replace("\n", " "))[0].children or []
    words = "".join(token.content for token in tokens if token.type in ("text", "code_inline"))
    return " ".join(words.split())


def _declared_title(fence: str, front_matter: str) -> str:
    import tomllib

    import yaml

    try:
        if fence == "+++":
            fields = tomllib.loads(front_matter)
        else:
            fields = yaml.load(front_matter, yaml.BaseLoader)  # Every value stays a string.
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        return ""
    title = fields.get("title") if isinstance(fields, dict) else None
    return title if isinstance(title, str) else ""
