"""Hits in a terminal: tables in columns, lists as lists, and the query's words marked."""

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from latechunk_assets.cli.common import say
from latechunk_assets.config import Language
from latechunk_assets.retrieval.hits import Hit, Hits
from latechunk_assets.serve.blocks import Block, Runs, plain
from latechunk_assets.serve.layout import chunk_blocks
from latechunk_assets.serve.matching_words import MatchingWords
from latechunk_assets.terminal import printable
from latechunk_assets.wording import some

PROSE_WIDTH = 100
INDENT = 3
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "word": "bold yellow"}


def print_hits(query: str, hits: Hits, language: Language) -> None:
    if not hits:
        say("No chunk matches.")
        return
    if hits.weak:
        say("Even the best of these is a weak match. The documents may not hold the answer.\n")
    words, console = MatchingWords(query, language), Console()
    for rank, hit in enumerate(hits, 1):
        say(f"{rank}. {hit.citation}", bold=True)
        for chunk in (*hit.before, hit, *hit.after):
            for block in chunk_blocks(chunk, hit.path, words):
                _print_block(console, block, dim=chunk is not hit)
        _print_source(hit)


def _print_source(hit: Hit) -> None:
    if hit.copies:
        say(f"   also in {some(hit.copies)}", dim=True)
    file = "" if hit.path == hit.doc_id else f", in {hit.path}"
    stale = ", stale" if hit.stale else ""
    say(f"   score {hit.score:.3f}, chunk {hit.chunk_id}{file}{stale}\n", dim=True)


def _print_block(console: Console, block: Block, *, dim: bool) -> None:
    room = min(console.width, PROSE_WIDTH) if console.is_terminal else PROSE_WIDTH
    opening = " " * (INDENT + 2 * block.depth) + (f"{block.label} " if block.label else "")
    text = _text(block.runs, "bold" if block.kind == "heading" else "")
    for line in text.wrap(console, max(room - len(opening), 10)) if text else ():
        line.rstrip()
        console.print(Text(opening) + line, style="dim" if dim else None, soft_wrap=True)
        opening = " " * len(opening)
    if block.kind == "table":
        # A pipe has no width to wrap at.
        wide = console if console.is_terminal else Console(width=100_000)
        wide.print(_table(block), style="dim" if dim else None)


def _table(block: Block) -> RenderableType:
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(block.header), show_edge=False)
    for number in range(max(map(len, [block.header, *block.rows]))):
        name = block.header[number] if number < len(block.header) else []
        cells = (plain(row[number]) for row in block.rows if number < len(row))
        has_words = any(character.isalpha() for cell in cells for character in cell)
        table.add_column(_text(name), justify="left" if has_words else "right", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_text, row))
    return Padding(table, (0, 0, 0, INDENT - 1), expand=False)


def _text(runs: Runs, style: str = "") -> Text:
    styled = ((printable(it.text), " ".join(_STYLES.get(s, "") for s in it.styles)) for it in runs)
    return Text.assemble(*styled, style=style)
