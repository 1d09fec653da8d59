"""The `latechunk` command. Each subcommand imports what it needs when it runs, and no sooner."""

import sys

import click

from latechunk_assets.cli import (
    auditing,
    evaluating,
    exporting,
    indexing,
    running,
    searching,
    serving,
)
from latechunk_assets.cli.common import config_option, note
from latechunk_assets.errors import LatechunkError, first_line


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        """A failure that the user can mend ends in one line, not a traceback."""
        try:
            super().invoke(ctx)
        except LatechunkError as error:
            note(f"Error: {error}")
            sys.exit(error.exit_status)
        except BrokenPipeError:
            raise
        except OSError as error:
            note(f"Error: {error}. Check the free space and permissions, then try again.")
            sys.exit(1)
        except Exception as error:
            if not _comes_from_a_store(error):
                raise
            note(f"Error: The index cannot be read: {first_line(error)}. Run `latechunk doctor`.")
            sys.exit(1)


def _comes_from_a_store(error: Exception) -> bool:
    """By name, because importing these libraries would slow every command. Lance has no class."""
    library = type(error).__module__.partition(".")[0].lstrip("_")
    return library in ("pyarrow", "duckdb") or str(error).lower().startswith("lance")


@click.group(
    "latechunk",
    cls=_Commands,
    commands=[
        *(indexing.init, indexing.index, running.ui, running.worker, indexing.rollback),
        *(searching.search, exporting.export),
        *(evaluating.evaluate, evaluating.tune, evaluating.labels),
        *(auditing.status, auditing.lineage, auditing.sql, auditing.doctor),
        *(serving.serve, serving.mcp),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="latechunk")
@config_option
def main() -> None:
    """Keep a folder of long documents searchable, with chunks that know their document."""
