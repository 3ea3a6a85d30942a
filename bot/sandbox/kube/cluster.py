"""The sandbox cluster, as its administrator and its cloud see it."""

import signal
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import msgspec
from ruamel.yaml import YAML

from bot.kube.api import ApiError
from bot.kube.selectors import Selector
from bot.sandbox.kube.kubelet import Kubelet
from bot.sandbox.kube.manifests import Manifest, collection, manifest, path_of
from bot.sandbox.kube.servers import Servers, wait_until
from bot.sandbox.kube.witness import Witness, app_of, serving, wanted_replicas


class Cluster:
    """`token` and `kubeconfig` have the rights in the `rbac` file, or without one, every right.

    So has any bearer token that a function in `issuers` accepts. The API server trusts a yes for ten seconds.
    """

    def __init__(self, rbac: Path | None = None) -> None:
        self._rbac = rbac
        self._created: set[str] = set()
        self._namespaces = {"default", "kube-system"}
        self.issuers: list[Callable[[str], bool]] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="secondkey-kube-")))
            servers = Servers(stack, directory, lambda token: any(accepts(token) for accepts in self.issuers))
            self.url, self.ca_pem, self.token, self.admin = servers.url, servers.ca_pem, servers.token, servers.admin
            self.kubeconfig, self.admin_kubeconfig = servers.kubeconfig, servers.admin_kubeconfig
            self._controllers = servers.controllers
            self.kubelet = Kubelet(self.admin)
            stack.callback(self.kubelet.close)
            for item in YAML(typ="safe").load_all(self._rbac) if self._rbac else _every_right():
                self.admin.send("POST", collection(item["kind"], item["metadata"].get("namespace")), item)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def create(self, *items: Manifest) -> None:
        """Namespaces are made as needed."""
        for item in items:
            namespace = item["metadata"].get("namespace")
            if namespace and namespace not in self._namespaces:
                self.admin.send("POST", collection("Namespace"), manifest("Namespace", namespace, None))
                self._namespaces.add(namespace)
            self._created.add(collection(item["kind"], namespace))
            self.admin.send("POST", collection(item["kind"], namespace), item)

    def patch(self, item: Manifest, changes: dict[str, Any], kind: str = "") -> None:
        self.admin.send("PATCH", path_of(item, kind), changes)

    def all(self, kind: str, selector: str = "") -> list[Manifest]:
        return self.admin.list(collection(kind), Manifest, labelSelector=selector)[0]

    def add_nodes(self, *nodes: Manifest) -> None:
        """Returns once the Ready ones can take pods."""
        self.create(*nodes)
        ready = {node["metadata"]["name"] for node in nodes if node["status"]["conditions"][0]["status"] == "True"}
        wait_until(
            lambda: (
                not any(
                    taint["key"] == "node.kubernetes.io/not-ready"
                    for node in self.all("Node")
                    if node["metadata"]["name"] in ready
                    for taint in node["spec"].get("taints", ())
                )
            ),
            "nodes to be Ready",
        )

    def set_ready(self, name: str, ready: bool) -> None:
        status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
        self.admin.send("PATCH", f"{collection('Node')}/{name}/status", {"status": status})

    def remove_nodes(self, names: Iterable[str]) -> None:
        """As a cloud does it: the pods die at once, whatever their budgets say."""
        doomed = set(names)
        for name in doomed:
            with suppress(ApiError):
                self.admin.send("DELETE", f"{collection('Node')}/{name}")
        while pods := self.pods_on(doomed, daemons=True):
            for pod in pods:
                self.kubelet.end(pod)

    def pods_on(self, nodes: Iterable[str], *, daemons: bool = False) -> list[Manifest]:
        names = set(nodes)
        return [
            pod
            for pod in self.all("Pod")
            if pod["spec"].get("nodeName") in names
            and (daemons or all(owner["kind"] != "DaemonSet" for owner in pod["metadata"].get("ownerReferences", ())))
        ]

    def run(self, *items: Manifest) -> None:
        self.create(*items)
        self.settle()

    def settle(self) -> None:
        """Wait until every pod serves, every workload has just its replicas, and the controllers have noticed."""

        def settled() -> bool:
            pods, nodes = self.all("Pod"), self.all("Node")
            ready = Counter(map(app_of, pods))
            return (
                all(map(serving, pods))
                and all(ready[app] == wanted for app, wanted in wanted_replicas(self.admin).items())
                and all(_covers(item, pods, nodes) for item in self.all("DaemonSet"))
                and all(_has_counted(item, pods) for item in self.all("PodDisruptionBudget"))
                and all(item["status"].get("active") for item in self.all("Job"))
                and all(
                    item["status"].get("observedGeneration") == item["metadata"]["generation"]
                    and item["status"].get("readyReplicas", 0) == item["spec"].get("replicas", 0)
                    for kind in ("Deployment", "ReplicaSet", "DaemonSet", "PodDisruptionBudget")
                    for item in self.all(kind)
                )
            )

        wait_until(settled, "the workloads to be Ready")

    @contextmanager
    def controllers_frozen(self) -> Iterator[None]:
        self._controllers.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._controllers.send_signal(signal.SIGCONT)

    def witness(self) -> Witness:
        return Witness(self.admin)

    def reset(self) -> None:
        """Back to an empty cluster, far sooner than a new one would start."""
        for path in self._created:
            self.admin.send("DELETE", path, {"propagationPolicy": "Background", "gracePeriodSeconds": 0})
        self._created.clear()

        def emptied() -> bool:
            kinds = ("ReplicaSet", "Pod", "PersistentVolumeClaim", "PersistentVolume", "VolumeAttachment")
            left = [(kind, item) for kind in kinds for item in self.all(kind)]
            for kind, item in left:
                with suppress(ApiError):
                    if item["metadata"].get("finalizers"):
                        self.patch(item, {"metadata": {"finalizers": None}}, kind)
                    self.admin.send("DELETE", path_of(item, kind), {"gracePeriodSeconds": 0})
            return not left

        wait_until(emptied, "the cluster to be empty")
        self.kubelet.reset()
        self.issuers.clear()


def _covers(daemon_set: Manifest, pods: list[Manifest], nodes: list[Manifest]) -> bool:
    template = daemon_set["spec"]["template"]
    hosts = {
        pod["spec"].get("nodeName")
        for pod in pods
        if pod["metadata"]["name"].startswith(daemon_set["metadata"]["name"])
    }
    return all(
        node["metadata"]["name"] in hosts
        for node in nodes
        if not node["spec"].get("taints")
        and template["spec"].get("nodeSelector", {}).items() <= node["metadata"]["labels"].items()
    )


def _has_counted(budget: Manifest, pods: list[Manifest]) -> bool:
    if "selector" not in budget["spec"]:
        return True
    selector = msgspec.convert(budget["spec"]["selector"], Selector)
    neighbours = (pod["metadata"] for pod in pods if pod["metadata"]["namespace"] == budget["metadata"]["namespace"])
    return bool(
        budget["status"]["currentHealthy"] == sum(selector.matches(pod.get("labels", {})) for pod in neighbours)
    )


def _every_right() -> list[Manifest]:
    group = "rbac.authorization.k8s.io"
    binding = manifest("ClusterRoleBinding", "secondkey", None) | {
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"apiGroup": group, "kind": "Group", "name": "secondkey"}],
    }
    return [binding, manifest("Namespace", "secondkey-probes", None)]
