"""What a plan's card gains when the plan destroys a pool."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from bot.flows.bridge import CROSSINGS, left_standing
from bot.model import Job, Offer, Preview, Problem, Progress, Request, Section, Stopped
from bot.terraform.findings import initial_node_count, name_collision, pool_replaced
from bot.terraform.pools import Place, PoolChange, destroyed_cluster, destroyed_ground, pool_changes
from bot.terraform.reading.plan import Plan
from bot.wording import code, count, names

if TYPE_CHECKING:
    from bot.flows.bridge_route import Route

_ABOUT_POOLS = (pool_replaced.CODE, initial_node_count.CODE, name_collision.CODE)
_UNPROTECTED = "go down with their nodes, whatever their budgets say"


@dataclass
class _Findings:
    routes: list[Route] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    locks: set[str] = field(default_factory=set)
    blocked: list[str] = field(default_factory=list)
    exposed: list[str] = field(default_factory=list)
    """The addresses of pools that are destroyed with no care for their pods."""
    cleared: set[str] = field(default_factory=set)
    """The clusters where no bridge stands."""

    def expose(self, changes: Sequence[PoolChange], why: str, remedy: str) -> None:
        if destroyed := [change.address for change in changes if change.old]:
            self.exposed += destroyed
            text = f"The pods on {names(destroyed)} {_UNPROTECTED}. {remedy}"
            self.sections.append(Section(f"NO BRIDGE: {why}", text=text, tone="danger"))


def with_bridge(card: Preview, plan: Plan, request: Request, job: Job) -> Preview:
    found = _Findings()
    left = left_standing(job)
    by_place: dict[Place, list[PoolChange]] = defaultdict(list)
    for change in pool_changes(plan):
        by_place[change.place].append(change)
    for place, changes in by_place.items():
        _consider(place, changes, plan, request, job, found, left)
    examined = {route.crossing.cluster for route in found.routes} | found.cleared
    for cluster in sorted(left.keys() & job.config.clusters.keys() - examined):
        if request.arguments["bridge"] and not found.exposed:
            _examine(cluster, [], request, job, found, left)
        else:
            text = (
                f"An earlier apply left a bridge in {code(cluster)}. This plan leaves it, and the next takes it down."
            )
            found.sections.append(Section(text=text, tone="warning"))
    return _extended(card, found, request)


def _consider(
    place: Place, changes: list[PoolChange], plan: Plan, request: Request, job: Job, found: _Findings, left: Any
) -> None:
    candidates = list(place.configured(job.config))
    destroys = any(change.old for change in changes)
    ground = sorted({address for change in changes if change.old for address in destroyed_ground(plan, change.old)})
    if cluster := destroyed_cluster(plan, place):
        found.expose(changes, f"the plan also destroys the cluster, {code(cluster)}", "Move them to another one first.")
    elif not request.arguments["bridge"]:
        found.expose(changes, "`bridge=no` was given", "Plan again without it to move them first.")
    elif ground and candidates and any(change.new for change in changes):
        remedy = "To avoid that, keep those resources in this plan, and remove them in a later one."
        found.expose(changes, f"the plan also destroys {names(ground)}, which a bridge would stand on", remedy)
    else:
        if not any(_examine(name, changes, request, job, found, left) for name in candidates):
            remedy = "Add it under `clusters` and plan again, and I move them first."
            found.expose(changes, f"the cluster {code(place.name or 'of this pool')} is not in my config", remedy)
        return
    if destroys:  # going without a bridge is no way around the cluster's approvers, or a drain that is under way
        found.locks.update(f"cluster:{name}" for name in candidates)


def _examine(
    cluster: str, changes: Sequence[PoolChange], request: Request, job: Job, found: _Findings, left: Any
) -> bool:
    """False if this cluster has no part in the plan, as when the pools are in another account's of the same name."""
    from bot.clouds.clusters import cluster_pools
    from bot.flows.bridge_route import Landing, Router, standing_bridges
    from bot.flows.pool_site import Site

    project, olds = request.arguments["project"], [change.old for change in changes if change.old]
    job.report(Progress(f"Looking at the pods in {code(cluster)}"))
    try:
        pools = cluster_pools(job.config, cluster)
        if any(not (live := pools.get(old.name)) or live.path != old.path for old in olds):
            return False
        standing = standing_bridges(pools, project)
        if not olds and not standing:
            found.cleared.add(cluster)
            return False
        with Site(job, cluster) as site:
            remembered = msgspec.convert(left.get(cluster, []), list[Landing])
            found.routes.append(Router(site, project, changes, standing).route(remembered))
        found.locks.add(f"cluster:{cluster}")
    except Stopped:
        raise
    except Problem as problem:
        if olds:
            found.sections.append(Section(f"NO BRIDGE in {code(cluster)}", text=problem.text, tone="danger"))
            found.blocked.append(f"I cannot work out how to move the pods in {code(cluster)}.")
        elif left.pop(cluster, None) is not None:
            text = f"An earlier apply left a bridge in {code(cluster)}, and I cannot look at it. {problem.text}"
            found.sections.append(Section(text=text, tone="warning"))
    return True


def _extended(card: Preview, found: _Findings, request: Request) -> Preview:
    crossings = [route.crossing for route in found.routes]
    checks = [check for route in found.routes for check in route.checks]
    news = [*found.sections, *(section for route in found.routes for section in _sections(route))]
    after = max((index + 1 for index, section in enumerate(card.sections) if section.label in _ABOUT_POOLS), default=0)
    blocked = " ".join(dict.fromkeys([*found.blocked, *(check.blocked for check in checks if check.blocked)]))
    # A pool's size follows its autoscaler, and a bridge takes whatever it is by then.
    agreed = [replace(each, bridges=[replace(bridge, size=0) for bridge in each.bridges]) for each in crossings]
    payload = {CROSSINGS: msgspec.to_builtins(crossings)} if crossings else {}
    moving = sum(route.checks[-1].pods for route in found.routes)
    return replace(
        card,
        facts=(*card.facts, f"{count(moving, 'pod')} to move") if moving else card.facts,
        sections=(*card.sections[:after], *news, *card.sections[after:]),
        steps=tuple(_steps(found.routes, applies=not card.nothing_to_do)),
        point_of_no_return="the apply. Until then, Roll back undoes it all."
        if crossings and all(each.reversible for each in crossings)
        else "",
        destructive=card.destructive or bool(crossings),
        digest=hashlib.sha256(msgspec.json.encode([card.digest, agreed, found.exposed])).hexdigest(),
        locks=(*card.locks, *sorted(found.locks)),
        blocked=card.blocked or blocked,
        nothing_to_do=card.nothing_to_do and not crossings,
        offers=(*card.offers, *([_without_bridge(request)] if blocked and not card.blocked else [])),
        payload=card.payload | payload | {"applies": not card.nothing_to_do, "cleared": sorted(found.cleared)},
    )


def _sections(route: Route) -> Iterator[Section]:
    from bot.flows.pool_site import worst_first

    crossing, [first, *later] = route.crossing, route.checks
    sections = [*first.sections, *(Section(text=caution, tone="warning") for caution in route.cautions)]
    for section in (section for check in later for section in check.sections if section not in first.sections):
        sections.append(replace(section, heading=f"After the apply, {section.heading[0].lower()}{section.heading[1:]}"))
    for landing in crossing.landings:
        if landing.grow_to:
            heading = f"The pods need {count(landing.grow_to, 'node')}, and Terraform creates {landing.planned}"
            sections.append(Section(heading, text=f"I grow {landing} first. {landing.drift}", tone="warning"))
    yield from worst_first(*sections)

    bridges, pods = names(bridge.name for bridge in crossing.bridges), count(route.checks[-1].pods, "pod")
    if any(check.blocked for check in route.checks):
        return
    if route.standing:
        text = f"An earlier apply left {names(route.standing)} standing. This one carries on from there."
        yield Section(f"BRIDGE in {code(crossing.cluster)}: carrying on", text=text, tone="advice")
    elif crossing.bridges:
        text = (
            f"The {pods} will wait on a temporary copy, {bridges}, while Terraform does its work, and then move "
            "to the new pool. So each moves twice, and the nodes are empty when they are deleted."
        )
        yield Section(f"BRIDGE in {code(crossing.cluster)}", text=text, tone="advice")
    else:
        text = f"The {pods} will move to the cluster's other nodes first." if first.pods else "No pod has to move."
        yield Section(f"DRAIN {names(crossing.leaving)} before the apply", text=text, tone="advice")


def _steps(routes: Sequence[Route], applies: bool) -> Iterator[str]:
    for route in routes:
        for bridge in route.crossing.bridges:
            if bridge.name not in route.standing:
                nodes = count(bridge.size, "Ready node")
                yield f"Create {code(bridge.name)}, a copy of {code(bridge.original)}, and wait for {nodes}"
        if route.crossing.leaving:
            yield f"Cordon every node of {names(route.crossing.leaving)}"
            yield from route.checks[0].steps
    if routes and applies:
        yield "Apply this plan, untouched"
    for route in routes:
        for landing in route.crossing.landings:
            yield (
                f"Grow {landing} to {count(landing.grow_to, 'node')}"
                if landing.grow_to
                else (f"Wait until the nodes of {landing} are Ready")
            )
        if bridges := names(bridge.name for bridge in route.crossing.bridges):
            yield f"Move the pods off {bridges}, as gently"
            yield f"Check that the workloads are Ready, and delete {bridges}"


def _without_bridge(request: Request) -> Offer:
    asked = request.arguments
    options = [f"{name}={address}" for name in ("target", "replace") for address in asked[name]]
    words = [asked["project"], *options, *(["destroy"] if asked["destroy"] else []), "bridge=no"]
    return Offer("Plan without a bridge", "plan", " ".join(words))
