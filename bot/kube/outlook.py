"""From a survey to each workload's standing, with the little memory that takes."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from bot.kube.costs import Cost, costs, why_no_handover
from bot.kube.errands import Errands
from bot.kube.moves import Candidate, Stage, Standing
from bot.kube.own import is_own, is_this_worker
from bot.kube.pacing import Pacing
from bot.kube.pods import Pod
from bot.kube.survey import Survey
from bot.kube.tally import Moved
from bot.kube.workloads import Workload

MOST_RETURNS = 3


@dataclass(frozen=True)
class Outlook:
    workload: Workload
    standing: Standing
    unagreed: dict[Cost, str]
    """Costs that the card did not list."""
    returning: bool
    """Its new pods keep landing on the old nodes."""
    pruned: int
    """Released pods that something else removed before their time."""


class Lookout:
    def __init__(self, consent: Collection[str], pacing: Pacing, errands: Errands, moved: Moved) -> None:
        self._consent, self._pacing, self._errands = frozenset(consent), pacing, errands
        self._had = {key: record.reached for key, record in moved.records.items() if record.lowest < record.desired}
        self._ready_since: dict[str, float] = {}
        self._first_look = True
        self._desired: dict[str, int] = {}
        self._met: dict[str, set[str]] = defaultdict(set)
        self._found: dict[str, int] = {}
        self._released: dict[str, set[str]] = defaultdict(set)
        self._pruned: Counter[str] = Counter()

    def desired(self, workload: Workload) -> int:
        """An operator's pods say nothing of how many it wants, so it must get back those it had before we began."""
        if workload.one_off or workload.kind in ("Deployment", "StatefulSet"):
            return workload.desired
        if self._errands.evicted.isdisjoint(self._met[workload.key]):
            # A pause or a crash must not make a pod that is still missing look unwanted, and so cost the next one.
            # A ReplicaSet needs no such care: it replaces at once, and a rollout may have scaled it down.
            had = self._had.get(workload.key, 0) if workload.unmoved and workload.kind != "ReplicaSet" else 0
            self._desired[workload.key] = max(len(workload.pods), had)
        return self._desired[workload.key]

    def clock(self, seen: Survey) -> None:
        """Note when each pod became Ready. A node's own clock is trusted only for the time before we looked."""
        now, known = time.monotonic(), self._ready_since
        self._ready_since = {
            pod.uid: known.get(pod.uid) or now - (_ready_for(pod) if self._first_look else 0)
            for pod in seen.pods
            if pod.ready
        }
        self._first_look = False

    def outlook(self, workload: Workload, seen: Survey, failing: int) -> Outlook:
        errands, key, desired = self._errands, workload.key, self.desired(workload)
        proven_since = time.monotonic() - workload.min_ready_seconds - self._pacing.settle
        movers = {pod.uid for pod in workload.to_move}
        available = {
            pod.uid
            for pod in workload.pods
            if pod.ready and pod.uid not in errands.evicted
            if pod.uid in movers or self._ready_since[pod.uid] <= proven_since
        }
        waiting, released = [], []
        for pod in workload.unmoved:
            if pod.uid not in errands.evicted or pod.uid in errands.unanswered:
                gone = pod.uid in errands.evicted
                if pod.released or pod.uid in errands.released:
                    released.append(Candidate(pod.uid, pod.uid in available, errands.due(pod.uid)))
                elif not gone:
                    waiting.append(Candidate(pod.uid, pod.uid in available, errands.due(pod.uid)))

        agreed = any(cost.of(workload) in self._consent for cost in (Cost.GAP, Cost.DIP))
        evict_first = why_no_handover(workload, seen, self._pacing.cluster.handover) or ("as agreed" if agreed else "")
        unagreed = {
            cost: particulars
            for cost, particulars in (costs(workload, evict_first) if waiting else {}).items()
            if cost.of(workload) not in self._consent and not (cost is Cost.DIP and agreed)
        }
        self._met[key] |= movers
        returning = (
            len(self._met[key]) - self._found.setdefault(key, len(movers)) >= MOST_RETURNS * self._found[key] > 0
        )
        still_released = {pod.uid for pod in released}
        vanished = self._released[key] - still_released - errands.evicted - {pod.uid for pod in waiting}
        self._released[key] = still_released
        self._pruned[key] += bool(vanished) and len(available) < desired - failing
        # A ReplicaSet that is about to delete a surplus would go ahead even if a release had used that surplus up.
        owned = {pod.uid for pod in workload.pods if not pod.leaving} - still_released - errands.evicted
        rolling = workload.controller is not None and (workload.controller.rolling or len(owned) > desired)
        standing = Standing(
            key,
            handover=not evict_first,
            desired=desired,
            floor=max(0, desired - failing),
            available=len(available),
            width=1 if self._pruned[key] else workload.width(handover=not evict_first),
            waiting=tuple(waiting),
            released=tuple(released),
            leaving=len(movers) - len(waiting) - len(released),
            budget=str(workload.budgets[0]) if len(workload.budgets) == 1 else "",
            held=bool(unagreed) or returning or (rolling and not evict_first) or self._pruned[key] > 1,
            stage=_stage(workload),
            keeps_names=workload.kind == "StatefulSet",
            unsettled=bool(workload.budgets) and (workload.budget_trails or not errands.unanswered.isdisjoint(movers)),
        )
        return Outlook(workload, standing, unagreed, returning, self._pruned[key])


def _ready_for(pod: Pod) -> float:
    ready = pod.status.condition("Ready")
    since = ready.last_transition_time if ready else None
    return max(0, time.time() - since.timestamp() - 1) if since else 0  # the stamp is cut to whole seconds


def _stage(workload: Workload) -> Stage:
    if any(map(is_own, workload.pods[:1])):
        return Stage.THIS_WORKER if any(map(is_this_worker, workload.pods)) else Stage.SECONDKEY
    return Stage.ONE_OFFS if workload.one_off else Stage.SERVICES
