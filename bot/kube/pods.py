"""The fields of a pod that decide whether, where and how it can move."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from bot.kube.selectors import Requirement, Selector

HASH = "pod-template-hash"
RELEASED = "secondkey/released"
"""A label that holds the pod's `HASH` during a handover. The annotation of the same name holds its Deployment."""
PROBES = "secondkey-probes"


class Part(Struct, frozen=True, rename="camel", gc=False):
    """A piece of an API object. Fields that are not declared are skipped unread."""


class Owner(Part, frozen=True):
    kind: str
    name: str
    controller: bool = False


class Metadata(Part, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    generation: int = 0
    resource_version: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()
    finalizers: tuple[str, ...] = ()
    deletion_timestamp: str | None = None


class Object(Part, frozen=True):
    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def uid(self) -> str:
        return self.metadata.uid

    @property
    def labels(self) -> dict[str, str]:
        return self.metadata.labels

    @property
    def annotations(self) -> dict[str, str]:
        return self.metadata.annotations

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class Condition(Part, frozen=True):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None


class Conditions(Part, frozen=True):
    conditions: tuple[Condition, ...] | None = None

    def condition(self, kind: str, status: str = "True") -> Condition | None:
        for condition in self.conditions or ():
            if condition.type == kind and condition.status == status:
                return condition
        return None


class NodeTerm(Part, frozen=True):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeTerms(Part, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] | None = None

    def admit(self, node: Object) -> bool:
        return any(
            (term.match_expressions or term.match_fields)
            and all(r.matches(node.labels) for r in term.match_expressions)
            and all(r.matches({"metadata.name": node.name}) for r in term.match_fields)
            for term in self.node_selector_terms or ()
        )

    def __str__(self) -> str:
        terms = self.node_selector_terms or ()
        return " or ".join(",".join(map(str, term.match_expressions + term.match_fields)) for term in terms)


class PodTerm(Part, frozen=True):
    topology_key: str
    label_selector: Selector | None = None
    namespaces: tuple[str, ...] = ()


_REQUIRED = {"required": "requiredDuringSchedulingIgnoredDuringExecution"}


class NodeAffinity(Part, frozen=True, rename=_REQUIRED):
    required: NodeTerms | None = None


class PodAffinity(Part, frozen=True, rename=_REQUIRED):
    required: tuple[PodTerm, ...] = ()


class Affinity(Part, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class Spread(Part, frozen=True):
    when_unsatisfiable: str


class Taint(Part, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""

    def __str__(self) -> str:
        return f"{self.key}={self.value}" if self.value else self.key


class Toleration(Taint, frozen=True):
    operator: str = "Equal"

    def tolerates(self, taint: Taint) -> bool:
        covers = self.effect in ("", taint.effect) and self.key in ("", taint.key)
        return covers and (self.operator == "Exists" or self.value == taint.value)


class Resources(Part, frozen=True):
    requests: dict[str, str] = {}
    limits: dict[str, str] = {}


class Port(Part, frozen=True):
    host_port: int = 0
    protocol: str = "TCP"


class Variable(Part, frozen=True):
    name: str
    value: str = ""


class Mount(Part, frozen=True):
    name: str
    mount_path: str
    read_only: bool = False


class Container(Part, frozen=True):
    resources: Resources = Resources()
    restart_policy: str = ""
    ports: tuple[Port, ...] = ()
    env: tuple[Variable, ...] = ()
    volume_mounts: tuple[Mount, ...] = ()


class ClaimSource(Part, frozen=True):
    claim_name: str


class Volume(Part, frozen=True):
    name: str
    persistent_volume_claim: ClaimSource | None = None
    empty_dir: Part | None = None
    ephemeral: Part | None = None
    host_path: Part | None = None
    aws_elastic_block_store: Part | None = None
    gce_persistent_disk: Part | None = None


class PodSpec(Part, frozen=True):
    node_name: str = ""
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources = Resources()
    overhead: dict[str, str] = {}
    volumes: tuple[Volume, ...] = ()
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    topology_spread_constraints: tuple[Spread, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    restart_policy: str = "Always"
    host_network: bool = False
    termination_grace_period_seconds: int = 30

    def tolerates(self, taint: Taint) -> bool:
        return any(toleration.tolerates(taint) for toleration in self.tolerations)


class Waiting(Part, frozen=True):
    reason: str = ""


class ContainerState(Part, frozen=True):
    waiting: Waiting = Waiting()


class ContainerStatus(Part, frozen=True):
    state: ContainerState = ContainerState()


class PodStatus(Conditions, frozen=True):
    phase: str = "Pending"
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(Object, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/pods/{self.name}"

    @property
    def owner(self) -> Owner | None:
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner
        return None

    @property
    def leaving(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def ready(self) -> bool:
        return not self.leaving and self.status.condition("Ready") is not None

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def released(self) -> bool:
        return RELEASED in self.labels

    @property
    def static(self) -> bool:
        return "kubernetes.io/config.mirror" in self.annotations

    @property
    def stays(self) -> bool:
        """It belongs to its node."""
        return (
            self.static or self.namespace == PROBES or ((owner := self.owner) is not None and owner.kind == "DaemonSet")
        )

    @property
    def claims(self) -> list[str]:
        sources = (volume.persistent_volume_claim for volume in self.spec.volumes)
        return [f"{self.namespace}/{source.claim_name}" for source in sources if source]

    @property
    def failure(self) -> str:
        """Why it cannot start, in the words of the scheduler or the kubelet. Empty while it is merely starting."""
        if unscheduled := self.status.condition("PodScheduled", "False"):
            return unscheduled.message.partition(" preemption:")[0] or unscheduled.reason
        containers = self.status.init_container_statuses + self.status.container_statuses
        reasons = (container.state.waiting.reason for container in containers)
        return next((reason for reason in reasons if reason not in ("", "ContainerCreating", "PodInitializing")), "")
