"""Replacing instances batch by batch, where the cloud's own rollout would kill pods or ignore a load balancer.

A batch is stored before each of its steps, and every step works from what it sees, so each can be taken twice.
"""

import time
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from bot.clouds.groups import Group, Handle, Member, capacity, serving
from bot.flows import refresh_sizing as sizing
from bot.flows.refresh_guards import rest_at, watch, watch_for
from bot.flows.refresh_nodes import nodes_except, nodes_of
from bot.flows.refresh_run import RECREATED, Run, Snag
from bot.flows.refresh_sizing import Batch
from bot.kube import marks
from bot.kube.mover import move
from bot.kube.pacing import Pacing
from bot.kube.survey import survey
from bot.wording import code, count, names

_BATCH = "refresh.batch"
_LAG_SECONDS = 15
_MOST_IN_VAIN = 3


def replace_in_batches(run: Run) -> None:
    order = run.terms.order
    progress: list[int] = []
    while True:
        if not (batch := run.recall(_BATCH, Batch)):
            group = watch(run)
            if not (due := _due(run, group)):
                return rest_at(run, 100, order.bake_seconds)
            done, total = run.replaced(group)
            progress.append(done)
            if progress.count(done) > _MOST_IN_VAIN:
                raise Snag(f"{_MOST_IN_VAIN} batches have left as many instances to replace as there were before.")
            if passed := [mark for mark in order.checkpoints if mark * total <= 100 * done]:
                rest_at(run, passed[-1], order.checkpoint_seconds)
                group = run.look()
            chosen = due[: order.surge]
            extra = 0 if run.terms.in_place else sizing.room_for(group, chosen)
            before = frozenset(member.id for member in group.in_service)
            protected = sizing.to_protect(group) if extra else frozenset()
            batch = run.store(_BATCH, Batch(group.size, extra, group.limits, before, _ids(chosen), protected=protected))
        if batch.extra:
            _surge(run, batch)
        else:
            _recreate(run, batch)
        run.store(_BATCH, None)


def abandon_batch(run: Run, move_back: bool) -> str:
    """Give back what a half-done batch has added. Returns what could not be given back, as a sentence."""
    batch, kept = run.recall(_BATCH, Batch), ""
    _reopen(run, but=batch.leaving if batch and batch.retiring else ())
    if batch and batch.extra:
        if not batch.retiring or batch.must_wait(run.look()):
            _reopen(run)
            batch, kept = _turn_back(run, batch, move_back)
        run.ask(lambda cloud: sizing.retire(cloud, batch))
        run.ask(lambda cloud: sizing.return_remainder(cloud, batch))
        run.ask(lambda cloud: sizing.release(cloud, batch))
        kept = f"{kept} {_lower_maximum(run, batch)}".strip()
    if batch and run.terms.cluster:
        _reopen(run, but=run.look().going)
    run.store(_BATCH, None)
    return kept


def _due(run: Run, group: Group) -> list[Member]:
    """Those that serve nothing go first, since they cost nothing."""
    return sorted((member for member in run.due(group) if not member.warm), key=lambda member: not member.trouble)


def _ids(members: Sequence[Member]) -> tuple[str, ...]:
    return tuple(member.id for member in members)


def _heed_pins(members: Sequence[Member]) -> None:
    """AWS terminates an instance that is asked for by name, protected or not."""
    if pinned := [member for member in members if member.pinned]:
        raise Snag(f"{code(pinned[0].id)} is now {pinned[0].pinned}.")


def _surge(run: Run, batch: Batch) -> None:
    def settled(group: Group) -> bool:
        """After someone else's resizing too, or a bad image would cost one more instance each time."""
        return group.going.isdisjoint(batch.leaving) and not any(member.trouble for member in batch.newcomers(group))

    if not batch.grown:
        batch = _grow(run, batch)
    elif batch.retiring and batch.leavers(group := run.look()) and group.size == batch.wanted:
        batch = run.store(_BATCH, replace(batch, retiring=False))  # none has gone, and the choice may be hours old
    while not batch.retiring:
        batch = _prepare(run, batch)
    _retire(run, batch)
    watch(run, settled)
    _release(run, batch)


def _grow(run: Run, batch: Batch) -> Batch:
    began = time.monotonic()

    def shows_growth(group: Group) -> bool:
        """A reading can lag behind a change, and must not be taken for someone else's resizing."""
        known = group.size != batch.start or time.monotonic() - began > _LAG_SECONDS
        return group.size >= batch.wanted or (known and not group.autoscaled)

    run.ask(lambda cloud: sizing.grow(cloud, batch))
    watch(run, shows_growth)
    return run.store(_BATCH, replace(batch, grown=True))


def _release(run: Run, batch: Batch) -> Batch:
    if batch.protected:
        run.ask(lambda cloud: sizing.release(cloud, batch))
        watch(run, lambda group: not batch.still_protected(group))
    return replace(batch, protected=frozenset())


def _prepare(run: Run, batch: Batch) -> Batch:
    """Wait for the newcomers, and choose and empty the instances that they replace."""
    group = watch(run, lambda group: group.size != batch.wanted or batch.arrived(group))
    if group.size != batch.wanted:
        run.job.say(f"Something else resized the group to {group.size:,}. I carry on from that size.")
        return run.store(_BATCH, replace(batch, leaving=(), kept=0, retiring=True))
    if over := sizing.overshoot(batch, group):
        return _grow(run, run.store(_BATCH, replace(batch, extra=batch.extra + over, overshoot=over, grown=False)))
    if batch.protected:
        return run.store(_BATCH, _release(run, batch))
    leaving = sizing.choose_leavers(batch, group, run.due(group))
    batch = run.store(_BATCH, replace(batch, leaving=_ids(leaving), kept=batch.extra - capacity(leaving)))
    _heed_pins(leaving)
    if run.terms.cluster:
        _empty(run, leaving, [member for member in batch.newcomers(group) if member not in leaving])
        group = run.look()  # a move can take hours
        if group.size != batch.wanted or len(batch.leavers(group)) < len(leaving) or batch.must_wait(group):
            return batch
    return run.store(_BATCH, replace(batch, retiring=True))


def _retire(run: Run, batch: Batch) -> None:
    def may_go(group: Group) -> bool:
        _heed_pins(batch.to_terminate(group))
        return not batch.must_wait(group)

    def retire(cloud: Handle) -> bool:
        """A refused call waits for a person, so the next try looks afresh."""
        if allowed := not batch.must_wait(cloud.read()):
            sizing.retire(cloud, batch)
        return allowed

    while not (watch(run, may_go) and run.ask(retire)):
        pass
    watch(run, lambda group: not batch.to_terminate(group))
    run.ask(lambda cloud: sizing.return_remainder(cloud, batch))
    if raised := _lower_maximum(run, batch):
        run.job.say(raised)


def _lower_maximum(run: Run, batch: Batch) -> str:
    if not batch.limits or run.ask(lambda cloud: sizing.lower_maximum(cloud, batch)):
        return ""
    return f"The group's maximum stays above its own {batch.limits[1]:,}, since lowering it would end an instance."


def _turn_back(run: Run, batch: Batch, move_back: bool) -> tuple[Batch, str]:
    """Make the newcomers the ones that leave."""
    group, spare, kept = run.look(), [], ""
    if batch.size < group.size <= batch.wanted:
        # Some may not have been launched, and weighted ones may add up to more than was asked for.
        size, fitting = group.size, batch.size + capacity(sizing.choose_spare(batch, group))
        if fitting != size and not group.autoscaled:
            batch = run.store(_BATCH, replace(batch, extra=max(batch.extra, fitting - batch.size)))
            run.ask(lambda cloud: sizing.resize(cloud, batch, size, fitting))
            group = run.look()
        spare = sizing.choose_spare(batch, group)
    if run.terms.cluster and move_back:
        _empty(run, spare)
    elif run.terms.cluster:
        nodes = run.nodes()
        marks.cordon(run.api, run.job, nodes_of(spare, nodes).among(nodes))
        seen = run.retrying(lambda: survey(run.api))
        if busy := [member for member in spare if seen.to_move(nodes_of([member], nodes))]:
            spare = [member for member in spare if member not in busy]
            kept = (
                f"Pods had moved to {names(_ids(busy))}, so the group stays "
                f"{count(len(busy), 'instance')} larger than it was. Drain a node before you shrink it."
            )
    staying = group.size - batch.size - capacity(spare)
    return run.store(_BATCH, replace(batch, leaving=_ids(spare), kept=staying, retiring=True, turned=True)), kept


def _recreate(run: Run, batch: Batch) -> None:
    [id] = batch.leaving

    def target(group: Group) -> list[Member]:
        return [member for member in run.due(group) if member.id == id]

    def may_go(group: Group) -> bool:
        _heed_pins(target(group))
        return serving(group.members) >= group.size or all(member.trouble for member in target(group))

    def recreate(cloud: Handle) -> None:
        for member in target(cloud.read()):
            if batch.was_down or not member.trouble:  # or else it is on its way already
                cloud.recreate(member)

    def back(group: Group) -> bool:
        due = run.due(group)
        new = [member for member in group.in_service if member.id == id or member.id not in batch.before]
        whole = capacity(group.members) >= group.size and id not in group.going
        return whole and not any(member.trouble or (member.id == id and member in due) for member in new)

    if not batch.retiring and run.terms.cluster:
        _empty(run, target(watch(run, may_go)))
    group = watch(run, may_go)  # a move can take hours, and so can a restart
    if not batch.retiring:
        batch = run.store(_BATCH, replace(batch, retiring=True, was_down=any(m.trouble for m in target(group))))
    run.ask(recreate)
    run.job.remember(RECREATED, [*(run.job.recall(RECREATED) or ()), id])
    watch(run, back)
    if run.terms.blind and run.terms.order.warmup_seconds:
        watch_for(run, run.terms.order.warmup_seconds, "Waiting for the new instance to warm up")
    if run.terms.cluster:
        run.retrying(lambda: marks.uncordon(run.api, run.job))


def _empty(run: Run, leaving: Sequence[Member], receiving: Sequence[Member] = ()) -> None:
    assert run.terms.cluster
    nodes = run.nodes()
    old, onto = nodes_of(leaving, nodes), nodes_of(receiving, nodes)
    if old.names:
        run.retrying(lambda: marks.shield(run.api, run.job, onto))
        pacing = Pacing(run.job.config.clusters[run.terms.cluster])
        phase, receivers = f"Moving pods off {names(sorted(old.names))}", onto if onto.names else None
        move(run.api, run.job, old, run.terms.consent, pacing, onto=receivers, phase=phase, controls=run.controls)


def _reopen(run: Run, but: Collection[str] = ()) -> None:
    """A node that is being terminated stays Ready for minutes. Uncordoned, it would draw pods and then kill them."""
    if run.terms.cluster:
        marks.undo(run.api, run.job, nodes_except(but, run.nodes()))
