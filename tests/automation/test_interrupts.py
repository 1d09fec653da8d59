import signal
import time

import pytest

from latechunk_assets.runtime.interrupts import redelivering_interrupts


class InterruptedInItsFinalizer:
    def __del__(self):
        raise KeyboardInterrupt


def work():
    InterruptedInItsFinalizer()
    for _ in range(500):
        time.sleep(0.01)


def test_a_ctrl_c_that_lands_in_a_finalizer_still_stops_the_work():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), redelivering_interrupts():
        work()
