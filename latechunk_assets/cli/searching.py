"""The command that searches the index."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from latechunk_assets.choices import Mode
from latechunk_assets.cli.common import config_option, json_option, open_project, say, say_json
from latechunk_assets.errors import UsageError

if TYPE_CHECKING:
    from latechunk_assets.retrieval.hits import Hit


@click.command()
@click.argument("query", required=False)
@click.option("--queries", type=click.Path(path_type=Path), help="JSONL rows of _id and text.")
@click.option("-k", default=10, show_default=True, help="How many chunks to return.")
@click.option("--mode", type=click.Choice(get_args(Mode)))
@click.option("--rerank/--no-rerank", default=None, help="Reorder the best with a cross-encoder.")
@click.option("--path", "paths", multiple=True, metavar="PATTERN", help="Only matching files.")
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only this metadata.")
@click.option("--neighbours", default=0, help="Also return this many chunks on each side.")
@config_option
@json_option
def search(
    query: str | None, queries: Path | None, where: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Rank the chunks for QUERY, or for each query in a file."""
    from latechunk_assets.evaluation.labels import read_queries
    from latechunk_assets.retrieval.filters import parse_where
    from latechunk_assets.retrieval.hits import search_reply
    from latechunk_assets.retrieval.options import SearchOptions
    from latechunk_assets.retrieval.searcher import Searcher

    if (query is None) == (queries is None):
        raise UsageError("Give either a query or --queries FILE.")
    options["paths"] = options["paths"] or None
    wanted = SearchOptions(where=parse_where(where), **options)
    asked = read_queries(queries) if queries else {"": query or ""}
    found = Searcher(open_project()).search(list(asked.values()), wanted)
    for (query_id, text), hits in zip(asked.items(), found, strict=True):
        if as_json:
            reply = search_reply(text, hits)
            say_json({"_id": query_id} | reply if queries else reply)
            continue
        if queries:
            say(f"{text}\n", bold=True)
        for rank, hit in enumerate(hits, 1):
            _show(rank, hit)
        if not hits:
            say("No chunk matches.")


def _show(rank: int, hit: "Hit") -> None:
    say(f"{rank}. {hit.citation}", bold=True)
    for chunk in (*hit.before, hit, *hit.after):
        lines = textwrap.fill(" ".join(chunk.text.split()), 96)
        say(textwrap.indent(lines, "   "), dim=chunk is not hit)
    stale = ", stale" if hit.stale else ""
    say(f"   score {hit.score:.3f}, chunk {hit.chunk_id}{stale}\n", dim=True)
