"""Which of the changes made outside Terraform are worth a reader's time."""

from collections.abc import Iterator

from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.differences import Difference
from bot.terraform.reading.plan import Plan


def notable_drift(plan: Plan) -> Iterator[tuple[Change, list[Difference]]]:
    """As in Terraform, only resources that bear on a change; or all of them, when drift is all there is."""
    planned = {change.address: change for change in plan.changes} if plan.drift else {}
    for address, drift in plan.drift.items():
        used = plan.relevant.get(address, set()) | plan.relevant.get(drift.block, set())
        if planned and not used and address not in planned:
            continue
        if drift.action is Action.DELETE:
            yield drift, []
            continue
        found = drift.differences
        if not (plan.only_refreshes or None in used):
            # What is left is the cloud's own bookkeeping, such as a group's `status`, and changes all the time.
            meant = used | plan.configuration.arguments(address) | _edited(planned.get(address))
            found = [item for item in found if item.path[0] in meant]
        if found:
            yield drift, found


def _edited(change: Change | None) -> set[str | int]:
    if change is None or change.action not in (Action.UPDATE, Action.REPLACE):
        return set()
    return {item.path[0] for item in (*change.edit.forcing, *change.differences) if item.path}
