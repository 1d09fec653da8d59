"""Commands that keep the index open for other programs."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from latechunk_assets.cli.common import config_file, config_option, note
from latechunk_assets.cli.searching import filter_options

if TYPE_CHECKING:
    from latechunk_assets.retrieval.index import Index


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Beyond loopback, set LATECHUNK_TOKEN."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@filter_options
@config_option
def serve(host: str, port: int, **scope: Any) -> None:
    """Serve the search page and the HTTP API. No request can widen --path or --where."""
    from latechunk_assets.serve.access import TOKEN_VARIABLE, check_exposure
    from latechunk_assets.serve.app import create_app
    from latechunk_assets.serve.server import address, listen, web_server

    # Not an option, since every user of a machine can read a command line.
    token = os.environ.get(TOKEN_VARIABLE)
    check_exposure(host, token)
    index = _open_index(scope)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        note("Loading the model.")
        index.snapshot().warm_up()
        with index.kept_warm():
            note(f"Search at {address(listener)}. Ctrl-C stops it.")
            web_server(create_app(index, token)).run([listener])


@click.command()
@filter_options
@config_option
def mcp(**scope: Any) -> None:
    """Serve the index to an agent, over MCP on standard input and output."""
    from latechunk_assets.serve.mcp_server import create_server

    # The model loads in the background, since a client waits only briefly for the handshake.
    with _open_index(scope).kept_warm() as index, suppress(KeyboardInterrupt):
        create_server(index).run()


def _open_index(scope: dict[str, Any]) -> "Index":
    """Say now if a part of the scope matches nothing, since it may be misspelt."""
    from latechunk_assets.retrieval.index import Index
    from latechunk_assets.retrieval.options import SearchOptions

    whole = Index(config_file())
    for remark in whole.snapshot().notes(SearchOptions(**scope)):
        note(remark)
    return whole.within(**scope)
