"""`count` ties each object to its position, so the wrong ones get destroyed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from bot.terraform.addresses import KEY
from bot.terraform.findings.finding import Finding, findings_for, named
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.differences import signature
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import UNKNOWN, same
from bot.wording import names

CODE = "count-shift"
_MODULE_GONE = ("delete_because_no_module", "")
Row = dict[int, Change]


@dataclass(frozen=True)
class Shift:
    """Low indexes that are created because their objects are gone, and live high ones that are destroyed."""

    created: list[Change]
    destroyed: list[Change]

    @property
    def moves(self) -> list[tuple[Change, Change]]:
        """Each live object, and the dead one whose place it should take."""
        return list(zip(self.destroyed, self.created, strict=False))


def find(plan: Plan) -> Iterator[Finding]:
    for shift in shifts(plan):
        yield _describe(shift, plan)
    for row in _rows(plan):
        if finding := _removed_from_the_middle(row):
            yield finding
    yield from findings_for(CODE, plan.changes, lambda change: _still_replaced(change, plan))


def shifts(plan: Plan) -> list[Shift]:
    found = []
    taken: set[str] = set()
    for row in _rows(plan):
        created, destroyed = _indexes(row, Action.CREATE), _indexes(row, Action.DELETE)
        if created and destroyed and created[-1] < destroyed[0]:
            shift = Shift([row[index] for index in created], [row[index] for index in destroyed])
            addresses = {change.address for change in shift.created + shift.destroyed}
            if not addresses & taken:
                taken |= addresses
                found.append(shift)
    return found


def _rows(plan: Plan) -> list[Row]:
    """Instances that differ in one index alone, of the resource or of a module, where at least one is destroyed."""
    shrinking = {change.block for change in plan.changes if change.action is Action.DELETE}
    rows: dict[tuple[str, str], Row] = defaultdict(dict)
    for change in plan.changes:
        if change.block in shrinking and not change.deposed:
            for key in KEY.finditer(change.address):
                # A resource can leave a module instance that stays, and that says nothing of the module's index.
                of_module = key.end() < len(change.address)
                if key[0][1] != '"' and not (
                    of_module and change.action is Action.DELETE and change.reason not in _MODULE_GONE
                ):
                    rows[change.address[: key.start()], change.address[key.end() :]][int(key[0][1:-1])] = change
    return list(rows.values())


def _indexes(row: Row, *actions: Action) -> list[int]:
    return sorted(index for index, change in row.items() if change.action in actions)


def _describe(shift: Shift, plan: Plan) -> Finding:
    created, destroyed = ([change.address for change in side] for side in (shift.created, shift.destroyed))
    text = (
        f"This destroys the live {named(destroyed)} and creates {named(created)}: `count` keeps the lowest indexes, "
        "and those are the ones that are gone. Repair the state instead: drop the dead entries, then move the live "
        "ones down. `moved` blocks alone will not do it."
    )
    bound = [
        name
        for name in sorted(plan.configuration.arguments_using(created[0], "count.index"))
        if any(not same(live.before.get(name), dead.after.get(name)) for live, dead in shift.moves)
    ]
    if bound:
        text += (
            f" Mind {names(bound)}, set from `count.index`: what cannot change in place will still force replacement."
        )
    return Finding(CODE, (*created, *destroyed), text)


def _removed_from_the_middle(row: Row) -> Finding | None:
    """Each changed instance takes on what a later one had, and the last is destroyed."""
    changed, destroyed = _indexes(row, Action.UPDATE, Action.REPLACE), _indexes(row, Action.DELETE)
    if not (changed and destroyed and changed[-1] < destroyed[0]):
        return None
    first = row[changed[0]]
    arguments = [key for key, value in first.changed[1].items() if value and _known(value) and first.differs(key)]
    had = {signature([row[index].before.get(key) for key in arguments]): index for index in changed + destroyed}
    sources = [had.get(signature([row[index].after.get(key) for key in arguments]), -1) for index in changed]
    distinct = len(had) == len(changed + destroyed) and len(set(sources)) == len(sources)
    if not (arguments and distinct and all(source > index for source, index in zip(sources, changed, strict=True))):
        return None
    addresses = [row[index].address for index in changed]
    text = (
        f"An element left the middle of a list, so each later instance takes on its neighbour's {names(arguments)}. "
        f"That rewrites {named(addresses)} and destroys {named(row[index].address for index in destroyed)}, which you "
        "meant to keep. Put the element back, switch to `for_each` with `moved` blocks, and then remove it."
    )
    return Finding(CODE, tuple(row[index].address for index in changed + destroyed), text)


def _known(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_known, value.values() if isinstance(value, dict) else value))
    return value is not UNKNOWN


def _still_replaced(change: Change, plan: Plan) -> str | None:
    if change.action is not Action.REPLACE or KEY.sub("", change.moved_from or "") != change.block:
        return None
    using = plan.configuration.arguments_using(change.address, "count.index")
    bound = sorted(name for name in using if change.is_forced_by({name}))
    return (
        f"Moving did not save {{it}}: {names(bound)} comes from `count.index`, and the new index gives another value. "
        "Make it give each instance the value it has now, or add it to `ignore_changes`."
        if bound
        else None
    )
