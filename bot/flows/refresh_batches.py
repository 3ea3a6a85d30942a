"""Replacing instances batch by batch, where the cloud's own rollout would kill pods or ignore a load balancer.

A batch is stored before each of its steps, and every step works from what it sees, so each can be taken twice.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clouds.groups import Group, Handle, Limits, Member, serving
from bot.flows.refresh_nodes import nodes_of
from bot.flows.refresh_rollout import heed_goal
from bot.flows.refresh_run import RECREATED, Run, Snag
from bot.kube import marks
from bot.kube.mover import move
from bot.kube.pacing import Pacing
from bot.kube.survey import survey
from bot.wording import code, count, duration, names

_BATCH, _RESTED = "refresh.batch", "refresh.rested"
_LAG_SECONDS = 15


class _Batch(Struct, frozen=True):
    size: int
    """The group's, before."""
    extra: int
    limits: Limits | None
    before: frozenset[str]
    leaving: tuple[str, ...]
    grown: bool = False
    retiring: bool = False
    was_down: bool = False

    def newcomers(self, group: Group) -> list[Member]:
        return [member for member in group.in_service if member.id not in self.before]


def replace_in_batches(run: Run) -> None:
    order = run.terms.order
    while True:
        if not (batch := _recalled(run)):
            group = _until(run, lambda group: True)
            if not (due := _due(run, group)):
                return _rest(run, 100, order.bake_seconds)
            done, total = run.replaced(group)
            if passed := [mark for mark in order.checkpoints if mark * total <= 100 * done]:
                _rest(run, passed[-1], order.checkpoint_seconds)
                group = run.look()
            chosen = due[: order.surge]
            extra = 0 if run.terms.in_place else sum(member.weight for member in chosen)
            before = frozenset(member.id for member in group.in_service)
            batch = _store(run, _Batch(group.size, extra, group.limits, before, tuple(m.id for m in chosen)))
        if batch.extra:
            _surge(run, batch)
        else:
            _recreate(run, batch)
        run.job.remember(_BATCH, None)


def abandon_batch(run: Run, move_back: bool) -> str:
    """Give back what a half-done batch has added. Returns what could not be given back, as a sentence."""
    if run.terms.cluster:
        marks.undo(run.api, run.job)
    batch, kept = _recalled(run), ""
    if batch and batch.extra:
        if not batch.retiring:
            batch, kept = _turn_back(run, batch, move_back)
        _retire(run, batch)
    if run.terms.cluster:
        marks.undo(run.api, run.job)
    run.job.remember(_BATCH, None)
    return kept


def _due(run: Run, group: Group) -> list[Member]:
    """Those that serve nothing go first, since they cost nothing."""
    return sorted((member for member in run.due(group) if not member.warm), key=lambda member: not member.trouble)


def _until(run: Run, ready: Callable[[Group], object], phase: str = "") -> Group:
    def checked(group: Group) -> object:
        heed_goal(run, group)
        states = run.ask(lambda cloud: cloud.alarms(run.terms.order.alarms))
        if ringing := [name for name, state in states.items() if state == "ALARM"]:
            raise Snag(f"The alarm {names(ringing)} went off.")
        return ready(group)

    return run.until(checked, phase)


def _rest(run: Run, mark: int, seconds: int) -> None:
    if seconds and mark > (run.job.recall(_RESTED) or 0):
        run.job.say(f"{mark}% replaced. Waiting {duration(seconds)}.")
        end, run.rest_seconds = time.monotonic() + seconds, seconds
        _until(run, lambda group: time.monotonic() >= end, f"Waiting at {mark}%")
        run.rest_seconds = 0
        run.job.remember(_RESTED, mark)


def _surge(run: Run, batch: _Batch) -> None:
    wanted, began = batch.size + batch.extra, time.monotonic()

    def arrived(group: Group) -> bool:
        new = batch.newcomers(group)
        whole = sum(member.weight for member in group.in_service) >= wanted
        return group.size != wanted or (whole and serving(new) >= batch.extra and not any(m.trouble for m in new))

    def shows_growth(group: Group) -> bool:
        """A reading can lag behind a change, and must not be taken for someone else's resizing."""
        known = group.size != batch.size or time.monotonic() - began > _LAG_SECONDS
        return group.size >= wanted or (known and not group.autoscaled)

    if not batch.grown:
        run.ask(lambda cloud: _grow(cloud, batch))
        _until(run, shows_growth)
        batch = _store(run, replace(batch, grown=True))
    while not batch.retiring:
        group = _until(run, arrived)
        if group.size != wanted:
            run.job.say(f"Something else resized the group to {group.size:,}. I carry on from that size.")
            batch = replace(batch, leaving=())
        else:
            batch = _store(run, replace(batch, leaving=_leavers(run, group, batch)))
            leaving = [member for member in group.members if member.id in batch.leaving]
            if pinned := [member for member in leaving if member.pinned]:
                raise Snag(f"{code(pinned[0].id)} is now {pinned[0].pinned}.")
            if run.terms.cluster:
                _empty(run, leaving, [member for member in batch.newcomers(group) if member not in leaving])
                if (group := run.look()).size != wanted or not arrived(group):  # a move can take hours
                    continue
        batch = _store(run, replace(batch, retiring=True))
    _retire(run, batch)
    _until(run, lambda group: not any(member.id in batch.leaving for member in group.members))


def _grow(cloud: Handle, batch: _Batch) -> None:
    group, wanted = cloud.read(), batch.size + batch.extra
    if group.size != batch.size and not group.autoscaled:
        return
    if group.limits and (group.autoscaled or group.limits[1] < wanted):
        cloud.set_limits((wanted if group.autoscaled else group.limits[0], max(wanted, group.limits[1])))
    if not group.autoscaled:
        cloud.resize(wanted)


def _leavers(run: Run, group: Group, batch: _Batch) -> tuple[str, ...]:
    """From the newcomers' zones: an uneven group gets rebalanced, and that takes instances unasked."""
    if any(member.weight != 1 for member in group.members):
        return batch.leaving
    new = batch.newcomers(group)
    zones = Counter(member.zone for member in new)
    left = [member for member in _due(run, group) if member.id in batch.before]
    chosen: list[Member] = []
    while left and len(chosen) < batch.extra:
        member = min(left, key=lambda m: (not m.trouble, zones[m.zone] <= 0, m.id not in batch.leaving))
        left.remove(member)
        zones[member.zone] -= 1
        chosen.append(member)
    return tuple(member.id for member in (*chosen, *new)[: batch.extra])  # the cloud may have taken old ones itself


def _empty(run: Run, leaving: Sequence[Member], receiving: Sequence[Member] = ()) -> None:
    assert run.terms.cluster
    nodes = run.nodes()
    old, onto = nodes_of(leaving, nodes), nodes_of(receiving, nodes)
    if old.names:
        run.retrying(lambda: marks.shield(run.api, run.job, onto))
        pacing, phase = (
            Pacing(run.job.config.clusters[run.terms.cluster]),
            f"Moving pods off {names(sorted(old.names))}",
        )
        receivers = onto if onto.names else None
        move(run.api, run.job, old, run.terms.consent, pacing, onto=receivers, phase=phase, controls=run.controls)


def _retire(run: Run, batch: _Batch) -> None:
    """The minimum comes down first and the maximum last, or the cloud would add or end an instance by itself."""
    wanted = batch.size + batch.extra

    def retire(cloud: Handle) -> None:
        group = cloud.read()
        if group.limits and batch.limits and group.autoscaled and batch.limits[0] < group.limits[0] == wanted:
            cloud.set_limits((batch.limits[0], group.limits[1]))
        if leaving := [member for member in group.members if member.id in batch.leaving]:
            cloud.retire(leaving)
        if batch.limits and batch.limits[1] < wanted and (group := cloud.read()).limits:
            assert group.limits
            if group.limits[1] == wanted and group.size <= batch.limits[1]:
                cloud.set_limits((group.limits[0], batch.limits[1]))

    run.ask(retire)


def _turn_back(run: Run, batch: _Batch, move_back: bool) -> tuple[_Batch, str]:
    """Make the newcomers the ones that leave."""
    group, spare, kept = run.look(), [], ""
    if batch.size < group.size <= batch.size + batch.extra:
        launched = max(batch.size, sum(member.weight for member in group.in_service))
        if launched < group.size and not group.autoscaled:
            run.ask(lambda cloud: cloud.resize(launched))
            group = run.look()
        spare = sorted(batch.newcomers(group), key=lambda member: not member.trouble)[: group.size - batch.size]
    if run.terms.cluster and move_back:
        _empty(run, spare)
    elif run.terms.cluster:
        nodes = run.nodes()
        marks.cordon(run.api, run.job, nodes_of(spare, nodes).among(nodes))
        seen = run.retrying(lambda: survey(run.api))
        if busy := [member for member in spare if seen.to_move(nodes_of([member], nodes))]:
            spare = [member for member in spare if member not in busy]
            kept = (
                f"Pods had moved to {names(member.id for member in busy)}, so the group stays "
                f"{count(len(busy), 'instance')} larger than it was. Drain a node before you shrink it."
            )
    return _store(run, replace(batch, leaving=tuple(member.id for member in spare), retiring=True)), kept


def _recreate(run: Run, batch: _Batch) -> None:
    [id] = batch.leaving

    def target(group: Group) -> list[Member]:
        return [member for member in run.due(group) if member.id == id]

    if not batch.retiring:
        group = _until(run, lambda group: serving(group.members) >= group.size or all(m.trouble for m in target(group)))
        if run.terms.cluster:
            _empty(run, target(group))
        sick = any(member.trouble for member in target(group))
        batch = _store(run, replace(batch, retiring=True, was_down=sick))

    def recreate(cloud: Handle) -> None:
        for member in target(cloud.read()):
            if batch.was_down or not member.trouble:  # or else it is on its way already
                cloud.recreate(member)

    def back(group: Group) -> bool:
        due = run.due(group)
        new = [member for member in group.in_service if member.id == id or member.id not in batch.before]
        whole = sum(member.weight for member in group.in_service) >= group.size
        return whole and not any(member.trouble or (member.id == id and member in due) for member in new)

    run.ask(recreate)
    run.job.remember(RECREATED, [*(run.job.recall(RECREATED) or ()), id])
    _until(run, back)
    if run.terms.cluster:
        run.retrying(lambda: marks.uncordon(run.api, run.job))


def _recalled(run: Run) -> _Batch | None:
    return msgspec.convert(stored, _Batch) if (stored := run.job.recall(_BATCH)) else None


def _store(run: Run, batch: _Batch) -> _Batch:
    run.job.remember(_BATCH, msgspec.to_builtins(batch))
    return batch
