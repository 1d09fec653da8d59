"""Lays a stretch of a document out as blocks.

A stretch begins and ends anywhere, which would mislead a parser of whole Markdown documents.
So blocks are told from their lines, and only what is inside them is parsed.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt

from latechunk_assets.documents.document import Document, Table
from latechunk_assets.retrieval.hits import StoredChunk
from latechunk_assets.serve.blocks import Block, Run, Runs, Style, plain
from latechunk_assets.serve.matching_words import MatchingWords

DEEPEST_ITEM = 6
_LINE = re.compile(r"^.*$", re.MULTILINE)
_ITEM = re.compile(r"([ \t]*)([-*+•◦▪■●‣]|\(?(?:\d{1,3}|[a-z])\)|\d{1,3}\.)[ \t]+(?=\S)")
_BAR = re.compile(r"(?<!\\)\|")
_SPACED_BAR = re.compile(r"(?:^| )\|(?: |$)")
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*$")
_RULE = re.compile(r"(?=[-=*_|:\s]+$).*(?:-:? ?\||\| ?:?-|[-=*_]{3})")
_OPENING = re.compile(r" {0,3}(?:(?P<heading>#{1,6} +)|(?P<quote>(?:> ?)+))")
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_STYLES: dict[str, Style] = {"strong": "strong", "em": "em", "s": "s"}


def chunk_blocks(chunk: StoredChunk, path: str, words: MatchingWords) -> list[Block]:
    """A chunk by itself, without the headings that its citation gives already."""
    tables = [Table(0, len(chunk.text), chunk.table_header)] if chunk.table_header else []
    layout = _Layout(chunk.text, _is_markdown(path), words, chunk.headings, tables)
    blocks = list(layout.blocks(0, len(chunk.text)))
    cited = takewhile(lambda it: it.kind == "heading" and plain(it.runs) in chunk.headings, blocks)
    return blocks[len(list(cited)) :] or blocks


def document_blocks(
    document: Document, path: str, words: MatchingWords, shown: range, hit: range
) -> list[Block]:
    """The stretch `shown` of a document, with its page breaks, and with `hit` marked."""
    headings = {heading.text for heading in document.headings}
    layout = _Layout(document.text, _is_markdown(path), words, headings, document.tables, hit)
    starts, blocks, done = document.page_starts, [], shown.start
    for number in range(bisect_left(starts, shown.start), bisect_left(starts, shown.stop)):
        blocks += [*layout.blocks(done, starts[number]), Block("page", label=str(number + 1))]
        done = starts[number]
    return [*blocks, *layout.blocks(done, shown.stop)]


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


class _Line(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def after(self, opening: re.Match[str]) -> "_Line":
        return _Line(self.start + opening.end(), self.text[opening.end() :])


@dataclass(frozen=True, slots=True)
class _Layout:
    text: str
    is_markdown: bool
    words: MatchingWords
    headings: Collection[str]
    tables: Sequence[Table]
    hit: range = range(0)

    def blocks(self, start: int, end: int) -> Iterator[Block]:
        stretch = self.text[start:end]
        lines = (_Line(start + it.start(), it[0].rstrip()) for it in _LINE.finditer(stretch))
        paragraph: list[_Line] = []
        for line in lines:
            is_fence = self.is_markdown and _FENCE.match(line.text)
            if line.text and not is_fence:
                paragraph.append(line)
                continue
            yield from self._paragraph(paragraph, start)
            paragraph = []
            if is_fence and (code := list(takewhile(lambda it: not _FENCE.match(it.text), lines))):
                yield Block("code", self._runs(code, is_code=True))
        yield from self._paragraph(paragraph, start)

    def _paragraph(self, lines: list[_Line], top: int) -> Iterator[Block]:
        """Lines with bars are rows if a reader found a table there, or if they look like one."""
        bar = _BAR if self.is_markdown else _SPACED_BAR
        rows = [number for number, line in enumerate(lines) if bar.search(line.text)]
        table = self._table_at(lines[rows[0]].start) if rows else None
        has_rule = any(_RULE.match(lines[number].text) for number in rows)
        if table and not self.is_markdown:  # A row with one cell has no bar.
            rows += (
                number
                for number, line in enumerate(lines)
                if table.start <= line.start < table.end and line.text not in table.header
            )
        if table or (has_rule if self.is_markdown else len(rows) >= max(2, len(lines) / 2)):
            first, end = min(rows), max(rows) + 1
            yield from self._prose(lines[:first])
            yield self._table(lines[first:end], table.header if table else "", top)
            lines = lines[end:]
        yield from self._prose(lines)

    def _prose(self, lines: list[_Line]) -> Iterator[Block]:
        found: list[tuple[Block, list[_Line]]] = []
        for line in lines:
            begun, own = self._opening(line)
            last = found[-1][0].kind if found else "heading"
            goes_on = begun.kind == "paragraph" or begun.kind == last == "quote"
            if last == "heading" or not goes_on:
                found.append((begun, []))
            found[-1][1].extend([own] if own.text else [])
        return (replace(block, runs=self._runs(own)) for block, own in found if own)

    def _opening(self, line: _Line) -> tuple[Block, _Line]:
        """The block that a line would begin, and the line without the marks that say so."""
        if self.is_markdown:
            if _RULE.match(line.text):  # It shows nothing, and ends a paragraph as a heading does.
                return Block("heading"), _Line(line.end, "")
            if marks := _OPENING.match(line.text):
                return Block("heading" if marks["heading"] else "quote"), line.after(marks)
        if line.text in self.headings:
            return Block("heading"), line
        if item := _ITEM.match(line.text):
            label = "•" if self.is_markdown and item[2] in "-*+" else item[2]
            depth = min(len(item[1].expandtabs(2)) // 2, DEEPEST_ITEM)
            return Block("item", label=label, depth=depth), line.after(item)
        return Block("paragraph"), line

    def _table_at(self, offset: int) -> Table | None:
        number = bisect_right(self.tables, offset, key=lambda table: table.start) - 1
        return self.tables[number] if number >= 0 and offset < self.tables[number].end else None

    def _table(self, lines: list[_Line], header: str, top: int) -> Block:
        """The columns' whole names stand in for the header rows, which a stretch may lack."""
        caption = header.splitlines()
        names = self._cells(caption.pop()) if caption and _BAR.search(caption[-1]) else []
        if self.is_markdown:
            if not names and any(_RULE.match(line.text) for line in lines[1:2]):
                names = self._cells(lines[0].text)
            lines = [line for line in lines if not _RULE.match(line.text)]
        naming = list(takewhile(lambda line: _only_names(self._cells(line.text), names), lines))
        above = (
            self.text[max(top, lines[0].start - 2 * len(header)) : lines[0].start] if lines else ""
        )
        unsaid = [line for line in caption if line not in " ".join(above.split())]
        return Block(
            "table",
            self._styled(" · ".join(unsaid), ()),
            header=[self._styled(name, self._style_of(naming)) for name in names],
            rows=[
                [self._styled(cell, self._style_of([line])) for cell in self._cells(line.text)]
                for line in lines[len(naming) :]
            ],
        )

    def _cells(self, row: str) -> list[str]:
        if self.is_markdown:
            row = re.sub(r"^\s*\||(?<!\\)\|$", "", row)
        return [cell.strip().replace(r"\|", "|") for cell in _BAR.split(row)]

    def _style_of(self, lines: list[_Line]) -> tuple[Style, ...]:
        is_hit = any(it.start < self.hit.stop and self.hit.start < it.end for it in lines)
        return ("hit",) if is_hit else ()

    def _runs(self, lines: list[_Line], *, is_code: bool = False) -> Runs:
        """Cut where the hit begins and ends, since parsed text no longer has offsets."""
        start, end = lines[0].start, lines[-1].end
        edges = {start, end, *(it for it in (self.hit.start, self.hit.stop) if start < it < end)}
        runs = []
        for left, right in pairwise(sorted(edges)):
            near = (it for it in lines if it.start <= right and left <= it.end)
            text = "\n".join(it.text[max(left - it.start, 0) : right - it.start] for it in near)
            styles: tuple[Style, ...] = ("hit",) if left in self.hit else ()
            runs += self._marked(text, styles) if is_code else self._styled(text, styles)
        return runs

    def _styled(self, text: str, outer: tuple[Style, ...]) -> Runs:
        if not self.is_markdown:
            return self._marked(text, outer)
        runs, styles = [], list(outer)
        for token in _INLINE.parseInline(text)[0].children or ():
            if token.tag in _STYLES:
                (styles.append if token.nesting > 0 else styles.remove)(_STYLES[token.tag])
            breaks = {"softbreak": " ", "hardbreak": "\n"}
            code: tuple[Style, ...] = ("code",) if token.type == "code_inline" else ()
            runs += self._marked(breaks.get(token.type, token.content), (*styles, *code))
        return runs

    def _marked(self, text: str, styles: tuple[Style, ...]) -> Runs:
        return [
            Run(piece, (*styles, "word") if is_word else styles)
            for piece, is_word in self.words.split(text)
            if piece
        ]


def _only_names(cells: list[str], names: list[str]) -> bool:
    """Whether a row says nothing that the columns' names do not."""
    pairs = zip_longest(cells, names, fillvalue="")
    return bool(names) and all(not cell or f" {cell} " in f" {name} " for cell, name in pairs)
