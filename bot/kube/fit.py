"""A rehearsal of the scheduler. No dry run tells whether a pod would find a node, so this works it out."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.kube.amounts import amounts, needs
from bot.kube.objects import CORDON, Node, NodeSpec, NodeStatus
from bot.kube.pods import Condition, Metadata, Pod, PodTerm, Taint
from bot.kube.selectors import NodeSet
from bot.kube.survey import Survey
from bot.kube.workloads import Workload, workloads

_HOSTNAME = "kubernetes.io/hostname"
_Rule = tuple[Callable[[Node], bool], str]


@dataclass
class Fit:
    """Workloads by key."""

    barred: dict[str, str] = field(default_factory=dict)
    """Why no remaining node would take it, however empty."""
    crowded: dict[str, str] = field(default_factory=dict)
    """What the nodes that would take it have run out of."""
    no_overlap: set[str] = field(default_factory=set)
    """Its anti-affinity leaves no place for a replacement until the old pod has gone."""
    unplaced: int = 0


def rehearse(seen: Survey, old: NodeSet, moving: Sequence[Workload], future: Sequence[Node] = ()) -> Fit:
    """Place the largest pods first, spreading each workload as the scheduler would."""
    floor, fit = _Floor(seen, old, future), Fit()
    replaced = [w for w in moving if w.kind != "Pod" and w.unmoved]
    for workload in sorted(replaced, key=lambda w: (-(n := needs(w.unmoved[0]))["cpu"], -n["memory"])):
        pinned_to = workload.controller.spec.template.spec.node_name if workload.controller else ""
        pods = [pod for pod in workload.unmoved if not pod.released]
        if pods and not floor.has_spare_place(pods[0]):
            fit.no_overlap.add(workload.key)
        for pod in pods:
            nodes, reason = floor.eligible(pod)
            if pinned_to or not nodes:
                fit.barred[workload.key] = f"its template sets nodeName {pinned_to}" if pinned_to else reason
                fit.unplaced += 1
            elif lack := floor.place(pod, nodes):
                fit.crowded[workload.key] = lack
                fit.unplaced += 1
    return fit


def homeless(seen: Survey, old: NodeSet, pods: Sequence[Pod]) -> dict[str, str]:
    """By uid, those of `pods` for which the nodes that are there now have no place, and why."""
    if not pods:
        return {}
    floor, found = _Floor(seen, old, ()), {}
    for pod in pods:
        nodes, reason = floor.eligible(pod)
        if reason := reason or floor.place(pod, nodes):
            found[pod.uid] = reason
    return found


class _Floor:
    """The remaining nodes, filling up."""

    def __init__(self, seen: Survey, old: NodeSet, future: Sequence[Node]) -> None:
        self._seen = seen
        self._open = [*seen.open_nodes(old), *future]
        self._nodes = {node.name: node for node in (*seen.nodes, *future)}
        self._old = {node.name for node in old.among(seen.nodes)}
        self._free = {node.name: amounts(node.status.allocatable) for node in self._open}
        self._ports: dict[str, set[tuple[int, str]]] = defaultdict(set)
        self._residents: dict[str, list[tuple[Pod, str]]] = defaultdict(list)
        self._eligible: dict[object, tuple[deque[Node], str]] = {}
        for pod in seen.pods:
            if pod.spec.node_name in self._nodes and not pod.finished:
                self._seat(pod, pod.spec.node_name)

    def eligible(self, pod: Pod) -> tuple[deque[Node], str]:
        """The nodes that its rules allow, or else the rule that left none."""
        spec, disks = pod.spec, self._seen.disks_of(pod)
        reach = [(d.name, d.spec.node_affinity.required) for d in disks if d.spec.node_affinity.required]
        if local := [disk.name for disk in disks if disk.spec.local or disk.spec.host_path]:
            return deque(), f"volume {local[0]} is on the disk of {spec.node_name}"
        alike = (tuple(spec.node_selector.items()), spec.affinity.node_affinity, spec.tolerations, tuple(reach))
        if alike not in self._eligible:
            volumes = [(terms.admit, f"volume {name} is reachable only from {terms}") for name, terms in reach]
            self._eligible[alike] = self._narrow([*_pins(pod), *volumes], pod)
        return self._eligible[alike]

    def _narrow(self, rules: list[_Rule], pod: Pod) -> tuple[deque[Node], str]:
        if not (nodes := self._open):
            return deque(), "no other node is Ready and open"
        for allows, reason in rules:
            if not (nodes := list(filter(allows, nodes))):
                return deque(), reason
        if tolerated := deque(node for node in nodes if suits(pod, node)):
            return tolerated, ""
        return deque(), f"it does not tolerate {next(t for t in nodes[0].barriers if not pod.spec.tolerates(t))}"

    def place(self, pod: Pod, nodes: deque[Node]) -> str:
        """Returns what was lacking, if it found no node."""
        wanted, ports, apart = needs(pod), _host_ports(pod), self._apart(pod, counting_old=False)
        lacks: Counter[str] = Counter()
        for _ in range(len(nodes)):
            node, free = nodes[0], self._free[nodes[0].name]
            nodes.rotate(-1)
            if not apart(node):
                lacks["its anti-affinity rules out every remaining node"] += 1
            elif taken := ports & self._ports[node.name]:
                lacks[f"host port {min(taken)[0]} is taken"] += 1
            elif short := next((name for name, number in wanted.items() if number > max(0, free[name])), ""):
                lacks[
                    "no node has room for another pod" if short == "pods" else f"no node has enough free {short}"
                ] += 1
            else:
                self._seat(pod, node.name)
                return ""
        return lacks.most_common(1)[0][0]

    def has_spare_place(self, pod: Pod) -> bool:
        return any(map(self._apart(pod, counting_old=True), self.eligible(pod)[0]))

    def _apart(self, pod: Pod, *, counting_old: bool) -> Callable[[Node], bool]:
        def occupied(term: PodTerm) -> set[str | None]:
            return {
                self._nodes[name].labels.get(term.topology_key)
                for namespace in term.namespaces or (pod.namespace,)
                for other, name in self._residents[namespace]
                if term.label_selector and term.label_selector.matches(other.labels)
                if counting_old or name not in self._old
            } - {None}

        shunned = [(term.topology_key, occupied(term)) for term in pod.spec.affinity.pod_anti_affinity.required]
        return lambda node: not any(node.labels.get(key) in places for key, places in shunned)

    def _seat(self, pod: Pod, node: str) -> None:
        self._residents[pod.namespace].append((pod, node))
        if node in self._free:
            self._free[node].subtract(needs(pod))
            self._ports[node] |= _host_ports(pod)


def _pins(pod: Pod) -> list[_Rule]:
    selector, affinity = pod.spec.node_selector, pod.spec.affinity.node_affinity.required
    rules: list[_Rule] = [(affinity.admit, f"it is pinned to {affinity}")] if affinity else []
    if selector:
        wanted = ",".join(f"{key}={value}" for key, value in selector.items())
        rules.append((lambda node: selector.items() <= node.labels.items(), f"it is pinned to {wanted}"))
    return rules


def suits(pod: Pod, node: Node) -> bool:
    """Going by selectors, node affinity and taints alone."""
    return all(map(pod.spec.tolerates, node.barriers)) and all(allows(node) for allows, _ in _pins(pod))


def _host_ports(pod: Pod) -> set[tuple[int, str]]:
    return {(port.host_port, port.protocol) for c in pod.spec.containers for port in c.ports if port.host_port}


def future_nodes(
    seen: Survey,
    like: Sequence[Node],
    count: int,
    labels: Mapping[str, str | None] | None = None,
    taints: Sequence[Mapping[str, str]] | None = None,
) -> list[Node]:
    """Nodes that do not exist yet, modelled on each of `like` in turn, with its DaemonSets already aboard.

    A label set to None is taken away.
    """
    aboard: dict[str, Counter[str]] = defaultdict(Counter)
    for pod in seen.pods:
        if pod.stays and not pod.finished:
            aboard[pod.spec.node_name] += needs(pod)
    # Every zone gets its first node before any gets a second.
    turns = {node.name: sum(other.zone == node.zone for other in like[:index]) for index, node in enumerate(like)}
    models = sorted(like, key=lambda node: turns[node.name])
    made = []
    for index in range(count if models else 0):
        model, name = models[index % len(models)], f"(new node {index + 1})"
        room = amounts(model.status.allocatable)
        kept = {k: v for k, v in {**model.labels, _HOSTNAME: name, **(labels or {})}.items() if v is not None}
        lasting = [t for t in model.barriers if not t.key.startswith("node.kubernetes.io/")]
        left = {resource: f"{number}m" for resource, number in (room - aboard[model.name]).items()}
        spec = NodeSpec(taints=tuple(lasting if taints is None else (Taint(**taint) for taint in taints)))
        made.append(Node(Metadata(name, labels=kept), spec, NodeStatus((Condition("Ready", "True"),), left)))
    return made


def nodes_needed(seen: Survey, old: NodeSet, like: Sequence[Node], **changes: Any) -> int:
    """The fewest `future_nodes` that, with the nodes that remain, hold every pod that such nodes can hold at all."""
    moving = workloads(seen, old)
    plenty = future_nodes(seen, like, len(like) + sum(len(workload.unmoved) for workload in moving), **changes)
    hopeless = rehearse(seen, old, moving, plenty).unplaced
    return bisect_left(
        range(len(plenty)), True, key=lambda n: rehearse(seen, old, moving, plenty[:n]).unplaced <= hopeless
    )


def can_return(pod: Pod) -> bool:
    """Whether its replacement may be put on a cordoned node."""
    return pod.spec.tolerates(CORDON)


def beyond_rehearsal(pod: Pod) -> bool:
    """Whether it has placement rules that only the real scheduler can judge."""
    spread = any(rule.when_unsatisfiable == "DoNotSchedule" for rule in pod.spec.topology_spread_constraints)
    return spread or bool(pod.spec.affinity.pod_affinity.required)
