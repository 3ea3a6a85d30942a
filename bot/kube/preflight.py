"""What a move would do and whom it would hurt, worked out before anything changes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

import msgspec

from bot.kube import marks
from bot.kube.amounts import full_quota
from bot.kube.api import Api, ApiError
from bot.kube.costs import costs, why_no_handover
from bot.kube.fit import Fit, rehearse
from bot.kube.hazards import Course, blockers, cautions, control_plane, cost_sections
from bot.kube.objects import Node
from bot.kube.pacing import Pacing
from bot.kube.pods import Pod
from bot.kube.selectors import NodeSet
from bot.kube.survey import Survey
from bot.kube.workloads import Workload, workloads
from bot.model import Section
from bot.wording import count, duration, listing

_USUAL_START, _LONGEST_START, _USUAL_END = 20, 600, 5
_PODS_A_SECOND = 20  # the default rate of each controller's requests
_RIGHTS = {
    "cordon nodes": {"verb": "patch", "resource": "nodes"},
    "evict pods": {"verb": "create", "resource": "pods", "subresource": "eviction"},
}


@dataclass(frozen=True)
class Preflight:
    nodes: tuple[str, ...]
    pods: int
    seconds: float
    sections: tuple[Section, ...]
    footnotes: tuple[Section, ...]
    blocked: str
    consent: tuple[str, ...]
    """One line for each cost on the card, to hand to the mover. It names workloads, not their pods."""
    steps: tuple[str, ...]
    """How the pods will move."""

    @property
    def facts(self) -> tuple[str, ...]:
        estimate = (f"about {duration(self.seconds)}",) if self.pods and not self.blocked else ()
        return count(len(self.nodes), "node"), f"{count(self.pods, 'pod')} to move", *estimate


def preflight(api: Api, seen: Survey, old: NodeSet, pacing: Pacing, future: Sequence[Node] = ()) -> Preflight:
    """`future` is nodes that will exist by the time pods move."""
    moving = [workload for workload in workloads(seen, old) if workload.unmoved]
    fit = rehearse(seen, old, moving, future)
    reasons = {w.key: why_no_handover(w, seen, pacing.cluster.handover) or _no_room(w, seen, fit) for w in moving}
    denied = _denied_namespaces(api, [workload for workload in moving if not reasons[workload.key]])
    courses = []
    for workload in moving:
        reason = reasons[workload.key] or ("I may not relabel its pods" if workload.namespace in denied else "")
        courses.append(Course(workload, reason, costs(workload, reason)))

    nodes = old.among(seen.nodes)
    blocking = [*_missing_rights(api), *blockers(courses, seen, fit)]
    pace = pacing.most_in_flight(len(seen.receivers(old)) + len(future))
    return Preflight(
        nodes=tuple(node.name for node in nodes),
        pods=sum(len(workload.unmoved) for workload in moving),
        seconds=_estimate(courses, pace, pacing.settle),
        sections=(*blocking, *control_plane(seen, old), *cost_sections(courses), *cautions(courses, nodes)),
        footnotes=_staying(seen, old),
        blocked=_verdict(blocking),
        consent=tuple(sorted(cost.of(course.workload) for course in courses for cost in course.costs)),
        steps=_steps(courses, pace, pacing.settle),
    )


def _verdict(blocking: Sequence[Section]) -> str:
    if not blocking:
        return ""
    causes = listing([section.heading[0].lower() + section.heading[1:] for section in blocking])
    return f"This cannot work yet: {causes}. Nothing was changed."


def _no_room(workload: Workload, seen: Survey, fit: Fit) -> str:
    if workload.key in fit.no_overlap and workload.key not in fit.barred | fit.crowded:
        return "its anti-affinity leaves no place for a second copy"
    quota = full_quota(workload.unmoved[0], seen)
    return f"quota {quota} has no room for a second copy" if quota else ""


def _denied_namespaces(api: Api, handing_over: Sequence[Workload]) -> set[str]:
    """Rehearse one handover in each namespace, since that is how roles and policies are usually scoped."""
    samples = {w.namespace: (pod, w.name) for w in handing_over for pod in w.unmoved[:1] if not pod.released}

    def denied(namespace: str) -> str:
        try:
            marks.release(api, *samples[namespace], dry_run=True)
        except ApiError as error:
            if error.status in (400, 403, 422):
                return namespace
            if error.status not in (404, 409):
                raise
        return ""

    with ThreadPoolExecutor(8) as threads:
        return set(threads.map(denied, samples))


def _missing_rights(api: Api) -> list[Section]:
    def allowed(attributes: dict[str, str]) -> bool:
        review = {"spec": {"resourceAttributes": attributes}}
        answer = api.send("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
        return bool(msgspec.json.decode(answer)["status"]["allowed"])

    if missing := [right for right, attributes in _RIGHTS.items() if not allowed(attributes)]:
        text = "Grant the worker the role in `config/rbac.yaml`."
        return [Section(f"My role may not {listing(missing, 'or')}", text=text, tone="danger")]
    return []


def _estimate(courses: Sequence[Course], pace: int, settle: float) -> float:
    """The slowest workload, or all of them through the pace and the control plane, going by how pods last started."""
    longest = work = 0.0
    for course in courses:
        workload = course.workload
        each = 0.0 if workload.one_off else _start_up(workload.unmoved) + workload.min_ready_seconds + settle
        each += _USUAL_END if course.evict_first else 0
        longest = max(longest, each * math.ceil(len(workload.unmoved) / max(1, course.width)))
        work += each * len(workload.unmoved)
    pods = sum(len(course.workload.unmoved) for course in courses)
    return max(longest, work / pace, pods / _PODS_A_SECOND) + _USUAL_END


def _start_up(pods: Sequence[Pod]) -> float:
    took = []
    for pod in pods:
        placed, ready = pod.status.condition("PodScheduled"), pod.status.condition("Ready")
        if placed and ready and placed.last_transition_time and ready.last_transition_time:
            took.append((ready.last_transition_time - placed.last_transition_time).total_seconds())
    # A longer span ends at a later recovery, not at the start.
    return max(1, median([seconds for seconds in took if seconds < _LONGEST_START] or [_USUAL_START]))


def _steps(courses: Sequence[Course], pace: int, settle: float) -> tuple[str, ...]:
    def pods(chosen: list[Course]) -> str:
        return count(sum(len(course.workload.unmoved) for course in chosen), "pod")

    steps = []
    if chosen := [course for course in courses if not course.evict_first]:
        ready = f"has been Ready for {duration(settle)}" if settle else "is Ready"
        steps.append(f"Hand over {pods(chosen)}, up to {pace} at once: each goes only when its replacement {ready}")
    if chosen := [course for course in courses if course.evict_first]:
        steps.append(f"Evict {pods(chosen)} listed above, once the remaining nodes have shown that they run pods")
    return tuple(steps)


def _staying(seen: Survey, old: NodeSet) -> tuple[Section, ...]:
    staying = [pod for pod in seen.on(old) if pod.stays]
    static = sum(pod.static for pod in staying)
    kinds = [count(n, f"{kind} pod") for n, kind in ((len(staying) - static, "DaemonSet"), (static, "static")) if n]
    return (Section(text=f"Staying with their nodes: {listing(kinds)}."),) if kinds else ()
