"""What a job has moved, and the worst moment of each workload. Kept durably, across crashes and all of its moves."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from bot.kube.workloads import Workload
from bot.model import Job, Section
from bot.wording import columns, count

_KEY = "kube.moved"


class Record(msgspec.Struct, frozen=True, array_like=True):
    failing: int
    """Replicas that were not Ready before the move, and have not recovered since. Nothing waits for those."""
    lowest: int
    desired: int
    reached: int = 0
    """The most that have been Ready since it last wanted fewer. Replicas added and still starting were never lost."""


class Moved(msgspec.Struct):
    legs: dict[str, int] = {}
    records: dict[str, Record] = {}

    @staticmethod
    def recalled(job: Job) -> Moved:
        return msgspec.convert(job.recall(_KEY) or {}, Moved)

    @property
    def pods(self) -> int:
        return sum(self.legs.values())

    @property
    def dipped(self) -> dict[str, int]:
        return {_name(key): record.lowest for key, record in self.records.items() if record.lowest < record.desired}

    def note(self, job: Job, leg: str, workloads: Sequence[tuple[Workload, int]]) -> None:
        """Take in one look at each workload and its desired count."""
        before = dict(self.legs), dict(self.records)
        self.legs[leg] = max(self.legs.get(leg, 0), sum(len(workload.unmoved) for workload, _ in workloads))
        for workload, desired in workloads:
            if workload.one_off:
                continue
            ready = min(workload.ready, desired)
            old = self.records.get(workload.key, Record(desired - ready, ready, desired))
            owned = sum(pod.ready and not pod.released for pod in workload.pods)
            reached = min(desired, max(old.reached, ready))
            due = min(desired, reached + old.failing)
            worst = (ready, due) if due - ready > old.desired - old.lowest else (old.lowest, old.desired)
            self.records[workload.key] = Record(max(0, min(old.failing, desired - owned)), *worst, reached)
        if (self.legs, self.records) != before:
            job.remember(_KEY, msgspec.to_builtins(self))

    def section(self) -> Section:
        rows = sorted(self.records.items(), key=lambda row: (row[1].lowest - row[1].desired, _name(row[0])))
        lines = columns(
            [
                (
                    _name(key),
                    f"{r.lowest} of {r.desired}",
                    f"{r.failing} not Ready before or after" if r.failing else "",
                )
                for key, r in rows
            ]
        )
        if dipped := len(self.dipped):
            return Section(f"Lowest ready count: {count(dipped, 'workload')} ran short", lines, tone="warning")
        return Section("Lowest ready count: no workload lost a replica", lines)


def lowest_counts(job: Job) -> tuple[Section, ...]:
    """For a receipt."""
    moved = Moved.recalled(job)
    return (moved.section(),) if moved.records else ()


def _name(key: str) -> str:
    return key.partition(" ")[2]
