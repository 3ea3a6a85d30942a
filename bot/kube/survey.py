"""A cluster at one moment, read once or kept current by watches."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from bot.kube.api import Api
from bot.kube.follow import Follower
from bot.kube.objects import Attachment, Budget, Claim, Controller, Disk, NetworkPolicy, Node, Quota, Service
from bot.kube.pods import HASH, Object, Pod
from bot.kube.selectors import NodeSet, Selector
from bot.model import Problem

O = TypeVar("O", bound=Object)  # noqa: E741

NODES, PODS = "/api/v1/nodes", "/api/v1/pods"
_WATCHED: dict[str, tuple[str, type[Object]]] = {
    "pods": (PODS, Pod),
    "nodes": (NODES, Node),
    "deployments": ("/apis/apps/v1/deployments", Controller),
    "stateful_sets": ("/apis/apps/v1/statefulsets", Controller),
    "budgets": ("/apis/policy/v1/poddisruptionbudgets", Budget),
    "attachments": ("/apis/storage.k8s.io/v1/volumeattachments", Attachment),
}
_READ_ONCE: dict[str, tuple[str, type[Object]]] = {
    "namespaces": ("/api/v1/namespaces", Object),
    "services": ("/api/v1/services", Service),
    "policies": ("/apis/networking.k8s.io/v1/networkpolicies", NetworkPolicy),
    "claims": ("/api/v1/persistentvolumeclaims", Claim),
    "disks": ("/api/v1/persistentvolumes", Disk),
    "quotas": ("/api/v1/resourcequotas", Quota),
}


class Index(dict[str, O]):
    """Objects of one kind by `namespace/name`."""

    def __init__(self, items: Iterable[O] = ()) -> None:
        super().__init__((str(item), item) for item in items)

    def within(self, namespace: str) -> Sequence[O]:
        return self._by_namespace.get(namespace, ())

    @cached_property
    def _by_namespace(self) -> dict[str, list[O]]:
        grouped = defaultdict(list)
        for item in self.values():
            grouped[item.namespace].append(item)
        return grouped


class Selectors(Generic[O]):
    """Which objects select a pod, without asking each one in its namespace.

    Each is filed under the rarest label that it requires, or under none.
    """

    def __init__(self, items: Iterable[tuple[O, Selector]]) -> None:
        items = list(items)
        uses = Counter(label for _, selector in items for label in selector.match_labels.items())
        self._filed: dict[object, list[tuple[O, Selector]]] = defaultdict(list)
        for item, selector in items:
            label = min(selector.match_labels.items(), key=uses.__getitem__, default=None)
            self._filed[item.namespace, label].append((item, selector))

    def of(self, pod: Pod) -> list[O]:
        filed = (self._filed.get((pod.namespace, label), ()) for label in (None, *pod.labels.items()))
        return sorted((item for found in filed for item, selector in found if selector.matches(pod.labels)), key=str)


@dataclass(frozen=True)
class Survey:
    pods: Sequence[Pod]
    nodes: Sequence[Node]
    deployments: Index[Controller]
    stateful_sets: Index[Controller]
    budgets: Index[Budget]
    attachments: Index[Attachment]
    namespaces: Index[Object]
    services: Index[Service]
    policies: Index[NetworkPolicy]
    claims: Index[Claim]
    disks: Index[Disk]
    quotas: Index[Quota]

    @cached_property
    def budgets_selecting(self) -> Selectors[Budget]:
        return Selectors((b, b.spec.selector) for b in self.budgets.values() if b.spec.selector)

    @cached_property
    def selecting_by_hash(self) -> Selectors[Service | NetworkPolicy]:
        services = [(s, Selector(s.spec.selector)) for s in self.services.values() if HASH in s.spec.selector]
        policies = [(p, each) for p in self.policies.values() for each in p.selectors if each.mentions(HASH)]
        return Selectors([*services, *policies])

    def on(self, nodes: NodeSet) -> list[Pod]:
        names = {node.name for node in self.nodes if node in nodes}
        return [pod for pod in self.pods if pod.spec.node_name in names and not pod.finished]

    def to_move(self, old: NodeSet) -> list[Pod]:
        return [pod for pod in self.on(old) if not pod.stays]

    def open_nodes(self, old: NodeSet) -> list[Node]:
        return [node for node in self.nodes if node.ready and not node.cordoned and node not in old]

    def receivers(self, old: NodeSet, onto: NodeSet | None = None) -> list[Node]:
        """Where most pods will go. Tainted nodes count only if there are no others."""
        nodes = [node for node in self.open_nodes(old) if onto is None or node in onto]
        return [node for node in nodes if not node.barriers] or nodes

    def disks_of(self, pod: Pod) -> list[Disk]:
        names = (self.claims[claim].spec.volume_name for claim in pod.claims if claim in self.claims)
        return [self.disks[name] for name in names if name in self.disks]


def _held(field: str, items: Iterable[Any]) -> Any:
    return list(items) if field in ("pods", "nodes") else Index(items)


def _read(api: Api, kinds: dict[str, tuple[str, type[Object]]]) -> dict[str, Any]:
    with ThreadPoolExecutor(4) as threads:
        return dict(threads.map(lambda field: (field, _held(field, api.list(*kinds[field])[0])), kinds))


def survey(api: Api) -> Survey:
    return Survey(**_read(api, _WATCHED | _READ_ONCE))


class LiveSurvey:
    """`changed` is set whenever there is something new to look at."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._lock = threading.Lock()
        self._items: dict[str, dict[str, Object]] = {}
        self._fields: dict[str, Any] = {}
        self.changed = threading.Event()

    def __enter__(self) -> Self:
        self._fields = _read(self._api, _READ_ONCE)
        with ExitStack() as stack:
            self._followers = [self._follow(field, stack) for field in _WATCHED]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def trouble(self) -> Problem | None:
        """While there is any, the picture may be old and nothing should be decided from it."""
        return next(filter(None, (follower.trouble for follower in self._followers)), None)

    def now(self) -> Survey:
        with self._lock:
            self.changed.clear()
            for field in _WATCHED.keys() - self._fields.keys():
                self._fields[field] = _held(field, self._items[field].values())
            return Survey(**self._fields)

    def _follow(self, field: str, stack: ExitStack) -> Follower[Object]:
        def listed(items: list[Object]) -> None:
            with self._lock:
                self._items[field] = {item.uid: item for item in items}
                touched()

        def changed(event: str, item: Object) -> None:
            with self._lock:
                self._items[field][item.uid] = item
                if event == "DELETED":
                    del self._items[field][item.uid]
                touched()

        def touched() -> None:
            self._fields.pop(field, None)
            self.changed.set()

        follower = Follower(self._api, *_WATCHED[field], listed, changed)
        stack.callback(follower.close)
        return follower
