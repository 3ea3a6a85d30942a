"""The card of a refresh: what is stale and why, how it will be replaced, and what could go wrong."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import msgspec

from bot.clouds.groups import Group, Member, Order, Prospect, Rollout, Template, handle, serving
from bot.flows import refresh_nodes
from bot.flows.pool_site import ONWARD, REVERSIBLE
from bot.flows.refresh_terms import Asked, Terms
from bot.kube.preflight import Preflight
from bot.model import Job, Preview, Progress, Request, Section
from bot.wording import code, count, duration, listing, names

_USUAL_SURGE = "25%"
_BOOT_SECONDS = 90
_CHECKPOINT_SECONDS = 300


def preview_refresh(request: Request, job: Job) -> Preview:
    asked = msgspec.convert(request.arguments, Asked)
    job.report(Progress("Reading the group"))
    cloud = handle(job.config.accounts[asked.account], asked.group)
    group = cloud.read(asked.version)
    if group.owner:
        return _of_a_pool(asked, group, job)
    if not (group.members if asked.everything else group.stale):
        return _nothing_stale(group)
    prospect = cloud.prospect(group)
    cluster = refresh_nodes.cluster_of(job.config, asked.account, group)
    terms = _terms(asked, group, prospect, cluster, job.config.accounts[asked.account].stall_seconds)
    due = [member for member in group.members if member.stale or member.id in terms.also]
    pods = refresh_nodes.rehearse(job.config, cluster, due, terms.in_place) if cluster else None
    terms = msgspec.structs.replace(terms, total=len(due), consent=pods.consent if pods else ())
    blockers = [*_blockers(due, next(cloud.rollouts(), None), cloud.alarms(asked.alarms)), *prospect.blockers]
    blockers += _too_uneven(terms, group)
    causes = listing([section.heading[0].lower() + section.heading[1:] for section in blockers])
    agreed = [asked, group.path, terms.goal, terms.previous, terms.by_hand, terms.in_place, cluster, terms.consent]
    return Preview(
        facts=_facts(terms, group, prospect, due, pods),
        sections=_worst_first(
            *blockers,
            *_dips(terms, group, prospect),
            *(pods.sections if pods else ()),
            *_cautions(asked, terms, group, prospect),
            *_changes(group, prospect, due),
        ),
        steps=tuple(_steps(terms, group, prospect, due, pods)),
        point_of_no_return="" if terms.previous else f"the first termination, because {_no_way_back(group, prospect)}.",
        footnotes=(*_settings(terms, group, prospect), *(pods.footnotes if pods else ())),
        digest=hashlib.sha256(msgspec.json.encode(agreed)).hexdigest(),
        locks=(f"{request.target}/{asked.group.rpartition('/')[2]}", *([f"cluster:{cluster}"] if cluster else [])),
        blocked=f"This cannot work yet: {causes}. Nothing was changed." if blockers else pods.blocked if pods else "",
        controls=REVERSIBLE if terms.previous else ONWARD,
        payload=msgspec.to_builtins(terms),
    )


def _worst_first(*sections: Section) -> tuple[Section, ...]:
    return tuple(sorted(sections, key=lambda section: (section.tone != "danger", section.tone != "warning")))


def _of_a_pool(asked: Asked, group: Group, job: Job) -> Preview:
    assert group.owner
    pool = f"the pool {code(group.owner.pool)} of {code(group.owner.cluster)}" if group.owner.pool else "a node pool"
    offers = refresh_nodes.rotation(job.config, asked.account, group.owner)
    first = "" if offers else " once that cluster is under `clusters` in the config"
    return Preview(
        facts=(count(len(group.members), "instance"),),
        blocked=f"{code(group.name)} belongs to {pool}, and a refresh would kill its pods. "
        f"Use {code(job.config.slash('rotate-pool'))}{first}.",
        offers=offers,
    )


def _nothing_stale(group: Group) -> Preview:
    if not group.members:
        return Preview(facts=("no instances",), nothing_to_do=True)
    text = f"Every instance runs {names(group.goal)}. To replace them anyway, add `all`."
    return Preview(
        facts=(count(len(group.members), "instance"), "none stale"),
        sections=(*not_serving(group), Section(text=text)),
        nothing_to_do=True,
    )


def not_serving(group: Group) -> tuple[Section, ...]:
    lines = tuple(f"{member.id}  {member.trouble}" for member in group.members if member.trouble)
    return (Section(f"{count(len(lines), 'instance')} not serving", lines, tone="warning"),) if lines else ()


def _terms(asked: Asked, group: Group, prospect: Prospect, cluster: str | None, stall_seconds: float) -> Terms:
    given = asked.surge or _USUAL_SURGE
    instances = max(1, len(group.in_service))
    surge = ceil(instances * int(given[:-1]) / 100) if given.endswith("%") else min(int(given), instances)
    in_place = bool(prospect.in_place) or not surge
    by_hand = in_place or bool(cluster or prospect.by_hand)
    everything = asked.everything or bool(prospect.replaces_all and not by_hand)
    main = [template for template in group.goal if template not in group.saved]
    plain = Order(
        size=instances,
        surge=max(surge, prospect.least_surge),
        everything=bool(prospect.replaces_all),
        warmup_seconds=prospect.warmup_seconds,
    )
    order = msgspec.structs.replace(
        plain,
        surge=1 if in_place else surge if by_hand else plain.surge,
        everything=everything,
        version=main[0].version if main else None,
        auto_rollback=bool(main) and prospect.reversible and not by_hand,
        checkpoints=asked.checkpoints,
        checkpoint_seconds=0 if not asked.checkpoints else _CHECKPOINT_SECONDS if asked.bake is None else asked.bake,
        bake_seconds=asked.bake or 0,
        alarms=asked.alarms,
    )
    return Terms(
        account=asked.account,
        group=asked.group,
        goal=group.goal,
        patience=patience(stall_seconds, prospect),
        order=order,
        previous=None if _no_way_back(group, prospect) else group.stale[0].template,
        also=frozenset(member.id for member in (group.in_service if by_hand else group.members) if everything),
        by_hand=by_hand,
        in_place=in_place,
        blind=bool(prospect.unchecked) and not cluster,
        plain=plain,
        cluster=cluster,
    )


def patience(stall_seconds: float, prospect: Prospect) -> float:
    return stall_seconds + prospect.warmup_seconds + prospect.hook_seconds


def _no_way_back(group: Group, prospect: Prospect) -> str:
    old = sorted({member.template for member in group.stale})
    if not old:
        return "the template does not change"
    if group.goal[1:]:
        return "the group has more than one template"
    if old[1:]:
        return f"the instances run {len(old)} different old templates"
    if old[0] in prospect.gone:
        return f"{code(old[0]) if old[0].ref else 'the old template'} has been deleted"
    return prospect.no_way_back


def _batches(terms: Terms, due: Sequence[Member]) -> int:
    return ceil(len(due) / terms.order.surge)


def _facts(
    terms: Terms, group: Group, prospect: Prospect, due: Sequence[Member], pods: Preflight | None
) -> tuple[str, ...]:
    order = terms.order
    seconds = _batches(terms, due) * (_BOOT_SECONDS + prospect.warmup_seconds) + (pods.seconds if pods else 0)
    seconds += len(order.checkpoints) * order.checkpoint_seconds + order.bake_seconds
    now = min(serving(group.members), group.size)
    lowest = max(0, now - max(member.weight for member in due)) if terms.in_place else now
    return (
        f"{len(group.stale):,} of {count(len(group.members), 'instance')} stale",
        count(_batches(terms, due), "batch", "batches"),
        f"at least {lowest:,} of {group.size:,} serving",
        f"about {duration(seconds)}",
    )


def _blockers(due: Sequence[Member], latest: Rollout | None, alarms: Mapping[str, str]) -> Iterator[Section]:
    if latest and latest.active:
        text = "It is not mine, so I leave it alone. Let it end, or stop it where it was started, and ask again."
        yield Section("A refresh is already running", text=text, tone="danger")
    for why in sorted({member.pinned for member in due if member.pinned}):
        held = tuple(member.id for member in due if member.pinned == why)
        text = "Someone meant to keep them, and AWS would wait an hour and then fail. Release them, and ask again."
        yield Section(f"{count(len(held), 'instance')} {why}", held, text, "danger")
    if alarms:
        lines = tuple(f"{name}: {state}" for name, state in alarms.items())
        yield Section(f"{count(len(alarms), 'alarm')} not OK", lines, "Each must be `OK` at the start.", "danger")


def _too_uneven(terms: Terms, group: Group) -> Iterator[Section]:
    if terms.in_place and min({*group.weights, *(m.weight for m in group.in_service)}) < max(group.weights):
        text = "A heavier successor would make AWS end other instances too, with any pods on them. Allow a surge."
        yield Section("`surge=0` is unsafe with these weights", text=text, tone="danger")


def _dips(terms: Terms, group: Group, prospect: Prospect) -> Iterator[Section]:
    if terms.in_place:
        why = prospect.in_place or "`surge=0` allows no extra instance"
        heading = "The group will be down" if len(group.in_service) == 1 else "Capacity dips by one instance at a time"
        yield Section(heading, text=f"Each instance goes before its replacement starts, because {why}.", tone="danger")


def _cautions(asked: Asked, terms: Terms, group: Group, prospect: Prospect) -> Iterator[Section]:
    if terms.order.version:
        text = (
            f"The group launches {names(group.saved)} now, and will be left on {names(group.goal)}. "
            "Make the same change in Terraform, or its next apply will undo this one."
        )
        yield Section("Terraform will see drift", text=text, tone="warning")
    if prospect.clustered and not terms.cluster:
        text = "They are in no configured cluster, so I cannot move their pods first. Add the cluster to the config."
        yield Section("These instances look like Kubernetes nodes", text=text, tone="danger")
    if prospect.unchecked and not (terms.cluster or asked.alarms):
        text = f"A new instance counts as healthy once it runs, even if its service fails. {prospect.unchecked}"
        yield Section("No health check", text=text, tone="warning")
    yield from prospect.cautions
    yield from not_serving(group)
    if group.limits and not terms.in_place and group.size + terms.order.surge > group.limits[1]:
        how = "I raise it for each batch, and put it back" if terms.by_hand else "The cloud goes above it meanwhile"
        text = f"The group's maximum is {group.limits[1]:,}. {how}, so there must be quota and addresses for more."
        yield Section("No headroom", text=text, tone="warning")
    if terms.by_hand and prospect.replaces_all and any(member.warm for member in group.stale):
        text = f"It cannot be refreshed apart from the rest, because {prospect.replaces_all}. Empty it afterwards."
        yield Section("The warm pool may stay stale", text=text, tone="warning")


def _changes(group: Group, prospect: Prospect, due: Sequence[Member]) -> Iterator[Section]:
    alike: dict[tuple[bool, Template], list[Member]] = {}
    for member in due:
        alike.setdefault((not member.stale, member.template), []).append(member)
    for (current, template), members in sorted(alike.items(), key=lambda item: item[0]):
        warm = sum(member.warm for member in members)
        which = names([member.id for member in members], most=4) + (f", {warm:,} of them warm" if warm else "")
        heading = f"REPLACE {count(len(members), 'instance')}"
        if current:
            why = f": AWS cannot skip them, because {prospect.replaces_all}" if prospect.replaces_all else ""
            yield Section(f"{heading} already on {code(template)}", text=f"{which}{why}.")
            continue
        goal = [each for each in group.goal if each != template] or group.goal
        gone = " The old template has been deleted, so more may differ." if template in prospect.gone else ""
        yield Section(f"{heading}: {code(template)} → {names(goal)}", prospect.differences[template], f"{which}.{gone}")


def _steps(
    terms: Terms, group: Group, prospect: Prospect, due: Sequence[Member], pods: Preflight | None
) -> Iterator[str]:
    order, batch = terms.order, count(min(terms.order.surge, len(due)), "instance")
    repeat = ", and repeat" if _batches(terms, due) > 1 else ""
    if terms.in_place:
        yield from (pods.steps if pods else ())
        yield f"Recreate one instance, wait until it serves{repeat}"
    elif terms.by_hand:
        sign = f"Ready nodes in {code(terms.cluster)}" if pods else "health checks to pass"
        yield f"Add {batch}, and wait for {sign}"
        yield from (pods.steps if pods else ())
        why = "" if pods else f". I do this myself, because {prospect.by_hand}"
        yield f"Terminate as many old ones{repeat}{why}"
    else:
        yield f"Have the cloud launch {batch} at a time. An old one goes only when its replacement is healthy"
    if order.checkpoints:
        marks = listing([f"{mark}%" for mark in order.checkpoints])
        yield f"Wait {duration(order.checkpoint_seconds)} at {marks}, then go on unless someone presses a button"
    if order.bake_seconds:
        yield f"Bake for {duration(order.bake_seconds)}"
    if order.alarms:
        yield f"All along, halt if {names(order.alarms, 'or')} goes off"
    yield f"Check that every instance runs {names(group.goal, 'or')}, is healthy, and is in any load balancer"


def _settings(terms: Terms, group: Group, prospect: Prospect) -> Iterator[Section]:
    if terms.previous:
        drift = "" if (terms.previous,) == group.saved else " Terraform would see that as drift."
        auto = " AWS does so by itself if the refresh fails." if terms.order.auto_rollback else ""
        text = f"Roll back returns the group and its instances to {code(terms.previous)}, which they run now."
        yield Section(text=text + drift + auto)
    borrowed = "" if terms.in_place else prospect.borrows
    if terms.by_hand and not terms.in_place:
        raised = "autoscaler's minimum" if group.autoscaled else "minimum size" if group.limits else "size"
        protects = " and its instances are protected from scale-in" if group.may_overshoot else ""
        borrowed = f"its {raised} is higher{protects}"
    if borrowed:
        kept = " After Stop, a new node that has taken pods stays." if terms.cluster else ""
        yield Section(text=f"The group keeps its name. While this runs, {borrowed}; I put that back at the end.{kept}")
