"""Imagining the nodes of a pool that does not exist yet, to learn whether the pods would fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as with_fields

from bot.clouds.pools import Pools, Shape
from bot.kube.amounts import amounts
from bot.kube.fit import future_nodes, nodes_needed
from bot.kube.objects import Node
from bot.kube.selectors import NodeSet
from bot.kube.survey import Survey

_TYPE = "node.kubernetes.io/instance-type"


@dataclass(frozen=True)
class Imagined:
    """Nodes like those of an existing pool, but for these differences."""

    like: Sequence[Node]
    labels: Mapping[str, str | None]
    taints: Sequence[Mapping[str, str]] | None = None

    def on_machines(self, machine_type: str | None, pools: Pools) -> "Imagined":
        kinds = {node.labels.get(_TYPE) for node in self.like} - {machine_type}
        if not machine_type or not any(kinds):
            return self
        shapes = {kind: pools.shape(kind, self.like[0].zone) for kind in (machine_type, *kinds) if kind}

        def refitted(node: Node) -> Node:
            old = shapes.get(node.labels.get(_TYPE, ""))
            return _refitted(node, machine_type, old, shapes[machine_type]) if old else node

        return replace(self, like=list(map(refitted, self.like)))

    def needed(self, seen: Survey, old: NodeSet, also_leaving: NodeSet | None = None) -> int:
        """How many it takes to hold the pods of `old`."""
        if also_leaving:
            seen = replace(seen, nodes=[node for node in seen.nodes if node in old or node not in also_leaving])
        return nodes_needed(seen, old, self.like, labels=self.labels, taints=self.taints)

    def nodes(self, seen: Survey, number: int, pool: str) -> list[Node]:
        def renamed(node: Node) -> Node:  # several pools may be imagined side by side
            name = f"{pool} {node.name}"
            labels = {**node.labels, "kubernetes.io/hostname": name}
            return with_fields(node, metadata=with_fields(node.metadata, name=name, labels=labels))

        return [renamed(node) for node in future_nodes(seen, self.like, number, labels=self.labels, taints=self.taints)]


def _refitted(node: Node, machine_type: str, old: Shape, new: Shape) -> Node:
    """The system is taken to reserve the same share of the new type as of the old."""
    room = amounts(node.status.allocatable)
    scaled = {
        "cpu": f"{room['cpu'] * new.cores // old.cores}m",
        "memory": f"{room['memory'] * new.memory_mib // old.memory_mib}m",
        "pods": str(_most_pods(room["pods"] // 1000, old, new)),
    }
    architecture = "arm64" if "arm64" in new.architectures else "amd64"
    labels = dict.fromkeys((_TYPE, "beta.kubernetes.io/instance-type"), machine_type)
    labels |= dict.fromkeys(("kubernetes.io/arch", "beta.kubernetes.io/arch"), architecture)
    return with_fields(
        node,
        metadata=with_fields(node.metadata, labels=node.labels | labels),
        status=with_fields(node.status, allocatable=node.status.allocatable | scaled),
    )


def _most_pods(now: int, old: Shape, new: Shape) -> int:
    """A node that takes more than its type allows has prefix delegation, or a limit of its owner's choosing."""
    if not old.pods or not new.pods or now > old.pods:
        return now
    return new.pods if now == old.pods else min(now, new.pods)
