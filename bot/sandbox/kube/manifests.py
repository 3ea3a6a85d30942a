"""Sample objects. Each workload's pods carry the label `app=<name>`, and extra keywords go into the pod's spec."""

from collections.abc import Mapping, Sequence
from typing import Any

Manifest = dict[str, Any]

NAMESPACE = "shop"
_GROUPS = {
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet",
    "batch/v1": "Job",
    "policy/v1": "PodDisruptionBudget",
    "networking.k8s.io/v1": "NetworkPolicy",
    "storage.k8s.io/v1": "VolumeAttachment",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "admissionregistration.k8s.io/v1": "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
}


def _version(kind: str) -> str:
    return next((group for group, kinds in _GROUPS.items() if kind in kinds.split()), "v1")


def collection(kind: str, namespace: str | None = None) -> str:
    root = "/api/v1" if _version(kind) == "v1" else f"/apis/{_version(kind)}"
    plural = kind.lower()[:-1] + "ies" if kind.endswith("y") else kind.lower() + "s"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def path_of(item: Manifest, kind: str = "") -> str:
    """Items of a list have no `kind` of their own."""
    return f"{collection(kind or item['kind'], item['metadata'].get('namespace'))}/{item['metadata']['name']}"


def manifest(kind: str, name: str, namespace: str | None = NAMESPACE, **spec: Any) -> Manifest:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": _version(kind), "kind": kind, "metadata": metadata, "spec": spec}


def node(
    name: str,
    labels: Mapping[str, str] | None = None,
    *,
    cpu: str = "8",
    memory: str = "32Gi",
    taints: Sequence[Mapping[str, str]] = (),
    provider_id: str = "",
    version: str = "v1.34.3",
    ready: bool = True,
) -> Manifest:
    made = manifest("Node", name, None, taints=list(taints), providerID=provider_id)
    made["metadata"]["labels"] = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})}
    room = {"cpu": cpu, "memory": memory, "pods": "110"}
    status = {"capacity": room, "allocatable": room, "nodeInfo": {"kubeletVersion": version}}
    return made | {"status": status | {"conditions": [{"type": "Ready", "status": str(ready)}]}}


def _template(
    name: str,
    *,
    cpu: str = "100m",
    image: str = "app",
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    container: Mapping[str, Any] | None = None,
    **spec: Any,
) -> Manifest:
    main = {"name": "main", "image": image, "resources": {"requests": {"cpu": cpu}}, **(container or {})}
    return {
        "metadata": {"labels": {"app": name, **(labels or {})}, "annotations": dict(annotations or {})},
        "spec": {"containers": [main], **spec},
    }


def _workload(kind: str, name: str, namespace: str, spec: Mapping[str, Any], pod: Mapping[str, Any]) -> Manifest:
    selector = {"matchLabels": {"app": name}}
    return manifest(kind, name, namespace, selector=selector, template=_template(name, **pod), **spec)


def deployment(
    name: str, replicas: int, namespace: str = NAMESPACE, *, spec: Mapping[str, Any] | None = None, **pod: Any
) -> Manifest:
    return _workload("Deployment", name, namespace, {"replicas": replicas, **(spec or {})}, pod)


def stateful_set(name: str, replicas: int, namespace: str = NAMESPACE, **pod: Any) -> Manifest:
    spec = {"replicas": replicas, "serviceName": name, "podManagementPolicy": "Parallel"}
    return _workload("StatefulSet", name, namespace, spec, pod)


def daemon_set(name: str, namespace: str = NAMESPACE, **pod: Any) -> Manifest:
    return _workload("DaemonSet", name, namespace, {}, pod)


def batch_job(name: str, namespace: str = NAMESPACE, **pod: Any) -> Manifest:
    return manifest("Job", name, namespace, template=_template(name, restartPolicy="Never", **pod))


def bare_pod(name: str, namespace: str = NAMESPACE, **pod: Any) -> Manifest:
    template = _template(name, **pod)
    made = manifest("Pod", name, namespace, **template["spec"])
    made["metadata"] |= template["metadata"]
    return made


def budget(app: str, namespace: str = NAMESPACE, *, name: str = "", **spec: Any) -> Manifest:
    """`budget("api", maxUnavailable=1)` is named `api-pdb`."""
    spec = {"selector": {"matchLabels": {"app": app}}, **spec}
    return manifest("PodDisruptionBudget", name or f"{app}-pdb", namespace, **spec)


def volume(name: str, label: str = "", value: str = "", namespace: str = NAMESPACE) -> list[Manifest]:
    """A ReadWriteOnce claim and its disk, which only nodes with that label can reach."""
    terms = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    disk = manifest(
        "PersistentVolume",
        name,
        None,
        capacity={"storage": "1Gi"},
        csi={"driver": "disk", "volumeHandle": name},
        **terms,
    )
    if label:
        term = {"matchExpressions": [{"key": label, "operator": "In", "values": [value]}]}
        disk["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    resources = {"requests": {"storage": "1Gi"}}
    return [disk, manifest("PersistentVolumeClaim", name, namespace, volumeName=name, resources=resources, **terms)]


def shop() -> list[Manifest]:
    """A small site, whose lone `checkout` pod a plain drain could never evict."""
    return [
        deployment("web", 4),
        budget("web", maxUnavailable=1),
        deployment("api", 3),
        budget("api", minAvailable=2),
        deployment("checkout", 1),
        budget("checkout", minAvailable=1),
        daemon_set("logs"),
    ]
