"""Which pods move next. Pure: the mover observes, asks here, and acts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

MOST_BACKLOG = 10
"""Kubernetes updates budgets one at a time, by default 20 a second. If a pod is back under its old name before its
budget's turn, that budget allows nothing for two minutes. So such a pod goes only while few budgets wait their turn."""


class Stage(IntEnum):
    """Each waits for those before it, so that a move which stalls early has lost nothing for good."""

    SERVICES = 0
    ONE_OFFS = 1
    SECONDKEY = 2
    THIS_WORKER = 3


@dataclass(frozen=True)
class Candidate:
    """A pod that has yet to leave."""

    uid: str
    available: bool
    due: bool = True
    """False while a request about it is unanswered, or was refused a moment ago."""


@dataclass(frozen=True)
class Standing:
    """Where one workload stands."""

    key: str
    handover: bool
    desired: int
    floor: int
    """The available pods that it must keep, and end with: `desired`, less those that were failing beforehand."""
    available: int
    """Ready for long enough and not on their way out, released ones too."""
    width: int
    waiting: tuple[Candidate, ...] = ()
    released: tuple[Candidate, ...] = ()
    leaving: int = 0
    budget: str = ""
    held: bool = False
    """No further move may start."""
    stage: Stage = Stage.SERVICES
    keeps_names: bool = False
    """A replacement takes the name of the pod that it replaces."""
    unsettled: bool = False
    """Its budget has yet to take in something that has happened, or that we have asked for."""

    @property
    def in_flight(self) -> int:
        if self.stage is Stage.ONE_OFFS:
            return self.leaving
        # An old pod that is not serving is missing, but no replacement is on its way for it yet.
        accounted = (
            self.available - sum(p.available for p in self.released) + sum(not p.available for p in self.waiting)
        )
        return max(len(self.released), self.floor - accounted)

    @property
    def moved(self) -> bool:
        return not self.waiting and not self.released and self.available >= self.floor


@dataclass(frozen=True)
class Move:
    action: Literal["release", "evict"]
    key: str
    uid: str


def next_moves(standings: Sequence[Standing], room: Counter[str], pace: int, proved: bool) -> list[Move]:
    """`room` is the evictions that each budget allows now, and `proved` says that the new nodes run pods."""
    room = room.copy()
    moves: list[Move] = []
    backlog = {standing.budget for standing in standings if standing.unsettled}

    def start(action: Literal["release", "evict"], standing: Standing, pod: Candidate) -> None:
        moves.append(Move(action, standing.key, pod.uid))
        if standing.budget:
            backlog.add(standing.budget)

    def evict(standing: Standing, pod: Candidate) -> bool:
        if standing.budget and standing.keeps_names and len(backlog) >= MOST_BACKLOG:
            return False
        if standing.budget and pod.available:
            if room[standing.budget] <= 0:
                return False
            room[standing.budget] -= 1
        start("evict", standing, pod)
        return True

    for standing in standings:
        spare = standing.available - standing.floor
        for pod in sorted(standing.released, key=lambda pod: pod.available):
            if pod.due and spare >= pod.available and evict(standing, pod):
                spare -= pod.available

    free = pace - sum(standing.in_flight for standing in standings)
    stage = min((standing.stage for standing in standings if not standing.moved), default=Stage.SERVICES)
    # The workload with the most rounds ahead of it decides when the move ends, so it never queues.
    for standing in sorted(standings, key=lambda s: -len(s.waiting) / max(1, s.width)):
        if standing.held or standing.stage > stage:
            continue
        # Without a handover every missing replica counts, those that were failing beforehand too: it may be a quorum.
        away, missing = standing.in_flight, standing.desired - standing.available
        for pod in sorted((pod for pod in standing.waiting if pod.due), key=lambda pod: pod.available):
            if free <= 0 or away >= standing.width:
                break
            if standing.handover:
                start("release", standing, pod)
            elif (
                not proved
                or standing.released
                or (pod.available and missing >= standing.width)
                or not evict(standing, pod)
            ):
                break
            free, away, missing = free - 1, away + 1, missing + pod.available
    return moves
