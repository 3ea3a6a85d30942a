"""What a plan's card gains when the plan destroys a pool."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from bot.flows.bridge import APPROVED, CROSSINGS, left_standing
from bot.model import Job, Offer, Preview, Problem, Progress, Request, Section
from bot.terraform.findings import initial_node_count, name_collision, pool_replaced
from bot.terraform.pools import Place, PoolChange, changes_by_place, destroyed_cluster, destroyed_ground
from bot.terraform.reading.plan import Plan
from bot.wording import code, count, names

if TYPE_CHECKING:
    from bot.flows.bridge_route import Crossing, Route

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
    for place, changes in changes_by_place(plan).items():
        _consider(place, changes, plan, request, job, found)
    examined = {route.crossing.cluster for route in found.routes} | found.cleared
    for cluster in sorted(left_standing(job).keys() & job.config.clusters.keys() - examined):
        news = f"An earlier apply left a bridge in {code(cluster)}, and this plan leaves it too."
        if not request.arguments["bridge"] or found.exposed or found.blocked:
            found.sections.append(Section(text=news, tone="warning"))
        elif isinstance(outcome := _examine(cluster, [], request, job, found), Problem):
            found.sections.append(Section(text=f"{news} {outcome.text}", tone="warning"))
    return _extended(card, found, request, job)


def _consider(
    place: Place, changes: list[PoolChange], plan: Plan, request: Request, job: Job, found: _Findings
) -> None:
    candidates = list(place.configured(job.config))
    ground = sorted({address for change in changes if change.old for address in destroyed_ground(plan, change.old)})
    if cluster := destroyed_cluster(plan, place):
        found.expose(changes, f"the plan also destroys the cluster, {code(cluster)}", "Move them to another one first.")
    elif not request.arguments["bridge"]:
        found.expose(changes, "`bridge=no` was given", "Plan again without it to move them first.")
    elif ground and candidates and any(change.new for change in changes):
        remedy = "To avoid that, replace the pool in one plan, and remove what it stood on in a later one."
        found.expose(changes, f"the plan also destroys {names(ground)}, which a bridge would stand on", remedy)
    else:
        _find_route(place, changes, request, job, found)
        return
    if any(change.old for change in changes):
        # Going without a bridge is no way around the cluster's approvers, or a drain that is under way.
        found.locks.update(f"cluster:{name}" for name in candidates)


def _find_route(place: Place, changes: list[PoolChange], request: Request, job: Job, found: _Findings) -> None:
    troubles = {}
    for cluster in place.configured(job.config):
        if (outcome := _examine(cluster, changes, request, job, found)) is True:
            return
        if isinstance(outcome, Problem):
            troubles[cluster] = outcome.text
    if not troubles:
        remedy = "Add it under `clusters`, as `eks` or `gke`, and plan again, and I move them first."
        found.expose(changes, f"the cluster {code(place.name or 'of this pool')} is not in my config", remedy)
    elif any(change.old for change in changes):  # a pool that is only created may be in a cluster yet to come
        for cluster, text in troubles.items():
            found.sections.append(Section(f"NO BRIDGE in {code(cluster)}", text=text, tone="danger"))
        found.blocked.append(f"I cannot work out how to move the pods in {names(troubles, 'or')}.")


def _examine(
    cluster: str, changes: Sequence[PoolChange], request: Request, job: Job, found: _Findings
) -> bool | Problem:
    """Whether pods of this cluster have to move. The pools may be in another account's cluster of the same name."""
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
            remembered = msgspec.convert(left_standing(job).get(cluster, []), list[Landing])
            found.routes.append(Router(site, project, changes, standing).route(remembered))
    except Problem as problem:
        return problem
    found.locks.add(f"cluster:{cluster}")
    return True


def _extended(card: Preview, found: _Findings, request: Request, job: Job) -> Preview:
    crossings = _as_approved(card, found, job) or [route.crossing for route in found.routes]
    checks = [check for route in found.routes for check in route.checks]
    news = [*found.sections, *(section for route in found.routes for section in _sections(route))]
    after = max((index + 1 for index, section in enumerate(card.sections) if section.label in _ABOUT_POOLS), default=0)
    blocked = " ".join(dict.fromkeys([*found.blocked, *(check.blocked for check in checks if check.blocked)]))
    payload = {CROSSINGS: msgspec.to_builtins(crossings)} if crossings else {}
    moving = sum(route.checks[-1].pods for route in found.routes)
    return replace(
        card,
        facts=(*card.facts, f"{count(moving, 'pod')} to move") if moving else card.facts,
        sections=(*card.sections[:after], *news, *card.sections[after:]),
        steps=tuple(_steps(found.routes, applies=not card.nothing_to_do)),
        point_of_no_return="the apply. Roll back works until then."
        if crossings and all(each.reversible for each in crossings)
        else "",
        destructive=card.destructive or bool(crossings),
        digest=_digest(card, crossings, found.exposed),
        locks=(*card.locks, *sorted(found.locks)),
        blocked=card.blocked or blocked,
        nothing_to_do=card.nothing_to_do and not crossings,
        offers=(*card.offers, *([_without_bridge(request)] if blocked and not card.blocked else [])),
        payload=card.payload | payload | {"applies": not card.nothing_to_do, "cleared": sorted(found.cleared)},
    )


def _digest(card: Preview, crossings: Sequence[Crossing], exposed: Sequence[str]) -> str:
    """A pool's size follows its autoscaler, and a bridge takes whatever it is by then."""
    agreed = [replace(each, bridges=[replace(bridge, size=0) for bridge in each.bridges]) for each in crossings]
    return hashlib.sha256(msgspec.json.encode([card.digest, agreed, exposed])).hexdigest()


def _as_approved(card: Preview, found: _Findings, job: Job) -> list[Crossing]:
    """When execution starts: the crossings as approved, if nothing differs but costs that the keys still cover."""
    if not (approved := job.recall(APPROVED)):
        return []
    from bot.kube.costs import covered

    digest, consents = approved
    fresh = [route.crossing for route in found.routes]
    kept = [replace(each, consent=consents.get(each.cluster, [])) for each in fresh]
    enough = all(covered(now.consent, then.consent) for now, then in zip(fresh, kept, strict=True))
    return kept if enough and _digest(card, kept, found.exposed) == digest else []


def _sections(route: Route) -> Iterator[Section]:
    crossing, [first, *later] = route.crossing, route.checks
    sections = [*first.sections, *(Section(text=caution, tone="warning") for caution in route.cautions)]
    for section in (section for check in later for section in check.sections if section not in first.sections):
        sections.append(replace(section, heading=f"After the apply, {section.heading[0].lower()}{section.heading[1:]}"))
    for landing in crossing.landings:
        if landing.grow_to:
            heading = f"The pods need {count(landing.grow_to, 'node')}, and Terraform creates {landing.planned}"
            sections.append(Section(heading, text=f"I grow {landing} first. {landing.drift}", tone="warning"))
    yield from (section for section in sections if section.tone == "danger")
    if not any(check.blocked for check in route.checks):
        yield _the_way_across(route)
    yield from (section for section in sections if section.tone != "danger")


def _the_way_across(route: Route) -> Section:
    crossing, pods = route.crossing, route.checks[-1].pods
    if route.standing:
        text = f"An earlier apply left {names(route.standing)} standing. This one carries on from there."
    elif bridges := names(crossing.bridge_names):
        text = (
            f"I move the {count(pods, 'pod')} out of the way first, to the temporary {bridges}, and on to the new pool "
            "afterwards. So each moves twice, and Terraform deletes only empty nodes."
        )
    else:
        text = f"I move the {count(pods, 'pod')} to the cluster's other nodes first." if pods else "No pod has to move."
        return Section(f"DRAIN {names(crossing.leaving)} before the apply", text=text, tone="advice")
    return Section(f"BRIDGE in {code(crossing.cluster)}", text=text, tone="advice")


def _steps(routes: Sequence[Route], applies: bool) -> Iterator[str]:
    for route in routes:
        for bridge in route.crossing.bridges:
            if bridge.name not in route.standing:
                nodes = count(bridge.size, "Ready node")
                yield f"Create {code(bridge.name)}, a copy of {code(bridge.original)}, and wait for {nodes}"
        if route.crossing.leaving:
            yield f"Cordon every node of {names(route.crossing.leaving)}"
            yield from route.checks[0].steps
            yield route.soak_step(route.crossing.leaving)
    if routes and applies:
        yield "Apply this plan, untouched"
    for route in routes:
        for landing in route.crossing.landings:
            yield (
                f"Grow {landing} to {count(landing.grow_to, 'node')}"
                if landing.grow_to
                else (f"Wait until the nodes of {landing} are Ready")
            )
        if bridges := names(route.crossing.bridge_names):
            yield f"Move the pods off {bridges} in the same way, and check them again"
            yield f"Delete {bridges}"


def _without_bridge(request: Request) -> Offer:
    asked = request.arguments
    options = [f"{name}={address}" for name in ("target", "replace") for address in asked[name]]
    words = [asked["project"], *options, *(["destroy"] if asked["destroy"] else []), "bridge=no"]
    return Offer("Plan without a bridge", "plan", " ".join(words))
