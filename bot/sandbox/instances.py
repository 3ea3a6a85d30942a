"""The instances of a scaling group in either cloud. They boot, start to answer a little later, and take time to go."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, RLock, Thread
from typing import TYPE_CHECKING, Any

from bot.model import Problem

if TYPE_CHECKING:
    from bot.sandbox.kube.cluster import Cluster

BROKEN = "bad"
"""An image with this in its name boots, and never answers."""


@dataclass
class Weather:
    """What a whole cloud is like today."""

    seconds: float = 0.5
    """How long an instance takes to boot, again to answer, and again to go."""
    out_of_stock: set[str] = field(default_factory=set)
    page: int = 100
    """The most items in one reply, however many were asked for."""
    lock: RLock = field(default_factory=RLock)

    def paged(self, items: list[Any], token: str | None, most: int) -> tuple[list[Any], str | None]:
        start = int(token or 0)
        end = start + min(most, self.page)
        return items[start:end], str(end) if items[end:] else None


@dataclass(eq=False)
class Instance:
    name: str
    zone: str
    kind: str
    image: str
    provider_id: str
    source: dict[str, Any]
    """What it was launched from, as its cloud describes that."""
    seconds: float
    born: float = field(default_factory=time.monotonic)
    """In the future while a hook holds it, like `left`."""
    left: float | None = None
    aside: str = ""
    """The state of one that is kept out of service."""
    protected: bool = False
    weight: int = 1

    @property
    def age(self) -> float:
        return time.monotonic() - self.born

    @property
    def booted(self) -> bool:
        return self.age >= self.seconds

    @property
    def broken(self) -> bool:
        return BROKEN in self.image

    @property
    def serving(self) -> bool:
        return self.age >= 2 * self.seconds and not (self.broken or self.aside or self.left)

    @property
    def gone(self) -> bool:
        return self.left is not None and time.monotonic() - self.left >= self.seconds

    @property
    def held(self) -> bool:
        return (self.left or self.born) > time.monotonic()

    def end(self, after: float = 0) -> None:
        self.left = self.left or time.monotonic() + after


def capacity(items: Iterable[Instance]) -> int:
    return sum(item.weight for item in items)


class Herd:
    """A group's instances, and the truth about them, whatever its API says."""

    def __init__(self, weather: Weather) -> None:
        self.weather = weather
        self.instances: list[Instance] = []
        self.served: list[int] = []
        """How much capacity was answering, each time that changed."""
        self.launches_left = float("inf")
        """Beyond these, launches wait without a word."""
        self.plane: Cluster | None = None
        """The cluster that they join."""
        self._joined: set[Instance] = set()

    @property
    def live(self) -> list[Instance]:
        return [item for item in self.instances if not item.left and not item.aside]

    def add(self, item: Instance) -> None:
        self.instances.append(item)
        self.launches_left -= 1

    def emptiest(self, zones: list[str]) -> str:
        return min(zones, key=[item.zone for item in self.live].count)

    def settle(self) -> None:
        """As if they had all started a day ago."""
        with self.weather.lock:
            self.tick()
            for item in self.instances:
                item.born -= 86400
            self.served.clear()
            self.tick()

    def steer(self) -> None:
        """Do what the cloud would do now."""

    def tick(self) -> None:
        self.instances = [item for item in self.instances if not item.gone]
        self.steer()
        if self.served[-1:] != [serving := capacity(item for item in self.instances if item.serving)]:
            self.served.append(serving)
        if self.plane:
            with suppress(Problem):  # the next round tries again
                self._register(self.plane)

    def _register(self, plane: Cluster) -> None:
        from bot.sandbox.kube.manifests import node

        for item in self._joined.difference(self.instances):  # a node stays Ready for as long as its instance runs
            plane.remove_nodes([item.name])
            self._joined.remove(item)
        for item in self.live:
            if item.booted and item not in self._joined:
                zone = {"topology.kubernetes.io/zone": item.zone}
                plane.create(node(item.name, zone, provider_id=item.provider_id, ready=not item.broken))
                self._joined.add(item)


@contextmanager
def ticking(weather: Weather, herds: Callable[[], list[Any]]) -> Iterator[None]:
    closing = Event()

    def run() -> None:
        rest = 0.03
        while not closing.wait(rest):
            started = time.thread_time()
            with weather.lock:
                for herd in herds():
                    herd.tick()
            rest = max(0.03, 10 * (time.thread_time() - started))  # a thousand groups must not starve the API

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        thread.join()
