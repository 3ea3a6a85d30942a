"""Working out how the pods of one cluster get from the pools that a plan destroys to those it creates."""

import hashlib
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from bot.clouds.pools import OURS, Changes, Pool, Pools
from bot.flows.pool_room import Imagined
from bot.flows.pool_site import Copy, Site
from bot.kube.objects import Node
from bot.kube.preflight import Preflight, preflight
from bot.kube.survey import survey
from bot.model import Problem
from bot.terraform.pools import PoolChange, PoolSide
from bot.wording import code

_FOR, _PROJECT = f"{OURS}bridge-for", f"{OURS}project"
_BRIDGE_NAME = re.compile(r".*-bridge\d*")


class Landing(Struct, frozen=True):
    """A pool that takes the pods from a bridge."""

    name: str
    """Empty where Terraform makes one up as it applies."""
    grow_to: int = 0
    planned: int = 0
    size_argument: str = ""

    def __str__(self) -> str:
        return code(self.name) if self.name else "the new pool"

    @property
    def drift(self) -> str:
        undo = "replace the pool again" if self.size_argument == "initial_node_count" else "shrink it"
        return (
            f"Set {code(self.size_argument)} to match or have Terraform ignore changes to it, "
            f"or the next plan will {undo}."
        )


class Crossing(Struct, frozen=True):
    cluster: str
    leaving: list[str]
    """The pools to empty before the apply."""
    bridges: list[Copy]
    landings: list[Landing]
    consent: list[str]
    reversible: bool
    """False where a bridge has outlived its pool, and there is nothing to go back to."""

    @property
    def bridge_names(self) -> list[str]:
        return [bridge.name for bridge in self.bridges]


@dataclass
class Route:
    """A crossing, and what the card has to say of it."""

    crossing: Crossing
    standing: list[str]
    """The bridges that an earlier apply left."""
    checks: list[Preflight]
    """Of the move before the apply and the one after, where there is one."""
    cautions: list[str]
    soak_step: Callable[[Iterable[str]], str]


def standing_bridges(pools: Pools, project: str) -> list[Pool]:
    found = filter(None, (pools.get(name) for name in pools.names() if _BRIDGE_NAME.fullmatch(name)))
    return [pool for pool in found if pool.state != "deleting" and pool.marks.get(_PROJECT) == _as_mark(project)]


class Router:
    def __init__(self, site: Site, project: str, changes: Sequence[PoolChange], standing: Sequence[Pool]) -> None:
        self._site, self._project, self._changes = site, project, changes
        self._seen = survey(site.api)
        self._names = site.pools.names()
        self._leaving = [change.old.name for change in changes if change.old]
        self._standing = {pool.marks[_FOR]: pool for pool in standing}
        self._sources = site.nodes(*self._leaving, *(pool.name for pool in standing))
        self._cautions: list[str] = []

    def route(self, remembered: Sequence[Landing]) -> Route:
        """`remembered` is the landings of the apply that left the standing bridges."""
        site, seen = self._site, self._seen
        for pool in filter(None, map(site.alive, self._leaving)):
            if doubt := site.unaccounted(pool, seen.nodes):
                raise Problem(doubt)
        bridges = [self._copy(old, pool.name, pool.size) for old, pool in self._standing.items()]
        bridge_nodes: list[Node] = []
        anything_created = any(not change.old for change in self._changes)
        for change in self._changes:
            succeeded = change.old and (change.new or anything_created) and change.old.name not in self._standing
            if succeeded and change.old and seen.to_move(site.nodes(change.old.name)):
                bridge, nodes = self._new_bridge(change.old.name)
                bridges.append(bridge)
                bridge_nodes += nodes

        landings, landing_nodes = [], []
        for change in self._changes:
            if change.new and bridges and (sources := self._sources_of(change)):
                landing, nodes = self._planned_landing(change, change.new, sources)
                landings.append(landing)
                landing_nodes += nodes
        for landing in self._live_landings(remembered):
            like = site.nodes(landing.name).among(seen.nodes)
            landings.append(landing)
            landing_nodes += Imagined(like, {}).nodes(seen, landing.grow_to - len(like), landing.name)

        checks = []
        if self._leaving:
            checks.append(preflight(site.api, seen, site.nodes(*self._leaving), site.pacing, bridge_nodes))
        if bridges:
            checks.append(preflight(site.api, seen, self._sources, site.pacing, landing_nodes))
        consent = sorted({line for check in checks for line in check.consent})
        reversible = bool(self._leaving) and all(map(site.alive, self._standing))
        crossing = Crossing(site.name, self._leaving, bridges, landings, consent, reversible)
        return Route(crossing, [pool.name for pool in self._standing.values()], checks, self._cautions, site.soak_step)

    def _copy(self, old: str, name: str, size: int, fingerprint: str = "") -> Copy:
        return Copy(old, name, Changes(), size, fingerprint, {_FOR: old, _PROJECT: _as_mark(self._project)})

    def _new_bridge(self, old: str) -> tuple[Copy, list[Node]]:
        site = self._site
        room = site.pools.longest_name - len("-bridge99")
        stem = old if len(old) <= room else old[: room - 6] + hashlib.sha256(old.encode()).hexdigest()[:6]
        candidates = (f"{stem}-bridge{number if number > 1 else ''}" for number in itertools.count(1))
        blueprint = site.pools.copy_of(old, next(name for name in candidates if name not in self._names), Changes())
        self._cautions += filter(None, (site.unbalanced([old], [blueprint.name]), *blueprint.cautions))
        imagined = Imagined(site.nodes(old).among(self._seen.nodes), blueprint.node_labels)
        copy = self._copy(old, blueprint.name, blueprint.size, blueprint.fingerprint)
        return copy, imagined.nodes(self._seen, blueprint.size, blueprint.name)

    def _sources_of(self, change: PoolChange) -> list[str]:
        """The pools whose pods a new pool is meant for. One that replaces none takes those that no other does."""
        replaced = {other.old.name for other in self._changes if other.old and other.new}
        gone = [old for old in self._standing if old not in self._names]
        olds = [change.old.name] if change.old else [old for old in (*self._leaving, *gone) if old not in replaced]
        if change.old and not self._standing.keys() & olds:
            olds += gone  # a replacement that failed half-way, under a new name
        return [*olds, *(self._standing[old].name for old in olds if old in self._standing)]

    def _planned_landing(self, change: PoolChange, new: PoolSide, sources: Sequence[str]) -> tuple[Landing, list[Node]]:
        site, seen = self._site, self._seen
        old = change.old or next((other.old for other in self._changes if other.old and not other.new), None)
        labels: dict[str, str | None] = {site.pools.label: new.name or "(known after apply)"}
        labels |= site.pools.node_labels(Changes(type=new.machine_type, spot=new.spot))
        if new.labels is not None:
            labels |= dict.fromkeys((old and old.labels) or ()) | new.labels
        taints = None if old and old.taints == new.taints else new.taints
        imagined = Imagined(site.nodes(*sources).among(seen.nodes), labels, taints)
        imagined = imagined.on_machines(new.machine_type, site.pools)

        zones = new.zones or len({node.zone for node in imagined.like}) or 1
        needed = imagined.needed(seen, site.nodes(*sources), self._sources)
        planned = new.size(zones)
        shared = not change.old and sum(not other.old for other in self._changes) > 1
        grow_to = 0 if planned is None or shared else min(needed, new.most(zones) or needed)
        grow_to = -(-grow_to // zones) * zones if grow_to > (planned or 0) else 0
        landing = Landing(new.name, grow_to, planned or 0, new.size_argument)
        return landing, imagined.nodes(seen, needed if planned is None else grow_to or planned, change.address)

    def _live_landings(self, remembered: Sequence[Landing]) -> list[Landing]:
        """Pools that wait for the pods of a standing bridge, and that this plan leaves alone."""
        known = {old: Landing(old) for old in self._standing} | {landing.name: landing for landing in remembered}
        there = (landing for name, landing in known.items() if name in self._names and name not in self._leaving)
        return list(there) if self._standing else []


def _as_mark(text: str) -> str:
    """What both clouds accept as the value of a mark."""
    return re.sub(r"[^a-z0-9_-]", "-", text.lower())
