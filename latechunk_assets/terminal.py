"""Show text from documents and labels without letting it drive the terminal."""

import re

OTHER_LINE_ENDS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
# Control codes, the marks that reorder a line, and lone surrogates, which UTF-8 cannot encode.
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace control characters, but for tab and newline, with U+FFFD.

    Brackets are left alone: give the result to rich as `Text`, so that they are not markup.
    """
    return UNPRINTABLE.sub("\ufffd", OTHER_LINE_ENDS.sub("\n", text))
