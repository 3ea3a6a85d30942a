"""Why a workload is not moving: the pod, the cause and the way out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.kube.costs import HANDOVER, Cost
from bot.kube.errands import Refusal
from bot.kube.objects import Budget
from bot.kube.outlook import Outlook
from bot.kube.pods import RELEASED, Pod
from bot.kube.workloads import Workload
from bot.wording import code, count, listing, names

_AGAIN = "press Stop and run the command again"
_TURN_OFF = f"annotate the Deployment `{HANDOVER}=false`, {_AGAIN}"
_UNAGREED = {
    Cost.GAP: "would be down for a while ({})",
    Cost.DIP: "would run short ({})",
    Cost.BARE: "is a bare pod, which nothing would recreate",
    Cost.TASK: "is a running task, which would lose its progress",
    Cost.SCRATCH: "would lose the data in {}",
    Cost.HOST_PATH: "would leave the data in {} behind",
    Cost.PROTECTED: "is marked {}",
    Cost.STRICT_BUDGET: "has budget {}, which allows no disruption",
    Cost.OWN: "is secondkey itself",
}
_BUDGET_MEMORY_SECONDS = 130


@dataclass(frozen=True)
class Stall:
    text: str
    hopeless: bool = False
    """Waiting will not help."""
    grace: float = 0
    """How much longer than usual it may rightly take."""


def stall_of(outlook: Outlook, refused: Mapping[str, Refusal], settle: float) -> Stall | None:
    """None if it has moved, or only waits its turn."""
    workload, standing = outlook.workload, outlook.standing
    name = code(workload)
    refusals = [(pod, refused[pod.uid]) for pod in workload.unmoved if pod.uid in refused]
    if standing.available < standing.floor + sum(pod.available for pod in standing.released[:1]):
        return _short(outlook, settle)
    if leaving := [pod for pod in workload.to_move if pod.leaving]:
        return _lingering(leaving[0])
    if not standing.waiting and not standing.released:
        return None
    if outlook.unagreed:
        what = listing([_UNAGREED[cost].format(code(detail)) for cost, detail in outlook.unagreed.items()])
        ending = "Let it finish, or" if Cost.TASK in outlook.unagreed else "To agree to that,"
        text = f"{name} {what}, and the card did not say so. {ending} {_AGAIN}."
        return Stall(text, hopeless=Cost.TASK not in outlook.unagreed)
    if outlook.returning:
        text = (
            f"New pods of {name} keep landing on the old nodes. Take away the toleration that lets them pass a cordon."
        )
        return Stall(text, hopeless=True)
    if outlook.pruned > 1:
        text = f"Something deletes pods of {name} during their handover. Make it spare the label `{RELEASED}`, or"
        return Stall(f"{text} {_TURN_OFF}.", hopeless=True)
    if final := [(pod, refusal) for pod, refusal in refusals if refusal.final]:
        return _denied(*final[0])
    if standing.held:
        return Stall(f"{name} is in the middle of a rollout or a scale-down. Let that finish, or take it back.")
    pod = refusals[0][0] if refusals else next((p for p in workload.unmoved if p.released), workload.unmoved[0])
    if refusals and "DisruptionBudget" not in refusals[0][1].error.causes:
        return Stall(f"The API server puts off my requests about {code(pod)}: {code(refusals[0][1].error.message)}.")
    if workload.budgets and (refusals or not workload.budgets[0].status.disruptions_allowed):
        return _over_budget(pod, workload) if refusals or standing.released or not standing.handover else None
    if not standing.handover and standing.desired - standing.available >= standing.width:
        return _short(outlook, settle)
    return None


def no_place(pod: Pod, reason: str) -> Stall:
    return Stall(f"I leave {code(pod)} running, since its replacement would find no node: {code(reason)}. Add one.")


def failing_replacement(workload: Workload) -> Pod | None:
    return next((pod for pod in workload.pods if pod.failure and not pod.leaving and pod not in workload.to_move), None)


def _short(outlook: Outlook, settle: float) -> Stall:
    workload, standing = outlook.workload, outlook.standing
    state = f"{code(workload)} has {min(workload.ready, standing.desired)} of {standing.desired} Ready"
    grace = workload.min_ready_seconds + settle
    if pod := failing_replacement(workload):
        if not pod.spec.node_name:
            text = f"{code(pod)} finds no node: {code(pod.failure)} Add room, or loosen its placement rules."
            return Stall(f"{text} {state}.", grace=grace)
        return Stall(f"{_not_ready(pod)} {state}.", grace=grace)
    if pod := next((pod for pod in workload.pods if not pod.ready and not pod.leaving), None):
        return Stall(f"{_not_ready(pod)} {state}.", grace=grace)
    if leaving := [pod for pod in workload.to_move if pod.leaving]:
        return _lingering(leaving[0])
    if workload.ready > standing.available:
        return Stall(f"New pods of {code(workload)} have yet to stay Ready for {grace:g}s.", grace=grace)
    if workload.controller and (refusal := workload.controller.status.condition("ReplicaFailure")):
        return Stall(
            f"{code(workload)} may not create a pod: {code(refusal.message)}. Make room for one more. {state}."
        )
    text = f"{state}, and its {workload.kind} has created no replacement. Check that its controller is running."
    return Stall(text if workload.controller else f"{text} If it wants fewer pods now, {_AGAIN}.")


def _not_ready(pod: Pod) -> str:
    how = f"cannot start on {code(pod.spec.node_name)}: {code(pod.failure)}" if pod.failure else "is not Ready"
    return f"{code(pod)} {how}. See {code(f'kubectl events -n {pod.namespace} --for pod/{pod.name}')}."


def _lingering(pod: Pod) -> Stall:
    held = pod.metadata.finalizers
    fix = f"It waits for the finalizer {names(held)}" if held else f"Check that {code(pod.spec.node_name)} is alive"
    text = f"{code(pod)} is still terminating. {fix}; I never delete a pod by force."
    return Stall(text, grace=pod.spec.termination_grace_period_seconds if not held else 0)


def _denied(pod: Pod, refusal: Refusal) -> Stall:
    if refusal.move.action == "release":
        text = (
            f"I may not relabel {code(pod)} to hand it over: {code(refusal.error.message)}. Allow it, or {_TURN_OFF}."
        )
    else:
        text = f"I may not evict {code(pod)}: {code(refusal.error.message)}. Remove what forbids it."
    return Stall(text, hopeless=True)


def _over_budget(pod: Pod, workload: Workload) -> Stall:
    budget = workload.budgets[0]
    if any(other.name in budget.status.disrupted_pods and other.ready for other in workload.pods):
        text = f"{code(pod)} waits for budget {code(budget.name)}, which counts a pod that is back as still away."
        return Stall(f"{text} Kubernetes corrects that within two minutes.", grace=_BUDGET_MEMORY_SECONDS)
    return Stall(f"{code(pod)} cannot be evicted: {demands(budget)}. Raise its replicas or relax the budget.")


def demands(budget: Budget) -> str:
    status = budget.status
    return f"budget {code(budget.name)} wants {status.desired_healthy} Ready and counts {status.current_healthy}"


def summary(stalls: Sequence[Stall], most: int = 5) -> str:
    texts = [stall.text for stall in sorted(stalls, key=lambda stall: not stall.hopeless)]
    rest = [f"{count(len(texts) - most, 'more workload is', 'more workloads are')} waiting."] if texts[most:] else []
    return "\n".join(texts[:most] + rest)
