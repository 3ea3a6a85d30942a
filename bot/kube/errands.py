"""Releases and evictions under way. They run beside the mover, since one eviction can take the server half a second."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from bot.kube import marks
from bot.kube.api import Api, ApiError
from bot.kube.moves import Move
from bot.kube.pods import Pod
from bot.kube.workloads import Workload


@dataclass(frozen=True)
class Refusal:
    move: Move
    error: ApiError
    times: int
    retry_at: float

    @property
    def final(self) -> bool:
        """A policy, a missing right or overlapping budgets: asking again will not help."""
        return self.error.status not in (409, 429)


class Errands:
    """The watch trails behind our own requests, so `released` and `evicted` hold pods from the moment we ask."""

    def __init__(self, api: Api, answered: Callable[[], None]) -> None:
        self._api, self._answered = api, answered
        self._threads = ThreadPoolExecutor(16, "errand")
        self._open: dict[Future[None], Move] = {}
        self.released: set[str] = set()
        self.evicted: set[str] = set()
        self.unanswered: set[str] = set()
        self.refused: dict[str, Refusal] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)  # waits, so that nothing is released after it was all given back

    def start(self, move: Move, workload: Workload, pod: Pod) -> None:
        if move.action == "release":
            errand = self._threads.submit(marks.release, self._api, pod, workload.name)
        else:
            errand = self._threads.submit(marks.evict, self._api, pod)
        self._open[errand] = move
        self._done(move).add(move.uid)
        self.unanswered.add(move.uid)
        errand.add_done_callback(lambda _: self._answered())

    def due(self, uid: str) -> bool:
        refusal = self.refused.get(uid)
        return uid not in self.unanswered and (
            not refusal or (not refusal.final and refusal.retry_at < time.monotonic())
        )

    def collect(self) -> None:
        """Raises where the outcome of a request is unknown, since only a fresh reading can tell."""
        for errand in [errand for errand in self._open if errand.done()]:
            move = self._open.pop(errand)
            self.unanswered.discard(move.uid)
            earlier = self.refused.pop(move.uid, None)
            try:
                errand.result()
            except ApiError as error:
                if error.status == 404 or "NamespaceTerminating" in error.causes:
                    self.evicted.add(move.uid)
                    continue
                if error.status in (0, 401) or (error.status >= 500 and "PodDisruptionBudget" not in error.message):
                    raise
                self._done(move).discard(move.uid)
                times = earlier.times + 1 if earlier else 1
                self.refused[move.uid] = Refusal(
                    move, error, times, time.monotonic() + min(5, 0.05 * 2 ** min(times, 9))
                )

    def _done(self, move: Move) -> set[str]:
        return self.released if move.action == "release" else self.evicted
