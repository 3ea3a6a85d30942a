"""Leaving the replacing to the cloud's own rollout, and making sure that it is ours that we watch and halt."""

import time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.clouds.groups import Group, Handle, Order, Rollout
from bot.flows.refresh_guards import heed_goal, rest_at, watch
from bot.flows.refresh_run import Run, Snag
from bot.model import Problem, Progress
from bot.wording import code

_KEY = "refresh.rollout"


class _Ours(Struct, frozen=True):
    """Stored before the cloud is asked, so that a crash at any point leads back to the same rollout."""

    order: Order
    bookmark: Any
    id: str | None = None
    ending: bool = False


def roll(run: Run, order: Order) -> None:
    """Returns once the cloud calls it done, or after any baking if there is nothing left to replace."""
    if (ours := run.recall(_KEY, _Ours)) and ours.ending:
        end_rollout(run)
    if not (ours := run.recall(_KEY, _Ours)):
        if not run.due(watch(run)):  # it was halted while it baked
            rest_at(run, 100, order.bake_seconds)
            return
        ours = run.store(_KEY, _Ours(order, run.ask(lambda cloud: cloud.bookmark())))
    id = ours.id or run.ask(lambda cloud: _start(cloud, ours))
    if id is None:
        run.store(_KEY, None)
        raise Problem("Someone else started a refresh first. I left it alone, and started none.")
    run.store(_KEY, replace(ours, id=id))
    rollout = follow(run, id)
    end_rollout(run)
    if rollout and rollout.state == "failed":
        raise Snag(ending(rollout))
    if not rollout or rollout.state != "done":
        raise Problem(ending(rollout))


def follow(run: Run, id: str) -> Rollout | None:
    """Until that rollout ends. None if the group's settings were changed under it."""
    found: Rollout | None = None
    counted, told = run.counts_failures, set()

    def ended(group: Group) -> bool:
        nonlocal found
        heed_goal(run, group)
        found = _find(run, id)
        if found and found.state in ("baking", "rolling back", "held") and found.state not in told:
            told.add(found.state)
            why = f": {code(found.reason)}" if found.reason else "."
            run.job.say(f"The refresh is {found.state}{why}")
        run.rest_seconds = found.rest_seconds if found else 0
        run.counts_failures = counted and not (found and found.state == "rolling back")
        return not found or not (found.active or found.state == "held")  # it may only be slow to begin

    try:
        run.until(ended)
    finally:
        run.rest_seconds, run.counts_failures = 0, counted
    if found is None:
        heed_goal(run, run.look())
    return found


def ending(rollout: Rollout | None) -> str:
    if rollout is None:
        return "Someone else changed the group's update policy or its versions, and I have not undone that."
    what = {
        "cancelled": "Someone else cancelled the refresh",
        "rolled back": "The refresh failed, and the cloud rolled it back",
    }.get(rollout.state, "The cloud gave up on the refresh")
    return f"{what}: {code(rollout.reason)}" if rollout.reason else f"{what}."


def end_rollout(run: Run) -> None:
    """Halt ours if there is one, put back what it borrowed, and wait until it has come to rest."""
    if not (ours := run.recall(_KEY, _Ours)):
        return
    run.store(_KEY, replace(ours, ending=True))
    if id := ours.id or run.ask(lambda cloud: cloud.started(ours.order, ours.bookmark)):
        run.ask(lambda cloud: cloud.end(id, ours.order, ours.bookmark))
        began = time.monotonic()
        while (found := _find(run, id)) and found.active:
            if (waited := time.monotonic() - began) > max(60, run.terms.patience):
                raise Problem(f"The cloud is still {found.state} the refresh.")
            run.job.report(Progress("Waiting for the cloud to finish what is in flight", controls=run.controls))
            time.sleep(min(2, 0.1 + waited / 5))
    run.store(_KEY, None)


def _start(cloud: Handle, ours: _Ours) -> str | None:
    if id := cloud.started(ours.order, ours.bookmark):
        return id
    latest = next(cloud.rollouts(), None)
    return None if latest and latest.active else cloud.start(ours.order, ours.bookmark)


def _find(run: Run, id: str) -> Rollout | None:
    return run.ask(lambda cloud: next((rollout for rollout in cloud.rollouts() if rollout.id == id), None))
