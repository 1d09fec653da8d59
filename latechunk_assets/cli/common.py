"""The options and the output that all commands share."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from latechunk_assets.terminal import printable
from latechunk_assets.wording import count as count
from latechunk_assets.wording import some as some

if TYPE_CHECKING:
    from latechunk_assets.project import Project


def _remember_config(context: click.Context, _: click.Parameter, file: Path | None) -> None:
    if file:
        context.meta["config"] = file


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    callback=_remember_config,
    expose_value=False,
    help="The project's settings, if not ./latechunk.toml.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def config_file() -> Path:
    from latechunk_assets.config import CONFIG_NAME

    file: Path = click.get_current_context().meta.get("config", Path(CONFIG_NAME))
    return file / CONFIG_NAME if file.is_dir() else file


def open_project() -> "Project":
    from latechunk_assets.project import Project

    return Project.open(config_file())


def say(text: str = "", *, bold: bool = False, dim: bool = False) -> None:
    """Print a result. Users' text cannot drive the terminal."""
    click.secho(printable(text), bold=bold or None, dim=dim or None)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, default=str))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(name)), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    console = Console()
    # A pipe has no width to wrap at.
    (console if console.is_terminal else Console(width=100_000)).print(table)
