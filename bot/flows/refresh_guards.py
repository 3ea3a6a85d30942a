"""What halts a refresh whoever does the replacing, and waiting that heeds it."""

import time
from collections.abc import Callable

from bot.clouds.groups import Group
from bot.flows.refresh_run import Run, Snag
from bot.model import Problem
from bot.wording import duration, names

_RESTED = "refresh.rested"


def heed_goal(run: Run, group: Group) -> None:
    """A group on `$Latest` would go on to a version that nobody approved."""
    if group.goal != run.terms.goal:
        raise Problem(f"The group's template changed from {names(run.terms.goal)} to {names(group.goal)} meanwhile.")


def watch(run: Run, ready: Callable[[Group], object] = lambda group: True, phase: str = "") -> Group:
    """Not while the cloud's own rollout runs: that heeds the alarms itself, and may be rolling back."""

    def checked(group: Group) -> object:
        heed_goal(run, group)
        states = run.ask(lambda cloud: cloud.alarms(run.terms.order.alarms))
        if ringing := [name for name, state in states.items() if state == "ALARM"]:
            raise Snag(f"The alarm {names(ringing)} went off.")
        return ready(group)

    return run.until(checked, phase)


def watch_for(run: Run, seconds: float, phase: str) -> None:
    end, run.rest_seconds = time.monotonic() + seconds, seconds
    try:
        watch(run, lambda group: time.monotonic() >= end, phase)
    finally:
        run.rest_seconds = 0


def rest_at(run: Run, mark: int, seconds: int) -> None:
    """Once for each percentage."""
    if seconds and mark > (run.job.recall(_RESTED) or 0):
        run.job.say(f"{mark}% replaced. Waiting {duration(seconds)}.")
        watch_for(run, seconds, f"Waiting at {mark}%")
        run.job.remember(_RESTED, mark)
