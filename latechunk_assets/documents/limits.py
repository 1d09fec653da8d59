"""What makes a file unreadable, and the limits past which one is refused."""

MB = 1_000_000

MAX_FILE_BYTES = 1_000 * MB
"""For a file that is read whole. A JSONL file is streamed, and may have any size."""
MAX_TEXT_LENGTH = 200 * MB
"""Bytes of a text, Markdown or HTML file; characters of a JSONL row or of any extracted text."""
MAX_UNPACKED_BYTES = 2_000 * MB
MAX_PAGES = 20_000
MAX_NESTING = 5_000
MAX_PARSER_SECONDS = 300.0
MAX_PARSER_MEMORY_BYTES = 4_000 * MB

CANNOT_OPEN = "cannot be opened"
"""Begins each cause that lies with the system, and so may pass while the file stays as it is."""


class UnreadableFile(Exception):
    """One file cannot be read. The message is the cause, in one line."""

    @classmethod
    def because(cls, error: Exception) -> "UnreadableFile":
        """Put whatever a parser or the system raised in a user's terms."""
        match error:
            case UnreadableFile():
                cause = str(error)
            case UnicodeDecodeError():
                cause = _bad_byte(error)
            case OSError(strerror=str(reason)):
                cause = f"{CANNOT_OPEN}: {reason}"
            case MemoryError():
                cause = "needs too much memory to read; split it"
            case RecursionError():
                cause = "nested too deeply to read"
            case _:
                cause = f"damaged, or not what its extension says ({type(error).__name__}: {error})"
        return cls(in_one_line(cause))


def _bad_byte(error: UnicodeDecodeError) -> str:
    byte = error.object[error.start]
    line = error.object.count(b"\n", 0, error.start) + 1
    return (
        f"not text in a known encoding: the byte 0x{byte:02X} on line {line:,} "
        f"(offset {error.start:,}) does not fit the rest; mend it, or save the file as UTF-8"
    )


def in_one_line(cause: str) -> str:
    return " ".join(cause.split())[:300].encode(errors="replace").decode()


def enforce(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise UnreadableFile(f"{count:,} {unit} is over the limit of {limit:,}; split the file")
