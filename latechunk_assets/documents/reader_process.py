"""A second process for parsers, so that one that hangs or crashes costs a single file.

It is a plain subprocess: `multiprocessing` would either fork a threaded program or run the
caller's main module again.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import cast

from latechunk_assets.documents.attachments import Envelope
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.limits import CANNOT_OPEN, MAX_PARSER_MEMORY_BYTES, UnreadableFile
from latechunk_assets.documents.slow_work import supporting
from latechunk_assets.progress import progress
from latechunk_assets.terminal import printable

_KILLED = -9


class Worker:
    """Starts on first use, and again after a file has killed it."""

    def __init__(self, seconds_per_file: float) -> None:
        self._seconds = seconds_per_file
        self._process: subprocess.Popen[bytes] | None = None

    def read(
        self, function: str, path: Path, doc_id: str, keep: Path | None
    ) -> Document | Envelope:
        request = (function, path.absolute(), doc_id, keep and keep.absolute(), self._seconds)
        process = self._running()
        assert process.stdin
        assert process.stdout
        last_heard = time.monotonic()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            with ExitStack() as stack:
                bar = None
                while isinstance(reply := pickle.load(process.stdout), tuple):
                    last_heard, (done, total) = time.monotonic(), reply
                    if bar is None:
                        name = printable(PurePosixPath(doc_id).name)
                        bar = stack.enter_context(progress(f"Reading {name}", total, "pages"))
                    bar.total = total
                    bar.update(done - bar.n)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)  # So that the status is its own, and not that of our `kill`.
            status = process.returncode
            self.stop()
            if status == _KILLED:
                raise UnreadableFile(
                    f"{CANNOT_OPEN}: its parser was killed; is memory short?"
                ) from None
            if time.monotonic() - last_heard >= self._seconds:
                raise UnreadableFile(f"not read within {self._seconds:g} seconds") from None
            raise UnreadableFile(f"its parser crashed (status {process.returncode})") from None
        except BaseException:
            self.stop()  # Its reply would be taken for the next file's.
            raise
        if isinstance(reply, UnreadableFile):
            raise reply
        return cast(Document | Envelope, reply)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )
        return self._process


def _serve() -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a parser prints must not end up among the replies.
    _limit_memory()

    def send(reply: bytes) -> None:
        replies.write(reply)
        replies.flush()

    def report(done: int, total: int) -> None:
        send(pickle.dumps((done, total)))
        faulthandler.dump_traceback_later(seconds, exit=True)

    while requests.peek(1):
        function, path, doc_id, keep, seconds = pickle.load(requests)
        # This watchdog needs neither the GIL nor a parent that is still alive.
        faulthandler.dump_traceback_later(seconds, exit=True)
        with supporting(report, keep):
            reply = _reply(function, path, doc_id)
        faulthandler.cancel_dump_traceback_later()
        send(reply)


def _reply(function: str, path: Path, doc_id: str) -> bytes:
    try:
        read = resolve_name(function)
    except Exception as error:
        return pickle.dumps(UnreadableFile(f"its reader {function} does not load: {error!r}"))
    try:
        document = read(path, doc_id)
        if not isinstance(document, Document | Envelope):
            raise UnreadableFile(f"its reader {function} did not return a Document")
        return pickle.dumps(document)
    except Exception as error:
        return pickle.dumps(UnreadableFile.because(error))


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_PARSER_MEMORY_BYTES,) * 2)


if __name__ == "__main__":
    _serve()
