"""Markdown. The text stays as written, so offsets point into the file."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from latechunk_assets.documents.builder import DocumentBuilder, one_line
from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.document import Document, Heading, Table
from latechunk_assets.documents.formats.html import add_page
from latechunk_assets.documents.formats.markdown_front_matter import FRONT_MATTER, fields_of
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.grid_headers import MAX_CAPTION_LENGTH, caption_in
from latechunk_assets.documents.properties import plain_values
from latechunk_assets.documents.scripts import Script, join_scripts
from latechunk_assets.documents.titles import choose_title, top_heading

# Inline markup costs the most to parse, and matters only inside headings.
_BLOCKS = MarkdownIt().enable("table").disable("inline")
_INLINE = MarkdownIt()
_SCRIPTS = {"<sup>": Script.SUPER, "<sub>": Script.SUB}
_HTML_TABLE = re.compile(r"<table\b(?:(?!<table\b).)*?</table>", re.IGNORECASE | re.DOTALL)


def read(path: Path, doc_id: str) -> Document:
    text = refuse_binary(read_text(path))
    fields: dict[str, Any] = {}
    omissions: tuple[str, ...] = ()
    if front_matter := FRONT_MATTER.match(text):
        try:
            fields = plain_values(fields_of(front_matter))
        except ValueError as error:
            omissions = (f"its front matter gives no metadata: {error}",)
    body_start = front_matter.end() if front_matter else 0
    body = text[body_start:]
    lines = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=body_start))
    tokens = _BLOCKS.parse(body)
    headings = tuple(_headings(tokens, lines))
    declared = fields.pop("title", "")
    title = choose_title(declared if isinstance(declared, str) else "", top_heading(headings))
    tables = tuple(_tables(text, tokens, lines))
    return Document(doc_id, text, title, headings, (), fields, tables=tables, omissions=omissions)


def _headings(tokens: Sequence[Token], line_starts: Sequence[int]) -> Iterator[Heading]:
    for token, content in pairwise(tokens):
        # A heading inside a quotation or a list does not divide the document.
        if token.type == "heading_open" and token.level == 0 and token.map:
            start, after = (line_starts[line] for line in token.map)
            if name := _plain(content.content):
                yield Heading(start, int(token.tag[1]), name, end=after - 1)


def _plain(markup: str) -> str:
    pieces, script = [], Script.PLAIN
    for token in _INLINE.parseInline(markup.replace("\n", " "))[0].children or []:
        if token.type == "html_inline":
            script = _SCRIPTS.get(token.content.lower(), Script.PLAIN)
        elif token.type in ("text", "code_inline"):
            pieces.append((token.content, script))
    return one_line(join_scripts(pieces))


def _tables(text: str, tokens: Sequence[Token], line_starts: Sequence[int]) -> Iterator[Table]:
    floor = line_starts[0]  # A caption lies after the latest heading's start, table or code.
    for token in tokens:
        start, after = (line_starts[line] for line in token.map or (0, 0))
        if start < floor:
            continue
        if token.type == "heading_open":
            floor = start
        elif token.type in ("fence", "code_block", "hr"):
            floor = after
        elif table := _table_at(text, token, start, after - 1):
            above = text[max(floor, table.start - 4 * MAX_CAPTION_LENGTH) : start]
            caption = caption_in("\n".join(map(_plain, re.sub("(?m)^#+ ", "", above).split("\n"))))
            yield Table(table.start, table.end, f"{caption}\n{table.header}".strip())
            floor = table.end


def _table_at(text: str, token: Token, start: int, end: int) -> Table | None:
    if token.type == "table_open":
        return Table(start, min(end, len(text)), one_line(text[start : text.index("\n", start)]))
    opening = token.content.lower().find("<table") if token.type == "html_block" else -1
    if opening >= 0 and (markup := _HTML_TABLE.match(text, start + opening)):
        builder = DocumentBuilder()
        add_page(builder, markup[0])
        return Table(*markup.span(), builder.tables[0].header) if builder.tables else None
    return None
