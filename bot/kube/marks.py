"""Every change that secondkey makes to a node or a pod, and its undoing.

Each change carries a mark in the same patch, so what to undo is read from the cluster, even after a crash.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from bot.kube.api import Api, ApiError
from bot.kube.objects import Node
from bot.kube.pods import HASH, PROBES, RELEASED, Object, Pod
from bot.kube.selectors import NodeSet
from bot.kube.survey import NODES, PODS
from bot.kube.waiting import persistently
from bot.model import Job

T = TypeVar("T")

CORDONED_BY = "secondkey/cordoned-by"
_SHIELDED_BY = "secondkey/shielded-by"
_NO_SCALE_DOWN = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
# To Argo CD, a pod with an application's labels and no owner is something to prune.
_ARGO, _NO_PRUNING = "argocd.argoproj.io/sync-options", "Prune=false"
_OWN_OPTIONS = "secondkey/sync-options"
_PROBES = f"/api/v1/namespaces/{PROBES}/pods"


def cordon(api: Api, job: Job, nodes: Iterable[Node]) -> None:
    """A node that is cordoned already stays someone else's to uncordon."""
    _patch_nodes(api, (node for node in nodes if not node.cordoned), {CORDONED_BY: job.id}, {"unschedulable": True})


def reopen(api: Api, nodes: Iterable[Node]) -> None:
    _patch_nodes(api, nodes, {CORDONED_BY: None}, {"unschedulable": None})


def uncordon(api: Api, job: Job, nodes: NodeSet | None = None) -> list[str]:
    """Only what this job cordoned."""
    cordoned = [node for node in _nodes(api) if node.annotations.get(CORDONED_BY) == job.id]
    ours = [node for node in cordoned if nodes is None or node in nodes]
    reopen(api, ours)
    return sorted(node.name for node in ours)


def shield(api: Api, job: Job, nodes: NodeSet) -> None:
    """To the Cluster Autoscaler, a fresh pool is an idle one that it may shrink."""
    bare = [node for node in nodes.among(_nodes(api)) if _NO_SCALE_DOWN not in node.annotations]
    _patch_nodes(api, bare, {_NO_SCALE_DOWN: "true", _SHIELDED_BY: job.id})


def unshield(api: Api) -> None:
    """An earlier job's too: one job changes a cluster at a time, so that one failed to tidy up."""
    shielded = [node for node in _nodes(api) if _SHIELDED_BY in node.annotations]
    _patch_nodes(api, shielded, {_NO_SCALE_DOWN: None, _SHIELDED_BY: None})


def release(api: Api, pod: Pod, deployment: str, *, dry_run: bool = False) -> None:
    """Without its hash the pod's ReplicaSet lets go of it and starts another, while this one goes on serving."""
    labels = {HASH: None, RELEASED: pod.labels[HASH]}
    own = pod.annotations.get(_ARGO)
    annotations = {_ARGO: ",".join(filter(None, [own, _NO_PRUNING])), _OWN_OPTIONS: own, RELEASED: deployment}
    metadata = {"uid": pod.uid, "labels": labels, "annotations": annotations}
    api.send("PATCH", pod.path, {"metadata": metadata}, **({"dryRun": "All"} if dry_run else {}))


def evict(api: Api, pod: Pod) -> None:
    """A StatefulSet reuses names: without the precondition, a retry could evict the replacement."""
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
    api.send("POST", f"{pod.path}/eviction", eviction | {"deleteOptions": {"preconditions": {"uid": pod.uid}}})


def released_pods(api: Api) -> list[Pod]:
    return [pod for pod in persistently(lambda: api.list(PODS, Pod, labelSelector=RELEASED)[0]) if not pod.leaving]


def give_back(api: Api) -> None:
    """Return every released pod to its ReplicaSet, which then removes the replacement."""

    def one(pod: Pod) -> None:
        owner = f"{pod.annotations.get(RELEASED)}-{pod.labels[RELEASED]}"
        try:
            api.get(f"/apis/apps/v1/namespaces/{pod.namespace}/replicasets/{owner}", Object)
        except ApiError as error:
            if error.status != 404:
                raise
            evict(api, pod)  # its revision or its Deployment was deleted, and it would have gone with them
            return
        annotations = {_ARGO: pod.annotations.get(_OWN_OPTIONS), _OWN_OPTIONS: None, RELEASED: None}
        labels = {HASH: pod.labels[RELEASED], RELEASED: None}
        api.send("PATCH", pod.path, {"metadata": {"labels": labels, "annotations": annotations}})

    _each(one, released_pods(api))


def start_probe(api: Api, node: str, image: str) -> None:
    locked_down = {
        "runAsNonRoot": True,
        "runAsUser": 65535,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    spec = {
        "nodeName": node,
        "tolerations": [{"operator": "Exists"}],
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 0,
        "containers": [{"name": "probe", "image": image, "securityContext": locked_down}],
    }
    api.send("POST", _PROBES, {"metadata": {"generateName": "probe-"}, "spec": spec})


def withdraw(api: Api) -> None:
    """Leave no pod in a state that needs the mover to come back."""
    give_back(api)
    if persistently(lambda: api.list(_PROBES, Object)[0]):
        persistently(lambda: api.send("DELETE", _PROBES))


def undo(api: Api, job: Job, nodes: NodeSet | None = None) -> list[str]:
    """Take back everything, except that pods which have moved stay where they are. Returns the nodes uncordoned.

    With `nodes`, cordons are lifted only from those.
    """
    try:
        withdraw(api)
    finally:
        reopened = uncordon(api, job, nodes)
        unshield(api)
    return reopened


def _nodes(api: Api) -> list[Node]:
    return persistently(lambda: api.list(NODES, Node)[0])


def _patch_nodes(
    api: Api, nodes: Iterable[Node], annotations: dict[str, str | None], spec: dict[str, Any] | None = None
) -> None:
    patch = {"metadata": {"annotations": annotations}, "spec": spec or {}}
    _each(lambda node: api.send("PATCH", f"{NODES}/{node.name}", patch), nodes)


def _each(change: Callable[[T], object], items: Iterable[T]) -> None:
    """Try them all before raising. What has gone needs no change."""

    def one(item: T) -> None:
        try:
            persistently(lambda: change(item))
        except ApiError as error:
            if error.status != 404:
                raise

    with ThreadPoolExecutor(8) as threads:
        attempts = [threads.submit(one, item) for item in items]
    for attempt in attempts:
        attempt.result()
