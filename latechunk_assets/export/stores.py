"""An export to pgvector or Qdrant, asked for by a command or declared in the settings."""

import importlib
import os
from pathlib import PureWindowsPath

from latechunk_assets.errors import UsageError, needs_extra
from latechunk_assets.export.sync import Changes, synchronize
from latechunk_assets.project import Project


def export_to_store(
    project: Project, store: str, target: str, name: str, *, allow_shrink: bool
) -> tuple[str, Changes]:
    """Return what to call the table or collection, and what changed in it."""
    with needs_extra(store):
        adapter = importlib.import_module(f"latechunk_assets.export.{store}")
    project.generations.require_live()
    with adapter.open_destination(target, name) as destination:
        return destination.label, synchronize(project, destination, allow_shrink=allow_shrink)


def declared_target(project: Project, store: str) -> str:
    """The setting is an address, a folder beside the settings, or `$NAME` of a variable."""
    target: str | None = getattr(project.settings.export, store)
    if target is None:
        raise UsageError(f"export.{store} is no longer set. Reload Dagster's definitions.")
    if target.startswith("$") and not (target := os.environ.get(variable := target[1:], "")):
        raise UsageError(f"export.{store} names the variable {variable}, which is not set. Set it.")
    if store == "qdrant" and is_folder(target):
        return str(project.config_file.parent / os.path.expanduser(target))  # noqa: PTH111
    return target


def is_folder(target: str) -> bool:
    """A colon marks an address, except in an absolute path, as after the letter of a drive."""
    is_absolute = target.startswith("/") or PureWindowsPath(target).is_absolute()
    return ":" not in target or (is_absolute and "://" not in target)
