"""Python drops an exception that is raised during a finalizer, and with it a Ctrl-C."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dagster._core.errors import DagsterExecutionInterruptedError

SECONDS_TO_LEAVE_A_FINALIZER = 0.05


@contextmanager
def redelivering_interrupts() -> Iterator[None]:
    previous = sys.unraisablehook

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        if issubclass(dropped.exc_type, (KeyboardInterrupt, DagsterExecutionInterruptedError)):
            threading.Timer(SECONDS_TO_LEAVE_A_FINALIZER, _thread.interrupt_main).start()
        else:
            previous(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous
