"""The pre-flight's news as people read it: grouped by cause, each with its way out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bot.kube.costs import Cost
from bot.kube.fit import Fit, beyond_rehearsal, can_return
from bot.kube.objects import Node
from bot.kube.own import data_survives
from bot.kube.selectors import NodeSet
from bot.kube.survey import Survey
from bot.kube.workloads import Workload
from bot.model import Section, Tone
from bot.wording import columns, count, names

_CONTROL_PLANE_ROLES = {f"node-role.kubernetes.io/{role}" for role in ("control-plane", "master", "etcd")}


@dataclass(frozen=True)
class Course:
    """How one workload will move."""

    workload: Workload
    evict_first: str
    costs: dict[Cost, str]

    @property
    def width(self) -> int:
        return self.workload.width(handover=not self.evict_first)


@dataclass(frozen=True)
class _Topic:
    heading: str
    """`{}` is the count of what it is about."""
    text: str
    tone: Tone = "warning"
    noun: str = "workload"

    def about(self, courses: Sequence[Course], particulars: Callable[[Course], str | None]) -> Iterator[Section]:
        if rows := [(str(course.workload), found) for course in courses if (found := particulars(course))]:
            heading = self.heading.format(count(len(rows), self.noun), its="their" if rows[1:] else "its")
            yield Section(heading, columns(rows), self.text, self.tone)


_COSTS = {
    Cost.GAP: _Topic(
        "{} will be down during {its} restart",
        "The only replica must stop before its replacement can start. To avoid the gap, add a replica first.",
        "danger",
    ),
    Cost.BARE: _Topic(
        "{} will be gone for good", "Nothing recreates a pod that has no controller.", "danger", "bare pod"
    ),
    Cost.TASK: _Topic("{} will be cut short", "Any that is still running at the end loses its progress.", noun="Job"),
    Cost.SCRATCH: _Topic("{} will lose scratch data", "These `emptyDir` or ephemeral volumes go with their pods."),
    Cost.HOST_PATH: _Topic(
        "{} will leave data behind", "What was written to these `hostPath` volumes stays on the node."
    ),
    Cost.PROTECTED: _Topic("{} asked not to be evicted", "Approving overrides these annotations."),
    Cost.DIP: _Topic("{} will run short for a while", "These pods stop before their replacements start."),
    Cost.STRICT_BUDGET: _Topic(
        "{} will move despite a budget that allows no disruption",
        "The replacement starts first, so the budget holds. If its owner meant “never move this”, reject.",
    ),
    Cost.OWN: _Topic(
        "secondkey itself will move", "It goes last. This card falls silent until it is back, then carries on."
    ),
}


def blockers(courses: Sequence[Course], seen: Survey, fit: Fit) -> Iterator[Section]:
    yield from _Topic(
        "secondkey would lose its own data",
        "Run it under a controller, with `SECONDKEY_DATA` set in the pod's `env` to a path on a persistent volume.",
        "danger",
    ).about(courses, _own_data_at_risk)
    yield from _Topic(
        "{} can run on no remaining node",
        "Add a node that suits, or change the rule. A local volume has to be copied or given up by hand.",
        "danger",
    ).about(courses, lambda course: fit.barred.get(course.workload.key))
    yield from _Topic("{} would not fit", "Add nodes first, or empty fewer at a time.", "danger").about(
        courses, lambda course: fit.crowded.get(course.workload.key)
    )
    yield from _Topic(
        "Budgets overlap on {}",
        "Kubernetes refuses to evict a pod that has more than one budget. Narrow their selectors.",
        "danger",
    ).about(courses, lambda course: _overlap(course.workload, seen))
    yield from _Topic("A budget will never let {} move", "Raise the replicas or relax the budget.", "danger").about(
        # Of overlapping budgets, Kubernetes keeps only one up to date.
        courses,
        lambda course: "" if _overlap(course.workload, seen) else _impossible_budget(course),
    )


def cost_sections(courses: Sequence[Course]) -> Iterator[Section]:
    for cost, topic in _COSTS.items():
        yield from topic.about(courses, lambda course, cost=cost: _particulars(course, cost))  # type: ignore[misc]


def cautions(courses: Sequence[Course], nodes: Sequence[Node]) -> Iterator[Section]:
    if dead := [node.name for node in nodes if not node.ready]:
        text = (
            f"Pods on {names(dead)} cannot finish terminating until the node is back or deleted. I would pause there."
        )
        yield Section(f"{count(len(dead), 'node is', 'nodes are')} not Ready", text=text, tone="warning")
    yield from _Topic(
        "{} may hold the move up",
        "I take no healthy pod from a workload that cannot spare it. If that leaves no way on, I pause.",
    ).about(courses, _unwell)
    yield from _Topic(
        "{} may land on the old nodes again",
        "If that keeps happening, I pause.",
    ).about(courses, lambda course: "tolerates a cordon" if _returns(course.workload) else "")
    yield from _Topic(
        "I cannot tell whether {} will find a node",
        "Only the scheduler can judge these rules. If a replacement stays Pending, I pause.",
    ).about(courses, _unrehearsed)


def control_plane(seen: Survey, old: NodeSet) -> Iterator[Section]:
    static = [pod for pod in seen.on(old) if pod.static]
    hosts = {pod.spec.node_name for pod in static if pod.name.startswith(("etcd-", "kube-apiserver-"))}
    hosts |= {node.name for node in old.among(seen.nodes) if not _CONTROL_PLANE_ROLES.isdisjoint(node.labels)}
    if hosts:
        yield Section(
            f"{count(len(hosts), 'control-plane node')}: a drain does not make it safe to terminate",
            columns(sorted((pod.spec.node_name, str(pod)) for pod in static if pod.spec.node_name in hosts)),
            f"Static pods keep running on {names(sorted(hosts))}. Before a machine goes, remove its etcd member, "
            "check the quorum, and take it out of the API server's load balancer.",
            "danger",
        )


def _particulars(course: Course, cost: Cost) -> str | None:
    found, workload = course.costs.get(cost), course.workload
    if found and cost is Cost.DIP:
        return f"down to {workload.desired - min(course.width, len(workload.unmoved))} of {workload.desired}: {found}"
    return f"on {found}" if found and cost in (Cost.BARE, Cost.TASK) else found


def _own_data_at_risk(course: Course) -> str:
    at_risk = Cost.OWN in course.costs and not all(map(data_survives, course.workload.unmoved))
    return "its ledger and its jobs would go with the pod" if at_risk else ""


def _overlap(workload: Workload, seen: Survey) -> str:
    if len(workload.budgets) < 2:
        return ""
    most = max(map(seen.budgets_selecting.of, workload.unmoved), key=len)
    return ", ".join(budget.name for budget in most) if len(most) > 1 else ""


def _impossible_budget(course: Course) -> str:
    for budget in course.workload.budgets:
        if budget.broken:
            return f"budget {budget.name} cannot count these pods; give it a whole number as minAvailable"
        if budget.current and budget.slack < bool(course.evict_first) and any(p.ready for p in course.workload.unmoved):
            wants = f"budget {budget.name} wants {budget.status.desired_healthy} of {budget.status.expected_pods}"
            return f"{wants}, and {course.evict_first}" if budget.slack == 0 else wants
    return ""


def _unwell(course: Course) -> str:
    workload = course.workload
    if not course.evict_first and workload.controller and workload.controller.rolling:
        return "a rollout is under way"
    if workload.ready < workload.desired:
        return f"only {workload.ready} of {workload.desired} Ready"
    spent = [b.name for b in workload.budgets if b.current and b.slack > 0 and not b.status.disruptions_allowed]
    return f"budget {spent[0]} allows no eviction just now" if spent else ""


def _returns(workload: Workload) -> bool:
    return workload.kind != "Pod" and can_return(workload.unmoved[0])


def _unrehearsed(course: Course) -> str:
    at_stake = course.evict_first and course.workload.kind != "Pod" and beyond_rehearsal(course.workload.unmoved[0])
    return "has a required pod affinity or spread" if at_stake else ""
