"""One batch of a refresh, and what it does to its group's size and limits. Each change can be asked for twice."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from bot.clouds.groups import Group, Handle, Limits, Member, capacity, serving


class Batch(Struct, frozen=True):
    size: int
    """The group's, before."""
    extra: int
    limits: Limits | None
    before: frozenset[str]
    leaving: tuple[str, ...]
    grown: bool = False
    retiring: bool = False
    was_down: bool = False
    kept: int = 0
    """How much of `extra` the leavers do not take with them."""
    turned: bool = False
    """It was given up, and its newcomers are the leavers. Those that are kept have pods."""
    overshoot: int = 0
    """What was last added to `extra` because the group had that much above its size."""
    protected: frozenset[str] = frozenset()
    """Instances that we protect from scale-in until the newcomers serve."""

    @property
    def start(self) -> int:
        """The size from which it grows to `wanted`."""
        return self.wanted - self.overshoot if self.overshoot else self.size

    @property
    def wanted(self) -> int:
        return self.size + self.extra

    def newcomers(self, group: Group) -> list[Member]:
        return [member for member in group.in_service if member.id not in self.before]

    def leavers(self, group: Group) -> list[Member]:
        return [member for member in group.in_service if member.id in self.leaving]

    def still_protected(self, group: Group) -> list[Member]:
        return [member for member in group.members if member.id in self.protected and member.pinned]

    def arrived(self, group: Group) -> bool:
        """A weighted group may have had capacity to spare, and then launches less than `extra`."""
        new = self.newcomers(group)
        enough = serving(new) >= self.extra or serving(group.members) >= group.size
        return enough and capacity(group.members) >= group.size and not any(member.trouble for member in new)

    def to_terminate(self, group: Group) -> list[Member]:
        """None once someone else has resized the group, since each termination shrinks it further."""
        leavers = self.leavers(group)
        return leavers if group.size == self.size + self.kept + capacity(leavers) else []

    def must_wait(self, group: Group) -> bool:
        leavers = self.to_terminate(group)
        return bool(leavers) and (not self.arrived(group) or any(member.pinned for member in leavers))


def room_for(group: Group, chosen: Sequence[Member]) -> int:
    """In whole new instances. A group that overshoots its size may shed an old one before the new one serves."""
    heaviest = max(group.weights)
    return heaviest * ceil(capacity(chosen) / heaviest)


def to_protect(group: Group) -> frozenset[str]:
    """A group that overshoots its size ends any instance that fits the surplus."""
    return frozenset(member.id for member in group.in_service if group.may_overshoot and not member.pinned)


def overshoot(batch: Batch, group: Group) -> int:
    """Serving capacity above the group's size. Left out of the batch, it would let the cloud choose what goes."""
    spare = max(serving(group.members) - group.size, serving(batch.newcomers(group)) - batch.extra)
    return max(0, min(spare, capacity(group.members) - group.size)) if group.weighted else 0


def choose_leavers(batch: Batch, group: Group, due: Sequence[Member]) -> list[Member]:
    """From the newcomers' zones: an uneven group gets rebalanced, and that takes instances unasked."""
    new, weighted = batch.newcomers(group), group.weighted
    zones = Counter(member.zone for member in new)
    # In a larger group, a VM that was beyond its version's share no longer is. And the cloud may have taken old
    # instances itself, so that newcomers are all there is to give back.
    replaceable = {*batch.leaving, *(member.id for member in due)} & batch.before
    old = [member for member in group.in_service if member.id in replaceable]
    # Whatever fits in what is left over, the cloud would end by itself.
    current = [
        m for m in group.in_service if weighted and m.id in batch.before and not (m.id in replaceable or m.pinned)
    ]
    planned = set(batch.leaving)

    def rank(member: Member) -> tuple[bool, ...]:
        stays, unplanned = member.id not in replaceable, member.id not in planned
        return stays, weighted and unplanned, not member.trouble, zones[member.zone] <= 0, unplanned

    left, room = {member.id: member for member in (*old, *new, *current)}, batch.extra
    chosen: list[Member] = []
    while fitting := [member for member in left.values() if member.weight <= room]:
        chosen.append(member := left.pop(min(fitting, key=rank).id))
        room -= member.weight
        zones[member.zone] -= 1
    return chosen


def choose_spare(batch: Batch, group: Group) -> list[Member]:
    """The newcomers that the group could do without at its old size, the ailing ones first."""
    spare: list[Member] = []
    for member in sorted(batch.newcomers(group), key=lambda member: not member.trouble):
        size = batch.size + capacity(spare)
        if size < group.size and size + member.weight <= capacity(group.members):
            spare.append(member)
    return spare


def grow(cloud: Handle, batch: Batch) -> None:
    """By its minimum where it has one. A scale-in would take old instances, and keep new ones that may not serve."""
    group = cloud.read()
    if group.size != batch.start and not group.autoscaled:
        return
    if exposed := [m for m in group.members if m.id in batch.protected and not (m.pinned or m.trouble)]:
        cloud.protect(exposed, True)
    if group.limits:
        cloud.set_limits((batch.wanted, max(batch.wanted, group.limits[1])))
    else:
        cloud.resize(batch.wanted)


def release(cloud: Handle, batch: Batch) -> None:
    if batch.protected and (held := batch.still_protected(cloud.read())):
        cloud.protect(held, False)


def resize(cloud: Handle, batch: Batch, old: int, new: int) -> None:
    group = _lower_minimum(cloud, batch)
    if group.size == old:
        if group.limits and group.limits[1] < new:
            cloud.set_limits((group.limits[0], new))
        cloud.resize(new)


def retire(cloud: Handle, batch: Batch) -> None:
    if leavers := batch.to_terminate(_lower_minimum(cloud, batch)):
        cloud.retire(leavers)


def return_remainder(cloud: Handle, batch: Batch) -> None:
    """What is left of `extra` when no instance weighs so little."""
    if batch.kept and not batch.turned:
        resize(cloud, batch, batch.size + batch.kept, batch.size)


def lower_maximum(cloud: Handle, batch: Batch) -> bool:
    """False if it must stay raised, because the cloud would choose an instance to terminate."""
    group = cloud.read()
    if not (group.limits and batch.limits and batch.limits[1] < group.limits[1] <= batch.wanted):
        return True
    if fits := min(group.size, capacity(group.members)) <= batch.limits[1]:
        cloud.set_limits((group.limits[0], batch.limits[1]))
    return fits


def _lower_minimum(cloud: Handle, batch: Batch) -> Group:
    """Returns the group as it is afterwards, when an autoscaler is free to shrink it again."""
    group = cloud.read()
    if not (group.limits and batch.limits and max(batch.limits[0], batch.size) < group.limits[0] <= batch.wanted):
        return group
    cloud.set_limits((batch.limits[0], group.limits[1]))
    return cloud.read()
