"""The machines behind a cloud's node pools. They take time to boot, join a real control plane, and die unasked."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from threading import Event, Thread
from typing import Literal, Self

from bot.kube.api import ApiError
from bot.sandbox.kube.cluster import Cluster
from bot.sandbox.kube.manifests import Manifest, node

Phase = Literal["creating", "failed", "running", "resizing", "deleting", "gone"]

_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_ARM = re.compile(r"t2a-|c4a-|[a-z]+\dg")
_CORES = {"micro": 1, "small": 1, "medium": 2, "large": 2, "xlarge": 4, "2xlarge": 8, "4xlarge": 16}


def cores_of(machine_type: str) -> int:
    """Read from the name, or 0. Every machine here has 4 GiB for each."""
    size = re.split(r"[.-]", machine_type)[-1]
    return int(size) if size.isdigit() else _CORES.get(size, 0)


@dataclass
class Group:
    """One pool's machines."""

    prefix: str
    kind: str
    zones: Sequence[str]
    labels: Mapping[str, str]
    taints: Iterable[Mapping[str, str]]
    """As both clouds spell them."""
    size: int
    pods: int
    """How many each node takes."""
    failure: str = ""
    phase: Phase = "creating"
    since: float = field(default_factory=time.monotonic)
    nodes: list[str] = field(default_factory=list)

    def resize(self, size: int) -> None:
        self.size, self.since, self.phase = size, time.monotonic(), "resizing"

    def delete(self) -> None:
        if self.phase != "deleting":
            self.since, self.phase = time.monotonic(), "deleting"


class Fleet:
    def __init__(self, plane: Cluster, seconds: float = 0.5) -> None:
        self.plane = plane
        self.seconds = seconds
        """How long the cloud takes over each change."""
        self.ready_limit: int | None = None
        """Nodes of a pool beyond this many join, but are not Ready until it is lifted. The cloud notices nothing."""
        self.out_of_stock: set[str] = set()
        """Machine types that cannot be had."""
        self._groups: list[Group] = []
        self._unready: set[str] = set()
        self._serial = count(10)
        self._closing = Event()
        self._thread = Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def launch(
        self,
        prefix: str,
        kind: str,
        zones: Sequence[str],
        labels: Mapping[str, str],
        taints: Iterable[Mapping[str, str]],
        size: int,
        pods: int = 110,
    ) -> Group:
        failure = f"There is not enough {kind} capacity in {zones[0]}" if kind in self.out_of_stock else ""
        self._groups.append(group := Group(prefix, kind, zones, labels, taints, size, pods, failure))
        return group

    def _run(self) -> None:
        while not self._closing.wait(0.03):
            with suppress(ApiError):  # the next round tries again
                for group in self._groups:
                    if group.phase in ("creating", "resizing", "deleting"):
                        self._finish_if_due(group)
                while self._unready and self.ready_limit is None:
                    self.plane.set_ready(self._unready.pop(), True)

    def _finish_if_due(self, group: Group) -> None:
        phase = group.phase
        if time.monotonic() < group.since + self.seconds:
            return
        size = 0 if phase == "deleting" or group.failure else group.size
        self.plane.remove_nodes(group.nodes[size:])
        self._unready -= set(group.nodes[size:])
        del group.nodes[size:]
        while len(group.nodes) < size:
            self.plane.create(joining := self._node(group))
            group.nodes.append(joining["metadata"]["name"])
        if group.phase == phase:
            group.phase = "gone" if phase == "deleting" else "failed" if group.failure else "running"

    def _node(self, group: Group) -> Manifest:
        name, place = f"{group.prefix}-{next(self._serial)}", len(group.nodes)
        ready = self.ready_limit is None or place < self.ready_limit
        if not ready:
            self._unready.add(name)
        cores = cores_of(group.kind)
        own = {
            "node.kubernetes.io/instance-type": group.kind,
            "kubernetes.io/arch": "arm64" if _ARM.match(group.kind) else "amd64",
            "topology.kubernetes.io/zone": group.zones[place % len(group.zones)],
        }
        taints = [{**taint, "effect": _EFFECTS[taint["effect"]]} for taint in group.taints]
        made = node(name, own | dict(group.labels), cpu=str(cores), memory=f"{4 * cores}Gi", taints=taints, ready=ready)
        made["status"]["allocatable"]["pods"] = str(group.pods)
        return made
