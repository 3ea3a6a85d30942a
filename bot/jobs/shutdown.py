"""Letting a worker stop without cutting an apply short."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_TO_STORE_A_RESULT = 2


class Shutdown:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._busy: list[int] = []
        self._begun = False
        self._last_busy = -float("inf")

    @contextmanager
    def put_off(self) -> Iterator[None]:
        me = threading.get_ident()
        with self._changed:
            # Too late to start something new: park until the process ends.
            self._changed.wait_for(lambda: me in self._busy or not self._begun)
            self._busy.append(me)
        try:
            yield
        finally:
            with self._changed:
                self._busy.remove(me)
                self._last_busy = time.monotonic()
                self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._begun = True
            if self._busy:
                log.info("waiting for %d jobs to reach a safe place to stop", len(set(self._busy)))
            self._changed.wait_for(lambda: not self._busy)
        time.sleep(max(0, self._last_busy + _TO_STORE_A_RESULT - time.monotonic()))
