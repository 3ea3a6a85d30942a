"""Following Terraform's event stream."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from bot.model import Progress
from bot.terraform.addresses import condense
from bot.terraform.reading.plan import Counts, Plan
from bot.wording import count, names

_DOING = {"create": "creating", "update": "updating", "delete": "destroying"}


class PlanTally:
    """A first summary, seconds before the plan can be read in full."""

    def __init__(self, tell: Callable[[Progress], None]) -> None:
        self._tell = tell
        self._refreshed = 0
        self._replaced: list[str] = []

    def see(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "refresh_complete"}:
                self._refreshed += 1
                self._tell(Progress(f"Planning: {count(self._refreshed, 'resource')} read"))
            case {"type": "planned_change", "change": {"action": "replace", "resource": {"addr": address}}}:
                # Which `for_each` keys are secrets is not known yet.
                self._replaced.append(re.sub(r'\["(?:[^"\\]|\\.)*"\]', "[…]", address))
            case {"type": "change_summary", "changes": {"add": add, "change": change, "remove": destroy}}:
                replacing = f", replacing {names(condense(self._replaced, 3), most=4)}" if self._replaced else ""
                self._tell(Progress(f"{Counts(add, change, destroy)}{replacing}. Reading the details", news=True))


class ApplyTally:
    def __init__(self, plan: Plan, tell: Callable[[Progress], None]) -> None:
        self._plan = plan
        self._tell = tell
        self.total = plan.counts.add + plan.counts.change + plan.counts.destroy
        self.done: Counter[str] = Counter()
        self.began = False
        self.in_flight: dict[tuple[str, str], None] = {}
        self.failed: list[str] = []
        self._report()

    def see(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": kind, "hook": {"resource": {"addr": raw}, "action": action}} if action in _DOING:
                self.began = True
                step = (action, self._plan.safe_address(raw))
                if kind == "apply_start":
                    self.in_flight[step] = None
                elif kind in ("apply_complete", "apply_errored"):
                    self.in_flight.pop(step, None)
                    if kind == "apply_complete":
                        self.done[action] += 1
                    else:
                        self.failed.append(step[1])
                self._report()

    def __str__(self) -> str:
        return f"{self.done['create']:,} added, {self.done['update']:,} changed, {self.done['delete']:,} destroyed"

    def _report(self) -> None:
        flying = tuple(f"{_DOING[action]} {address}" for action, address in self.in_flight)
        self._tell(Progress("Applying", self.done.total(), self.total, flying))
