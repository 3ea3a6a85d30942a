"""Imagining the nodes of a pool that does not exist yet, to learn whether the pods would fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec.structs import replace as with_fields

from bot.clouds.pools import Pools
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
    room: Mapping[str, str] = field(default_factory=dict)

    def on_machines(self, machine_type: str | None, pools: Pools) -> "Imagined":
        """The system is taken to reserve the same share of the new type as of the old."""
        old_type = self.like[0].labels.get(_TYPE) if self.like else None
        if not machine_type or not old_type or machine_type == old_type:
            return self
        old, new, room = pools.shape(old_type), pools.shape(machine_type), amounts(self.like[0].status.allocatable)
        scaled = {
            "cpu": room["cpu"] * new.cores // old.cores,
            "memory": room["memory"] * new.memory_mib // old.memory_mib,
        }
        labels = {**self.labels, _TYPE: machine_type, "beta.kubernetes.io/instance-type": machine_type}
        return replace(self, labels=labels, room={name: f"{number}m" for name, number in scaled.items()})

    def needed(self, seen: Survey, old: NodeSet, also_leaving: NodeSet | None = None) -> int:
        """How many it takes to hold the pods of `old`."""
        if also_leaving:
            seen = replace(seen, nodes=[node for node in seen.nodes if node in old or node not in also_leaving])
        return nodes_needed(seen, old, self.like, **self._changes)

    def nodes(self, seen: Survey, number: int, pool: str) -> list[Node]:
        def renamed(node: Node) -> Node:  # several pools may be imagined side by side
            name = f"{pool} {node.name}"
            labels = {**node.labels, "kubernetes.io/hostname": name}
            return with_fields(node, metadata=with_fields(node.metadata, name=name, labels=labels))

        return [renamed(node) for node in future_nodes(seen, self.like, number, **self._changes)]

    @property
    def _changes(self) -> dict[str, Any]:
        return {"labels": self.labels, "taints": self.taints, **self.room}
