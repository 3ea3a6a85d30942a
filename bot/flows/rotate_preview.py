"""The card for a rotation."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from bot.clouds.pools import OURS, Changes, Pool
from bot.flows.pool_room import Imagined
from bot.flows.pool_site import REVERSIBLE, Copy, Site
from bot.flows.rotate import Rotation
from bot.flows.rotate_owners import Owners, owners_of
from bot.flows.rotate_terraform import through_terraform
from bot.kube.costs import covered
from bot.kube.objects import Node
from bot.kube.preflight import Preflight, preflight
from bot.kube.survey import Survey, survey
from bot.model import Job, Preview, Problem, Progress, Request, Section
from bot.wording import code, count, did_you_mean, names

_COPY_OF, _SETTINGS = f"{OURS}copy-of", f"{OURS}settings"


@dataclass(frozen=True)
class _Target:
    """Where the pods go."""

    name: str
    step: str
    copy: Copy | None = None
    future: Sequence[Node] = ()
    sections: Sequence[Section] = ()


def preview(request: Request, job: Job) -> Preview:
    asked = request.arguments
    changes = msgspec.convert(asked["changes"], Changes)
    with Site(job, asked["cluster"], asked) as site:
        old = _existing(site, asked["pool"])
        to = _existing(site, asked["to"]) if asked["to"] else None
        owners = owners_of(old, site.settings.worker_pool, job)
        if owners.manager and not to and (changes != Changes() or not asked["keep"]):
            return through_terraform(owners, changes, site)
        job.report(Progress("Looking at the pods"))
        seen = survey(site.api)
        _check_nodes(site, old, seen)
        target = _given(site, to, seen) if to else _copied(site, old, changes, seen)
        found = preflight(site.api, seen, site.nodes(old.name), site.pacing, target.future)
        unbalanced = site.unbalanced([old.name], [target.name])

    rotation = Rotation(
        cluster=site.name,
        old=old.name,
        path=old.path,
        new=target.name,
        copy=target.copy,
        consent=list(found.consent),
        keep=asked["keep"] or bool(owners.reason_to_keep),
        afterwards=owners.reason_to_keep,
        new_was_empty=not to or not seen.to_move(site.nodes(to.name)),
    )
    agreed = [_essence(rotation), rotation.consent, asked["pace"], asked["settle"]]
    traffic = [Section(text=unbalanced, tone="warning")] if unbalanced else []
    return Preview(
        facts=(f"to {target.name}", *found.facts[:2], *(f"moving takes {each}" for each in found.facts[2:])),
        sections=(*found.sections, *traffic, *_kept(owners, target), *target.sections),
        steps=tuple(_steps(rotation, target, found, site)),
        point_of_no_return="" if rotation.keep else f"deleting {code(old.name)}. Roll back works until then.",
        footnotes=(*found.footnotes, owners.footnote),
        digest=hashlib.sha256(msgspec.json.encode(agreed)).hexdigest(),
        locks=(request.target,),
        blocked=found.blocked,
        controls=REVERSIBLE,
        payload=msgspec.to_builtins(rotation),
    )


def still_covered(request: Request, approved: Preview, job: Job) -> bool:
    """The keys stand if the same would be done at no new cost, though Jobs have come and gone."""
    fresh = preview(request, job)
    if fresh.blocked:
        return False
    now, then = (msgspec.convert(card.payload, Rotation) for card in (fresh, approved))
    return _essence(now) == _essence(then) and covered(now.consent, then.consent)


def _essence(rotation: Rotation) -> Rotation:
    """The autoscaler changes a pool's size all day, and the copy takes whatever it is by then."""
    return replace(rotation, copy=rotation.copy and replace(rotation.copy, size=0), consent=[], afterwards="")


def _existing(site: Site, name: str) -> Pool:
    known = site.pools.names()
    matches = [name] if name in known else [other for other in known if other.lower() == name.lower()]
    if len(matches) != 1 or not (pool := site.pools.get(matches[0])):
        hint = did_you_mean(name, known) or (f" It has {names(known, most=12)}." if known else "")
        raise Problem(f"Cluster {code(site.name)} has no pool called {code(name)}.{hint}")
    if pool.state == "deleting":
        raise Problem(f"The cloud is deleting {code(pool.name)}. Nothing was changed.")
    return pool


def _check_nodes(site: Site, pool: Pool, seen: Survey) -> None:
    if pool.state in ("creating", "changing"):
        raise Problem(
            f"The cloud is at work on {code(pool.name)}. Nothing was changed. Try again when it has finished."
        )
    if doubt := site.unaccounted(pool, seen.nodes):
        raise Problem(f"{doubt} Nothing was changed.")
    if pool.size and pool.state != "broken" and not site.nodes(pool.name).among(seen.nodes):
        raise Problem(
            f"The cloud gives {code(pool.name)} {count(pool.size, 'machine')}, but no node has the label "
            f"{code(site.nodes(pool.name))}. Nothing was changed. Find out why they have not joined the cluster."
        )


def _given(site: Site, pool: Pool, seen: Survey) -> _Target:
    nodes = site.nodes(pool.name).among(seen.nodes)
    if pool.state == "broken":
        raise Problem(
            f"The cloud reports that {code(pool.name)} has failed: {names(pool.trouble)}. Nothing was changed."
        )
    if cordoned := [node.name for node in nodes if node.cordoned]:
        raise Problem(
            f"{code(pool.name)} cannot take the pods while these of its nodes are cordoned: {names(cordoned)}. "
            "Nothing was changed. Uncordon them first."
        )
    if not nodes:
        raise Problem(f"{code(pool.name)} has no nodes to take the pods. Nothing was changed. Grow it first.")
    return _Target(pool.name, f"Check that {code(pool.name)} has {count(pool.size, 'Ready node')}")


def _copied(site: Site, old: Pool, changes: Changes, seen: Survey) -> _Target:
    name, earlier = _name_for_copy(site, old.name)
    blueprint = site.pools.copy_of(old.name, name, changes)
    marks = {_COPY_OF: old.name, _SETTINGS: blueprint.fingerprint[:16]}
    imagined = Imagined(site.nodes(old.name).among(seen.nodes), blueprint.node_labels)
    imagined = imagined.on_machines(changes.type, site.pools)
    there = site.nodes(name)
    needed = imagined.needed(seen, site.nodes(old.name), there)
    size = max(blueprint.size, min(needed, old.most or needed))
    copy = Copy(old.name, name, changes, size, blueprint.fingerprint, marks)
    if earlier and (not copy.is_(earlier) or earlier.state == "broken"):
        wrong = "has failed" if earlier.state == "broken" else "has other settings"
        removal = f"{site.job.config.slash('rotate-pool')} {site.name} {name} to={old.name}"
        raise Problem(
            f"An earlier rotation left {code(name)}, which {wrong}. Nothing was changed. To remove it, run "
            f"{code(removal)}, then this again."
        )
    cautions = list(blueprint.cautions)
    if size > blueprint.size:
        cautions.append(f"The pods need {count(size, 'node')} of this type, where they have {old.size} now.")
    same = "" if changes != Changes() else ", with the same settings"
    verb, step = ("REUSE", "Carry on with") if earlier else ("CREATE", "Create")
    origin = "left by an earlier rotation" if earlier else f"a copy of {code(old.name)}{same}"
    return _Target(
        name,
        f"{step} {code(name)} and wait for {count(size, 'Ready node')}",
        copy,
        imagined.nodes(seen, size - sum(node.ready and not node.cordoned for node in there.among(seen.nodes)), name),
        (
            *(Section(text=caution, tone="warning") for caution in cautions),
            Section(f"{verb} {code(name)} ({origin})", blueprint.diff),
        ),
    )


def _name_for_copy(site: Site, old: str) -> tuple[str, Pool | None]:
    """`workers`, `workers-v2`, `workers-v3`. The pool is one that an earlier rotation of `old` left under that name."""
    numbered = re.fullmatch(r"(.+)-v(\d{1,4})", old)
    stem, last = (numbered[1], int(numbered[2])) if numbered else (old, 1)
    taken = site.pools.names()
    for number in itertools.count(last + 1):
        suffix = f"-v{number}"
        name = stem[: site.pools.longest_name - len(suffix)].rstrip("-") + suffix
        pool = site.alive(name) if name in taken else None
        if name not in taken or (pool and pool.marks.get(_COPY_OF) == old):
            break
    return name, pool


def _kept(owners: Owners, target: _Target) -> Iterator[Section]:
    if reason := owners.reason_to_keep:
        unknown = (
            f" Its owner will know nothing of {code(target.name)}."
            if target.copy and (owners.manager or owners.pool.owner)
            else ""
        )
        yield Section(f"{code(owners.pool.name)} will be drained and kept", text=reason + unknown, tone="warning")


def _steps(rotation: Rotation, target: _Target, found: Preflight, site: Site) -> Iterator[str]:
    old = code(rotation.old)
    yield target.step
    yield f"Cordon every node of {old}, and keep the autoscaler from shrinking either pool"
    yield from found.steps
    if rotation.keep:
        yield f"Check that {old} is empty and the workloads are Ready, and leave it cordoned"
    else:
        yield site.soak_step([rotation.old])
        yield f"Delete {old}"
