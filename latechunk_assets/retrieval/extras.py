"""The ways into the index that need a package of their own."""

from collections.abc import Iterator
from contextlib import contextmanager

from latechunk_assets.errors import UsageError


class MissingExtraError(UsageError, ImportError):
    """One line on the command line, and what Python code expects of a failed import."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around the imports that an extra provides."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the extra `{extra}` ({error}). "
            f"Install latechunk again as latechunk[{extra}]."
        ) from None
