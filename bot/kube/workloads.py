"""Pods grouped by whatever keeps them running."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from bot.kube.objects import Budget, Controller
from bot.kube.pods import HASH, RELEASED, Pod
from bot.kube.selectors import NodeSet
from bot.kube.survey import Survey


@dataclass(frozen=True)
class Workload:
    kind: str
    namespace: str
    name: str
    controller: Controller | None
    pods: tuple[Pod, ...]
    """All that have not finished, wherever they are."""
    to_move: tuple[Pod, ...]
    """Those on old nodes or released, terminating ones too."""
    budgets: tuple[Budget, ...]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @cached_property
    def key(self) -> str:
        return f"{self.kind} {self}"

    @cached_property
    def unmoved(self) -> list[Pod]:
        return [pod for pod in self.to_move if not pod.leaving]

    @property
    def one_off(self) -> bool:
        """A bare pod or a task: no Ready replacement can be waited for."""
        return self.kind in ("Pod", "Job") or any(pod.spec.restart_policy != "Always" for pod in self.pods[:1])

    @property
    def desired(self) -> int:
        if self.controller:
            return self.controller.spec.replicas
        return 0 if self.one_off or self.kind == "Deployment" else sum(not pod.leaving for pod in self.pods)

    @cached_property
    def ready(self) -> int:
        return sum(pod.ready for pod in self.pods)

    @property
    def min_ready_seconds(self) -> int:
        return self.controller.spec.min_ready_seconds if self.controller else 0

    @property
    def budget_trails(self) -> bool:
        """Whether a budget has yet to see that one of these pods has gone, or that one is Ready."""
        present = {pod.name for pod in self.pods if not pod.leaving}
        for budget in self.budgets:
            away = budget.status.disrupted_pods
            counted = sum(pod.ready and pod.name not in away and budget.covers(pod) for pod in self.pods)
            if counted > budget.status.current_healthy or not present.issuperset(away):
                return True
        return False

    def width(self, handover: bool) -> int:
        """How many of its pods may be on the move at once. However lax its budget, one replica always stays."""
        if self.one_off:
            return len(self.to_move)
        if handover:
            return self.controller.surge if self.controller else 1
        return max(1, min(self.desired - 1, self.budgets[0].slack)) if self.budgets else 1


def workloads(seen: Survey, old: NodeSet, also: Collection[str] = ()) -> list[Workload]:
    """Those with a pod to move, and those whose key is in `also`."""
    old_names = {node.name for node in seen.nodes if node in old}
    groups: dict[tuple[str, str, str], list[Pod]] = defaultdict(list)
    for key in also:  # a workload whose only pod is between nodes has none at all
        kind, namespace, name = re.split("[ /]", key, maxsplit=2)
        groups[kind, namespace, name] = []
    wanted = set(groups)
    for pod in seen.pods:
        if not pod.finished and not pod.stays:
            groups[_identity(pod, seen)].append(pod)
    found = []
    for (kind, namespace, name), pods in sorted(groups.items(), key=lambda group: group[0][1:]):
        to_move = tuple(pod for pod in pods if pod.spec.node_name in old_names or pod.released)
        if to_move or (kind, namespace, name) in wanted:
            controllers = {"Deployment": seen.deployments, "StatefulSet": seen.stateful_sets}.get(kind)
            controller = controllers.get(f"{namespace}/{name}") if controllers else None
            budgets = {budget.name: budget for pod in _distinct(to_move) for budget in seen.budgets_selecting.of(pod)}
            found.append(Workload(kind, namespace, name, controller, tuple(pods), to_move, tuple(budgets.values())))
    return found


def _distinct(pods: Collection[Pod]) -> Collection[Pod]:
    return {tuple(pod.labels.items()): pod for pod in pods}.values()


def _identity(pod: Pod, seen: Survey) -> tuple[str, str, str]:
    owner, namespace = pod.owner, pod.namespace
    if pod.released and RELEASED in pod.annotations:
        return "Deployment", namespace, pod.annotations[RELEASED]
    if owner is None or owner.kind == "ReplicaSet":
        # A Deployment's ReplicaSet is named after it and the hash. Listing them all would cost as much as the pods.
        # A pod that was just given back has no owner until its ReplicaSet notices it.
        replica_set = owner.name if owner else pod.metadata.generate_name.removesuffix("-")
        name = replica_set.removesuffix(f"-{pod.labels.get(HASH)}")
        deployment = seen.deployments.get(f"{namespace}/{name}") if name != replica_set else None
        if deployment and (owner or deployment.spec.selector.matches(pod.labels)):
            return "Deployment", namespace, name
    if owner is None:
        return "Pod", namespace, pod.name
    if owner.kind == "Job":  # each run of a CronJob is named after it and the minute
        return "Job", namespace, re.sub(r"-\d{8}$", "", owner.name)
    return owner.kind, namespace, owner.name
