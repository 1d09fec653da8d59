"""Failures that a user can mend. Each message is one line: the cause, then the fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class LatechunkError(Exception):
    """The work failed, and nothing was published."""

    exit_status = 1


class UsageError(LatechunkError):
    """The call, the settings or the labels are wrong."""

    exit_status = 2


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
            f"Install latechunk again with [{extra}] after its path."
        ) from None


def first_line(error: BaseException | str) -> str:
    """The cause that a library's error gives, without the pages of detail that may follow.

    Of an S3 server's reply only the code is kept, since the rest can quote credentials.
    """
    line = str(error).partition("\n")[0]
    if code := re.search(r"<Code>(\w+)</Code>", str(error)):
        return f"{line.partition('<')[0].rstrip(': ')}: {code[1]}"
    return line
