"""The fields that matter of everything around a pod: nodes, controllers, budgets and volumes."""
# ruff: noqa: RUF012 (msgspec copies an empty default)

from __future__ import annotations

import math

from bot.kube.pods import Conditions, NodeTerms, Object, Part, Taint
from bot.kube.selectors import Selector

CORDON = Taint("node.kubernetes.io/unschedulable", effect="NoSchedule")


class NodeSpec(Part, frozen=True, rename={"provider_id": "providerID"}):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()
    provider_id: str = ""


class NodeStatus(Conditions, frozen=True):
    allocatable: dict[str, str] = {}


class Node(Object, frozen=True):
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    @property
    def ready(self) -> bool:
        return self.status.condition("Ready") is not None

    @property
    def cordoned(self) -> bool:
        return self.spec.unschedulable

    @property
    def zone(self) -> str:
        return self.labels.get("topology.kubernetes.io/zone", "")

    @property
    def barriers(self) -> list[Taint]:
        """Its lasting taints. Those that mirror a cordon or readiness trail behind the fact, so they are left out."""
        trailing = (CORDON.key, "node.kubernetes.io/not-ready")
        return [t for t in self.spec.taints if t.effect != "PreferNoSchedule" and t.key not in trailing]


class RollingUpdate(Part, frozen=True):
    max_surge: int | str = "25%"


class Strategy(Part, frozen=True):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


class TemplateSpec(Part, frozen=True):
    node_name: str = ""


class Template(Part, frozen=True):
    spec: TemplateSpec = TemplateSpec()


class ControllerSpec(Part, frozen=True):
    replicas: int = 1
    selector: Selector = Selector()
    template: Template = Template()
    strategy: Strategy = Strategy()
    min_ready_seconds: int = 0
    paused: bool = False


class ControllerStatus(Conditions, frozen=True):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0


class Controller(Object, frozen=True):
    """A Deployment or a StatefulSet."""

    spec: ControllerSpec = ControllerSpec()
    status: ControllerStatus = ControllerStatus()

    @property
    def surge(self) -> int:
        if self.spec.strategy.type == "Recreate":
            return 0
        most = self.spec.strategy.rolling_update.max_surge
        return most if isinstance(most, int) else math.ceil(int(most.rstrip("%")) * max(1, self.spec.replicas) / 100)

    @property
    def rolling(self) -> bool:
        unread = self.status.observed_generation < self.metadata.generation
        return unread or (self.status.updated_replicas < self.status.replicas and not self.spec.paused)


class BudgetSpec(Part, frozen=True):
    selector: Selector | None = None


class BudgetStatus(Conditions, frozen=True):
    observed_generation: int = 0
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0
    expected_pods: int = 0
    disrupted_pods: dict[str, str] = {}


class Budget(Object, frozen=True):
    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()

    def covers(self, pod: Object) -> bool:
        return self.spec.selector is not None and self.spec.selector.matches(pod.labels)

    @property
    def current(self) -> bool:
        return self.status.observed_generation >= self.metadata.generation

    @property
    def slack(self) -> int:
        """How many of its pods may be away when all is well."""
        return self.status.expected_pods - self.status.desired_healthy

    @property
    def broken(self) -> bool:
        """Kubernetes cannot work out how many pods to expect, and so refuses every eviction."""
        refusing = self.status.condition("DisruptionAllowed", "False")
        return (refusing is not None and refusing.reason == "SyncFailed") or (
            self.current and not self.status.expected_pods
        )


class ServiceSpec(Part, frozen=True):
    selector: dict[str, str] = {}


class Service(Object, frozen=True):
    spec: ServiceSpec = ServiceSpec()


class Peer(Part, frozen=True):
    pod_selector: Selector = Selector()


class Rule(Part, frozen=True, rename={"sources": "from"}):
    sources: tuple[Peer, ...] = ()
    to: tuple[Peer, ...] = ()


class PolicySpec(Peer, frozen=True):
    ingress: tuple[Rule, ...] = ()
    egress: tuple[Rule, ...] = ()


class NetworkPolicy(Object, frozen=True):
    spec: PolicySpec = PolicySpec()

    @property
    def selectors(self) -> list[Selector]:
        peers = [peer for rule in self.spec.ingress + self.spec.egress for peer in rule.sources + rule.to]
        return [peer.pod_selector for peer in (self.spec, *peers)]


class ClaimSpec(Part, frozen=True):
    volume_name: str = ""
    access_modes: tuple[str, ...] = ()


class Claim(Object, frozen=True):
    spec: ClaimSpec = ClaimSpec()

    @property
    def shareable(self) -> bool:
        return not {"ReadWriteMany", "ReadOnlyMany"}.isdisjoint(self.spec.access_modes)


class DiskAffinity(Part, frozen=True):
    required: NodeTerms | None = None


class DiskSpec(Part, frozen=True):
    node_affinity: DiskAffinity = DiskAffinity()
    local: Part | None = None
    host_path: Part | None = None


class Disk(Object, frozen=True):
    """A PersistentVolume."""

    spec: DiskSpec = DiskSpec()


class AttachmentSource(Part, frozen=True):
    persistent_volume_name: str = ""


class AttachmentSpec(Part, frozen=True):
    node_name: str
    source: AttachmentSource


class Attachment(Object, frozen=True):
    spec: AttachmentSpec


class QuotaStatus(Part, frozen=True):
    hard: dict[str, str] = {}
    used: dict[str, str] = {}


class QuotaSpec(Part, frozen=True):
    scopes: tuple[str, ...] = ()
    scope_selector: Part | None = None


class Quota(Object, frozen=True):
    spec: QuotaSpec = QuotaSpec()
    status: QuotaStatus = QuotaStatus()
