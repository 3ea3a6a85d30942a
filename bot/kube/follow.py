"""Keeping up with one collection: list, watch, and list again whenever the watch is lost."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from urllib3 import HTTPResponse

from bot.kube.api import Api, ApiError
from bot.model import Problem

T = TypeVar("T")


class Follower(Generic[T]):
    """Calls `listed` with everything, at once and after each break, and `changed` with each event in between.

    While `trouble` is set, what the callbacks were last told may be out of date.
    """

    def __init__(
        self,
        api: Api,
        path: str,
        kind: type[T],
        listed: Callable[[list[T]], None],
        changed: Callable[[str, T], None],
    ) -> None:
        self._api, self._path, self._kind, self._listed, self._changed = api, path, kind, listed, changed
        self._closed = threading.Event()
        self._response: HTTPResponse | None = None
        self.trouble: Problem | None = None
        threading.Thread(target=self._follow, args=[self._list()], name=f"watch {path}", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._response:
            with suppress(ValueError, RuntimeError, OSError):  # it has ended already
                self._response.shutdown()

    def _list(self) -> str:
        items, version = self._api.list(self._path, self._kind)
        self._listed(items)
        return version

    def _opened(self, response: HTTPResponse) -> None:
        self._response, self.trouble = response, None
        if self._closed.is_set():
            self.close()

    def _follow(self, version: str) -> None:
        while not self._closed.is_set():
            try:
                for event, item in self._api.watch(self._path, self._kind, version or self._list(), self._opened):
                    self._changed(event, item)
                self.trouble = ApiError(self._api.name, 0, "the watch ended")
                self._closed.wait(0.1)
            except Exception as error:  # a thread that died here would leave a frozen picture that looks current
                lost = ApiError(self._api.name, 0, type(error).__name__)
                self.trouble = error if isinstance(error, Problem) else lost
                self._closed.wait(0.5)
            version = ""
