"""What the two cloud stand-ins share: a server on loopback, and a door that records calls and can turn them away."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread
from typing import Any

from werkzeug.serving import make_server

from bot.sandbox.offline import url_of


@contextmanager
def served(app: Any, listener: socket.socket) -> Iterator[str]:
    """Serve a WSGI application, and give its URL. The listener is closed afterwards."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True, fd=listener.fileno())
    Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield url_of(listener)
    finally:
        server.shutdown()
        listener.close()


class FrontDoor:
    def __init__(self) -> None:
        self.calls: list[str] = []
        """The permission that each call needed, in order."""
        self._refusals: dict[str, tuple[int, float]] = {}
        self._lock = Lock()

    def refuse(self, permission: str, status: int, times: float = float("inf")) -> None:
        """Answer the next calls that need `permission` with an HTTP error."""
        self._refusals[permission] = (status, times)

    def reset(self) -> None:
        self.calls.clear()
        self._refusals.clear()

    def admit(self, permission: str) -> int | None:
        """The status to refuse a call with, if any."""
        with self._lock:
            self.calls.append(permission)
            status, times = self._refusals.get(permission, (0, 0))
            if times <= 0:
                return None
            self._refusals[permission] = (status, times - 1)
            return status
