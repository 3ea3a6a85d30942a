"""Asking a cluster whether secondkey has the rights that `config/rbac.yaml` grants."""

import json

from bot.config import Config
from bot.kube.api import connect
from bot.model import Problem
from bot.wording import count, names

# Group, namespace, resources and verbs.
NEEDED = (
    ("", "", "nodes pods", "list watch patch"),
    ("", "", "pods/eviction", "create"),
    ("apps", "", "deployments statefulsets", "list watch"),
    ("apps", "", "replicasets", "get"),
    ("policy", "", "poddisruptionbudgets", "list watch"),
    ("storage.k8s.io", "", "volumeattachments", "list watch"),
    ("", "", "namespaces persistentvolumeclaims persistentvolumes resourcequotas services", "list"),
    ("networking.k8s.io", "", "networkpolicies", "list"),
    ("", "secondkey-probes", "pods", "create deletecollection"),
)


def rights() -> list[tuple[str, str, str, str]]:
    return [
        (group, namespace, resource, verb)
        for group, namespace, resources, verbs in NEEDED
        for resource in resources.split()
        for verb in verbs.split()
    ]


def check_rights(config: Config, cluster: str) -> str:
    missing = []
    with connect(config, cluster) as api:
        for group, namespace, whole, verb in rights():
            resource, _, part = whole.partition("/")
            asked = {"group": group, "namespace": namespace, "resource": resource, "subresource": part, "verb": verb}
            review = {"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": asked}}
            answer = api.send("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
            missing += [] if json.loads(answer)["status"]["allowed"] else [f"{verb} {whole}"]
    if missing:
        raise Problem(f"secondkey may not {names(missing, 'or')}. Apply `config/rbac.yaml`, and bind the worker to it.")
    return f"all {count(len(rights()), 'right')} are granted"
