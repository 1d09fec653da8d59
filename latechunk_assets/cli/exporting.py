"""The command that copies the index to a file or to another vector store."""

from dataclasses import asdict
from pathlib import Path

import click

from latechunk_assets.cli.common import (
    config_option,
    count,
    json_option,
    note,
    open_project,
    say,
    say_json,
)
from latechunk_assets.errors import UsageError


# Click would quote arguments that it does not expect, and one may be a URL with a password.
@click.command()
@click.argument("where", nargs=-1, metavar="[STORE] TARGET")
@click.option("--name", default="latechunk", help="The table, collection or namespace.")
@click.option("--allow-shrink", is_flag=True, help="Export even if most documents there would go.")
@config_option
@json_option
def export(where: tuple[str, ...], name: str, allow_shrink: bool, as_json: bool) -> None:
    """Copy every chunk, with its vector, to a file or another store.

    \b
    latechunk export FILE.parquet
    latechunk export pgvector postgresql://USER@HOST/DATABASE
    latechunk export qdrant https://HOST:PORT   (or a local-mode FOLDER)
    latechunk export pinecone FOLDER

    Exporting again to pgvector or Qdrant writes only what has changed.
    """
    match where:
        case [file] if file.lower().endswith(".parquet"):
            result, summary = _to_parquet(_local_path(file, folder=False))
        case ["pinecone", folder] if folder:
            result, summary = _to_pinecone(_local_path(folder, folder=True), name)
        case ["pgvector" | "qdrant" as store, target] if target:
            result, summary = _to_store(store, target, name, allow_shrink)
        case _:
            raise UsageError(
                "Say where to export: FILE.parquet, pgvector URL, qdrant URL or pinecone FOLDER."
            )
    generations = open_project().generations
    for remark in generations.notes(generations.require_live()):
        note(remark)
    if as_json:
        say_json(result)
    else:
        say(summary)


def _to_parquet(file: Path) -> tuple[object, str]:
    from latechunk_assets.export.parquet import export_parquet

    chunks = export_parquet(open_project(), file)
    return {"file": file, "chunks": chunks}, f"Wrote {count(chunks, 'chunk')} to {file}."


def _to_pinecone(folder: Path, name: str) -> tuple[object, str]:
    from latechunk_assets.export.pinecone import export_pinecone

    chunks = export_pinecone(open_project(), folder, name)
    return (
        {"folder": folder, "name": name, "chunks": chunks},
        f"Wrote {count(chunks, 'chunk')} to {folder / name}. Upload {folder}, and import it.",
    )


def _to_store(store: str, target: str, name: str, allow_shrink: bool) -> tuple[object, str]:
    from latechunk_assets.export.stores import export_to_store

    label, changes = export_to_store(open_project(), store, target, name, allow_shrink=allow_shrink)
    return (
        {"name": name} | asdict(changes),
        f"The {label} has the {count(changes.chunks, 'chunk')} of generation "
        f"{changes.generation}: {changes.added:,} added, {changes.changed:,} changed, "
        f"{changes.removed:,} removed.",
    )


def _local_path(target: str, *, folder: bool) -> Path:
    if "://" in target:
        raise UsageError("This export writes to a path, not a URL. Upload what it writes.")
    path = Path(target)
    if path.exists() and path.is_dir() != folder:
        raise UsageError(f"{path} is {'not ' if folder else ''}a folder. Choose another.")
    return path
