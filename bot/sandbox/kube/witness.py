"""An independent judge of a move. It shares no reasoning with the mover: it counts Ready pods by their `app` label."""

import math
import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Self

from bot.kube.api import Api
from bot.kube.follow import Follower
from bot.sandbox.kube.manifests import Manifest, collection, manifest, path_of
from bot.sandbox.kube.servers import wait_until


def serving(pod: Manifest) -> bool:
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in pod["status"].get("conditions", ()))
    return ready and "deletionTimestamp" not in pod["metadata"]


def app_of(item: Manifest) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata'].get('labels', {}).get('app')}"


def wanted_replicas(api: Api) -> dict[str, int]:
    return {
        f"{item['metadata']['namespace']}/{item['metadata']['name']}": item["spec"]["replicas"]
        for kind in ("Deployment", "StatefulSet")
        for item in api.list(collection(kind), Manifest)[0]
    }


class Witness:
    """Watches the Deployments and StatefulSets that exist on entry, as `namespace/name`."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._serving: dict[str, str] = {}
        self._hosts: dict[str, tuple[str, str | None]] = {}
        self._seen: set[str] = set()
        self.desired = wanted_replicas(api)
        self.ready: Counter[str] = Counter()
        self.lowest: dict[str, int] = {}
        self.highest: dict[str, int] = {}
        self._least = {}
        for item in api.list(collection("PodDisruptionBudget"), Manifest)[0]:
            spec = item["spec"]
            app = f"{item['metadata']['namespace']}/{spec['selector'].get('matchLabels', {}).get('app')}"
            if app in self.desired:
                number = spec.get("minAvailable", spec.get("maxUnavailable"))
                if isinstance(number, str):
                    number = math.ceil(int(number.rstrip("%")) * self.desired[app] / 100)
                self._least[app] = number if "minAvailable" in spec else self.desired[app] - number

    def __enter__(self) -> Self:
        self._pods: Follower[Manifest] = Follower(self._api, "/api/v1/pods", dict, self._listed, self._changed)
        return self

    def __exit__(self, *_: object) -> None:
        # Events come in order, so once this marker is seen, nothing before it is still on its way.
        name = f"witness-{uuid.uuid4()}"
        marker = manifest("Pod", name, "default", containers=[{"name": "none", "image": "none"}], schedulerName="none")
        try:
            self._api.send("POST", collection("Pod", "default"), marker)
            self._api.send("DELETE", path_of(marker))
            wait_until(lambda: name in self._seen, "the witness to catch up")
        finally:
            self._pods.close()

    @property
    def dipped(self) -> dict[str, int]:
        """The lowest ready count of each workload that was ever below its desired count."""
        return {app: low for app, low in self.lowest.items() if low < self.desired[app]}

    @property
    def broken(self) -> list[str]:
        """Workloads that fell below what their budget demands."""
        return sorted(app for app, least in self._least.items() if self.lowest[app] < least)

    def unfinished(self, nodes: Collection[str]) -> set[str]:
        """The workloads that have a pod on these nodes, or are not fully Ready."""
        names = set(nodes)
        still_there = {app for app, host in self._hosts.copy().values() if host in names}
        return still_there | {app for app, desired in self.desired.items() if self.ready[app] < desired}

    def _listed(self, pods: list[Manifest]) -> None:
        self._hosts = {pod["metadata"]["uid"]: _place(pod) for pod in pods if app_of(pod) in self.desired}
        self._serving = {pod["metadata"]["uid"]: app_of(pod) for pod in pods if serving(pod)}
        self.ready = Counter(self._serving.values())
        self._note(self.desired)
        self._seen.update(pod["metadata"]["name"] for pod in pods)

    def _changed(self, event: str, pod: Manifest) -> None:
        uid, app = pod["metadata"]["uid"], app_of(pod)
        serves = event != "DELETED" and serving(pod)
        self.ready[app] += serves - (self._serving.pop(uid, None) is not None)
        if serves:
            self._serving[uid] = app
        if app in self.desired:
            self._note([app])
            self._hosts[uid] = _place(pod)
        if event == "DELETED":
            self._hosts.pop(uid, None)
        self._seen.add(pod["metadata"]["name"])

    def _note(self, apps: Iterable[str]) -> None:
        for app in apps:
            self.lowest[app] = min(self.lowest.get(app, self.ready[app]), self.ready[app])
            self.highest[app] = max(self.highest.get(app, 0), self.ready[app])


def _place(pod: Manifest) -> tuple[str, str | None]:
    return app_of(pod), pod["spec"].get("nodeName")
