"""The command that searches the index."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from latechunk_assets.choices import Mode
from latechunk_assets.cli.common import config_file, config_option, json_option, note, say, say_json
from latechunk_assets.errors import UsageError


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `paths` and `where`, as `Index.search` takes them."""
    paths = click.option(
        "--path",
        "paths",
        multiple=True,
        metavar="PATTERN",
        callback=lambda _, __, patterns: patterns or None,
        help="Only matching files. !PATTERN leaves files out.",
    )
    where = click.option(
        "--where",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_read_where,
        help="Only this metadata. KEY>=BOUND gives a range.",
    )
    return paths(where(command))


def _read_where(_: click.Context, __: click.Parameter, conditions: tuple[str, ...]) -> object:
    from latechunk_assets.retrieval.filters import parse_where

    return parse_where(conditions)


@click.command()
@click.argument("query", required=False)
@click.option("--queries", type=click.Path(path_type=Path), help="JSONL rows of _id and text.")
@click.option("-k", default=10, show_default=True, help="How many chunks to return.")
@click.option("--mode", type=click.Choice(get_args(Mode)))
@click.option("--rerank/--no-rerank", default=None, help="Reorder the best with a cross-encoder.")
@filter_options
@click.option("--neighbours", default=0, help="Also return this many chunks on each side.")
@config_option
@json_option
def search(query: str | None, queries: Path | None, as_json: bool, **options: Any) -> None:
    """Rank the chunks for QUERY, or for each query in a file."""
    from latechunk_assets.evaluation.labels import read_queries
    from latechunk_assets.retrieval.hits import search_reply
    from latechunk_assets.retrieval.index import Index
    from latechunk_assets.retrieval.options import SearchOptions

    if (query is None) == (queries is None):
        raise UsageError("Give either a query or --queries FILE.")
    wanted = SearchOptions(**options)
    asked = read_queries(queries) if queries else {"": query or ""}
    snapshot, said = Index(config_file()).snapshot(), set[str]()
    found = snapshot.search_lazily(list(asked.values()), wanted)
    for (query_id, text), hits in zip(asked.items(), found, strict=True):
        for remark in hits.notes:
            if remark not in said:
                note(remark)
        said.update(hits.notes)
        if as_json:
            reply = search_reply(text, hits)
            say_json({"_id": query_id} | reply if queries else reply)
            continue
        from latechunk_assets.cli.hit_printing import print_hits

        if queries:
            say(f"{text}\n", bold=True)
        print_hits(text, hits, snapshot.generation.recipe.language)
