"""Moving every pod off a set of nodes: observe, decide, act, until a fresh reading finds nothing to do."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.kube import marks
from bot.kube.api import Api
from bot.kube.errands import Errands
from bot.kube.fit import homeless
from bot.kube.moves import next_moves
from bot.kube.outlook import Lookout, Outlook
from bot.kube.pacing import Pacing
from bot.kube.pods import PROBES, Pod
from bot.kube.proof import Proof
from bot.kube.selectors import NodeSet
from bot.kube.stalls import Stall, failing_replacement, no_place, stall_of, summary
from bot.kube.survey import LiveSurvey, Survey
from bot.kube.tally import Moved
from bot.kube.waiting import OUTAGE_SECONDS, PAUSED, Halted, hold, persistently, rest
from bot.kube.workloads import workloads
from bot.model import Control, Job, Problem, Progress
from bot.wording import code, duration, names

_TICK = 0.1
_QUIET_SECONDS = 30


def move(
    api: Api,
    job: Job,
    old: NodeSet,
    consent: Collection[str],
    pacing: Pacing,
    *,
    onto: NodeSet | None = None,
    phase: str = "Moving pods",
    controls: tuple[Control, ...] | None = None,
) -> Moved:
    """Cordon `old` and empty it. Safe to call again at any point, since it works from what it sees.

    `onto` is the nodes meant to receive the pods, whose number sets the pace; by default, all others.
    Raises `Halted` on Stop or Roll back, with the nodes still cordoned.
    """
    mover = _Mover(api, job, old, onto, consent, pacing, phase, controls, Moved.recalled(job))
    while True:
        try:
            if persistently(mover.attempt, min(pacing.cluster.stall_seconds, OUTAGE_SECONDS), job):
                return mover.moved
            continue
        except Problem as problem:
            reason = problem.text
        # A released pod has no owner, and a pause can last for days.
        try:
            marks.withdraw(api)
            state = "Handovers that were under way are undone, and their old pods keep running."
        except Problem:
            state = "I could not undo the handovers that were under way; their old pods keep running."
        if (control := job.control()) in (Control.STOP, Control.ROLL_BACK):
            raise Halted(control)
        if control is Control.RUN and reason == PAUSED:
            continue
        cordoned = f" Still cordoned: {names(mover.cordoned)}." if mover.cordoned else ""
        hold(job, f"{reason}\n{state if mover.handing_over else 'Nothing is being evicted.'}{cordoned}")


@dataclass
class _Mover:
    api: Api
    job: Job
    old: NodeSet
    onto: NodeSet | None
    consent: Collection[str]
    pacing: Pacing
    phase: str
    controls: tuple[Control, ...] | None
    moved: Moved
    cordoned: Sequence[str] = ()
    handing_over: bool = False
    reported: Progress | None = None

    def attempt(self) -> bool:
        """From a fresh reading to empty nodes. True if no pod had to move. Raises a `Problem` to pause."""
        with LiveSurvey(self.api) as live, Errands(self.api, live.changed.set) as errands:
            lookout = Lookout(self.consent, self.pacing, errands, self.moved)
            proof = Proof(self.api, self.pacing.cluster.probe_image)
            patience = _Patience(self.job, self.pacing.cluster.stall_seconds)
            while self.job.control() is Control.RUN:
                started = time.thread_time()
                errands.collect()
                seen = live.now()
                if not patience.blind(live.trouble) and self._step(seen, lookout, errands, proof, patience):
                    if any(pod.namespace == PROBES for pod in seen.pods):
                        marks.withdraw(self.api)
                    return not errands.evicted
                # Each look costs as much as the cluster is large, and the watches need their share of the processor.
                rest(self.job, max(0.005, 8 * (time.thread_time() - started)))
                live.changed.wait(_TICK)
        raise Problem(PAUSED)

    def _step(self, seen: Survey, lookout: Lookout, errands: Errands, proof: Proof, patience: _Patience) -> bool:
        """Returns whether the move is complete."""
        nodes = self.old.among(seen.nodes)
        self.cordoned = [node.name for node in nodes if node.cordoned]
        lookout.clock(seen)
        moving = workloads(seen, self.old, self.moved.records)
        self.moved.note(self.job, str(self.old), [(workload, lookout.desired(workload)) for workload in moving])
        if len(self.cordoned) < len(nodes):
            marks.cordon(self.api, self.job, nodes)
            patience.check(None, [Stall("Something keeps uncordoning the old nodes. Find it and turn it off.")])
            return False

        records = self.moved.records
        outlooks = [lookout.outlook(w, seen, records[w.key].failing if w.key in records else 0) for w in moving]
        unfinished = [o for o in outlooks if not o.standing.moved or o.standing.leaving]
        attached = [] if unfinished else _attached(seen, self.old)
        self._report(unfinished, attached)
        if not unfinished and not attached:
            return True

        to_evict = [outlook.workload.unmoved[0] for outlook in unfinished if _must_evict(outlook)]
        doubt = proof.doubt(seen, seen.open_nodes(self.old), to_evict) if to_evict else None
        # While a replacement cannot start, evicting others could only spread the damage.
        failing = any(o.standing.in_flight and failing_replacement(o.workload) for o in unfinished)
        room = Counter({name: b.status.disruptions_allowed for name, b in seen.budgets.items() if b.current})
        pace = self.pacing.most_in_flight(len(seen.receivers(self.old, self.onto)))
        moves = next_moves([o.standing for o in unfinished], room, pace, proved=not doubt and not failing)
        by_key = {outlook.workload.key: outlook.workload for outlook in unfinished}
        pods = {pod.uid: pod for workload in by_key.values() for pod in workload.to_move}
        # The card went by the nodes as they were, or were imagined. A cloud may put the real ones in other zones.
        ahead = {pod.uid for o in unfinished if _must_evict(o) and not o.workload.one_off for pod in o.standing.waiting}
        nowhere = homeless(seen, self.old, [pods[each.uid] for each in moves if each.uid in ahead])
        moves = [each for each in moves if each.uid not in nowhere]
        for each in moves:
            errands.start(each, by_key[each.key], pods[each.uid])
        self.handing_over = any(outlook.standing.released for outlook in unfinished)
        for outlook in unfinished:
            if outlook.pruned:
                patience.mention(
                    f"Something else deleted a pod of {code(outlook.workload)} before its replacement was Ready. "
                    "Its other pods move one at a time."
                )

        stalls = [stall for o in unfinished if (stall := stall_of(o, errands.refused, self.pacing.settle))]
        stalls += [no_place(pods[uid], reason) for uid, reason in nowhere.items()]
        if attached:
            stalls.append(
                Stall(f"Still attached to the old nodes: {names(attached)}. Check the storage driver's logs.")
            )
        left = frozenset(pod.uid for outlook in unfinished for pod in outlook.workload.to_move)
        busy = bool(moves or errands.unanswered)
        patience.check((left, attached), [*stalls, *filter(None, [doubt])], busy=busy)
        return False

    def _report(self, unfinished: Sequence[Outlook], attached: Sequence[str]) -> None:
        total = self.moved.legs[str(self.old)]
        left = sum(len(outlook.workload.to_move) for outlook in unfinished)
        flying = {str(pod) for outlook in unfinished for pod in _in_flight(outlook)}
        phase = "Waiting for volumes to detach" if attached else self.phase
        progress = Progress(phase, max(0, total - left), total, (*sorted(flying), *attached), self.controls)
        if progress != self.reported:
            self.reported = progress
            self.job.report(progress)


def _in_flight(outlook: Outlook) -> list[Pod]:
    workload, released = outlook.workload, {pod.uid for pod in outlook.standing.released}
    if outlook.standing.handover:
        return [pod for pod in workload.to_move if pod.uid in released]
    return [pod for pod in workload.pods if pod.leaving or not (pod.ready or pod in workload.to_move)]


def _must_evict(outlook: Outlook) -> bool:
    standing = outlook.standing
    return bool(standing.waiting) and not (standing.handover or standing.held or outlook.workload.kind == "Pod")


def _attached(seen: Survey, old: NodeSet) -> list[str]:
    """Volumes of pods that have left. Deleting a machine now could keep them from their new nodes for minutes."""
    nodes = {node.name for node in old.among(seen.nodes)}
    in_use = {(pod.spec.node_name, disk.name) for pod in seen.on(old) for disk in seen.disks_of(pod)}
    found = {(item.spec.node_name, item.spec.source.persistent_volume_name) for item in seen.attachments.values()}
    return sorted(disk for node, disk in found - in_use if disk and node in nodes)


class _Patience:
    """Says in the thread what the move is waiting for, and raises when it has waited long enough."""

    def __init__(self, job: Job, seconds: float) -> None:
        self._job, self._seconds = job, seconds
        self._position: object = None
        self._since = self._sighted = time.monotonic()
        self._explained = False
        self._mentioned: set[str] = set()

    def blind(self, trouble: Problem | None) -> bool:
        if trouble is None:
            self._sighted = time.monotonic()
        elif time.monotonic() - self._sighted > min(self._seconds, OUTAGE_SECONDS):
            raise Problem(trouble.text)
        return trouble is not None

    def mention(self, text: str) -> None:
        if text not in self._mentioned:
            self._mentioned.add(text)
            self._job.say(text)

    def check(self, position: object, stalls: Sequence[Stall], *, busy: bool = False) -> None:
        """The move has made progress whenever `position` differs from the last."""
        if position != self._position:
            self._position, self._since, self._explained = position, time.monotonic(), False
        waited = time.monotonic() - self._since
        if stalls and not busy and all(stall.hopeless for stall in stalls):
            raise Problem(summary(stalls))
        overdue = waited - max((stall.grace for stall in stalls), default=0)
        if overdue > self._seconds:
            raise Problem(f"Nothing has moved for {duration(waited)}.\n{summary(stalls)}".strip())
        if stalls and not self._explained and waited > min(self._seconds / 2, _QUIET_SECONDS):
            self._explained = True
            self.mention(f"Waiting. {summary(stalls)}")
