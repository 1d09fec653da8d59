"""Failures that a user can mend. Each message is one line: the cause, then the fix."""

import re


class LatechunkError(Exception):
    """The work failed, and nothing was published."""

    exit_status = 1


class UsageError(LatechunkError):
    """The call, the settings or the labels are wrong."""

    exit_status = 2


def first_line(error: BaseException) -> str:
    """The cause that a library's error gives, without the pages of detail that may follow.

    Of an S3 server's reply only the code is kept, since the rest can quote credentials.
    """
    line = str(error).partition("\n")[0]
    if code := re.search(r"<Code>(\w+)</Code>", str(error)):
        return f"{line.partition('<')[0].rstrip(': ')}: {code[1]}"
    return line
