"""Reading managed instance groups: which VMs are stale, and which are serving."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from google.cloud import compute_v1

from bot.clouds.credentials import google_credentials
from bot.clouds.failures import Missing, TryAgain, asking_google
from bot.clouds.groups import Group, Member, Owner, Template
from bot.config import GcpAccount
from bot.model import Problem
from bot.wording import code, did_you_mean, names

Json = dict[str, Any]

TIMEOUT = 30
_OF_A_POOL = re.compile(r"gk[e3]-.*-[0-9a-f]{8}-grp")
_MOST_READINGS = 5
_GOING = ("DELETING", "ABANDONING")


def as_json(message: Any) -> Json:
    return dict(json.loads(type(message).to_json(message, always_print_fields_with_no_presence=False)))


@dataclass(frozen=True)
class Link:
    """A resource's URL, taken apart."""

    project: str
    scope: str
    """`zone`, `region` or `global`."""
    place: str
    name: str
    path: str

    @staticmethod
    def of(url: str) -> "Link":
        path = "projects/" + url.partition("projects/")[2].partition("?")[0]
        _, project, scope, place, *rest = path.split("/")
        return Link(project, scope.removesuffix("s"), place, rest[-1], path)

    @property
    def where(self) -> dict[str, str]:
        return {"project": self.project} | ({} if self.scope == "global" else {self.scope: self.place})


def template_at(url: str) -> Template:
    return Template(Link.of(url).name, Link.of(url).path) if url else Template("an unknown template")


class MigReader:
    def __init__(self, account: GcpAccount) -> None:
        self._account = account
        self._clients: dict[str, Any] = {}
        self._services: dict[str, list[Json]] = {}
        with asking_google("read instance groups"):
            self._credentials = google_credentials()

    def client(self, kind: str, link: Link | None = None) -> Any:
        """Regional resources have clients of their own."""
        name = f"{'Region' * bool(link and link.scope == 'region')}{kind}Client"
        if name not in self._clients:
            options = {"api_endpoint": self._account.api_endpoint}
            self._clients[name] = getattr(compute_v1, name)(credentials=self._credentials, client_options=options)
        return self._clients[name]

    def get(self, kind: str, parameter: str, url: str) -> Json:
        link = Link.of(url)
        with asking_google(f"describe {code(link.name)}"):
            return as_json(self.client(kind, link).get(**link.where, **{parameter: link.name}, timeout=TIMEOUT))

    def raw(self, url: str) -> Json:
        return self.get("InstanceGroupManagers", "instance_group_manager", url)

    def find(self, name: str) -> Link:
        """`name` is a group's name, or its zone or region and then `/name`."""
        place, _, bare = name.rpartition("/")
        found = [Link.of(raw["selfLink"]) for raw in self._managers(filter=f'name = "{bare}"')]
        found = [link for link in found if place in ("", link.place)]
        if found[1:]:
            choices = names(sorted(f"{link.place}/{bare}" for link in found), "or")
            raise Problem(f"More than one group is called {code(bare)}. Say which: {choices}.")
        if not found:
            hint = did_you_mean(bare, [raw["name"] for raw in self._managers()]) if not place else ""
            raise Missing(f"There is no managed instance group {code(name)} in {code(self._account.project)}.{hint}")
        return found[0]

    def every_group(self) -> list[Group]:
        found = self._managers()
        twins = Counter(raw["name"] for raw in found)

        def read(raw: Json) -> Group:
            link, instances = Link.of(raw["selfLink"]), []
            if not raw["status"].get("versionTarget", {}).get("isReached"):
                with suppress(Missing):
                    instances = self.instances(link)
            return _group(f"{link.place}/{link.name}" if twins[link.name] > 1 else link.name, raw, instances)

        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(read, found))

    def read(self, name: str, link: Link, health: bool) -> Group:
        raw = self.raw(link.path)
        group = _group(name, raw, self.instances(link))
        if group.owner:
            labels = self.get("InstanceTemplates", "instance_template", group.goal[0].ref)["properties"].get(
                "labels", {}
            )
            owner = Owner(labels.get("goog-k8s-cluster-name", ""), labels.get("goog-k8s-node-pool-name", ""))
            return replace(group, owner=owner)
        if not health:
            return group
        if url := raw["status"].get("autoscaler"):
            policy = self.get("Autoscalers", "autoscaler", url)["autoscalingPolicy"]
            if policy.get("mode") != "OFF":
                limits = (policy.get("minNumReplicas", 0), policy["maxNumReplicas"])
                group = replace(group, limits=limits, autoscaled=True)
        troubles = self._out_of_balancers(raw, group.in_service)
        members = (replace(member, trouble=member.trouble or troubles.get(member.id, "")) for member in group.members)
        return replace(group, members=tuple(members))

    def instances(self, link: Link) -> list[Json]:
        """A VM that goes between two pages can hide another, so a paged list is read until it repeats itself."""
        last = None
        for _ in range(_MOST_READINGS):
            pages = self._instance_pages(link)
            listed = (each for page in pages for each in page.get("managedInstances", ()))
            found = {each["instance"]: each for each in listed if "instance" in each}  # a queued VM has no URL
            if not pages[1:] or found.keys() == last:
                return list(found.values())
            last = found.keys()
        raise TryAgain(f"The instances of {code(link.name)} change faster than I can list them.")

    def _instance_pages(self, link: Link) -> list[Json]:
        with asking_google(f"list the instances of {code(link.name)}"):
            pager = self.client("InstanceGroupManagers", link).list_managed_instances(
                **link.where, instance_group_manager=link.name, timeout=TIMEOUT
            )
            return [as_json(page) for page in pager.pages]

    def services(self, raw: Json) -> list[Json]:
        """The backend services that send the group traffic. Only they know of the link."""
        path = Link.of(raw["instanceGroup"]).path
        if path not in self._services:
            self._services[path] = [
                service
                for service in self._aggregated("BackendServices", "backendServices")
                if service.get("healthChecks")
                and any(each["group"].endswith(path) for each in service.get("backends", ()))
            ]
        return self._services[path]

    def _out_of_balancers(self, raw: Json, members: Sequence[Member]) -> dict[str, str]:
        troubles = {}
        for link in (Link.of(service["selfLink"]) for service in self.services(raw)):
            with asking_google(f"report the health of {code(link.name)}"):
                answer = self.client("BackendServices", link).get_health(
                    **link.where,
                    backend_service=link.name,
                    resource_group_reference_resource=compute_v1.ResourceGroupReference(group=raw["instanceGroup"]),
                    timeout=TIMEOUT,
                )
            states = {Link.of(each.instance).name: each.health_state for each in answer.health_status}
            for member in members:
                if (state := states.get(member.id, "not registered")) != "HEALTHY":
                    troubles[member.id] = f"{state} in {link.name}"
        return troubles

    def _managers(self, **asked: str) -> list[Json]:
        return self._aggregated("InstanceGroupManagers", "instanceGroupManagers", **asked)

    def _aggregated(self, kind: str, key: str, **asked: str) -> list[Json]:
        with asking_google(f"list the {code(key)} of {code(self._account.project)}"):
            pager = self.client(kind).aggregated_list({"project": self._account.project, **asked}, timeout=TIMEOUT)
            scopes = [scope for page in pager.pages for scope in as_json(page).get("items", {}).values()]
        return [item for scope in scopes for item in scope.get(key, ())]


def _group(name: str, raw: Json, instances: list[Json]) -> Group:
    shares = Counter[Template]()
    for version in raw["versions"]:
        shares[template_at(version["instanceTemplate"])] += version.get("targetSize", {}).get("calculated", 0)
    members = [_member(each, shares) for each in instances if each["currentAction"] not in _GOING]
    goal = tuple(sorted(shares))
    return Group(
        name=name,
        path=Link.of(raw["selfLink"]).path,
        size=raw.get("targetSize", 0),
        goal=goal,
        saved=goal,
        members=_with_canary_filled(members, shares) if goal[1:] else tuple(members),
        going=frozenset(Link.of(each["instance"]).name for each in instances if each["currentAction"] in _GOING),
        owner=Owner() if _OF_A_POOL.fullmatch(raw["name"]) else None,
        raw=raw,
    )


def _member(instance: Json, goal: Counter[Template]) -> Member:
    """`version` is what a VM is meant to run. It runs that only once nothing is being done to it."""
    link, template = Link.of(instance["instance"]), template_at(instance.get("version", {}).get("instanceTemplate", ""))
    action, status = instance["currentAction"], instance.get("instanceStatus", "not created")
    checks = [each.get("detailedHealthState", "UNKNOWN") for each in instance.get("instanceHealth", ())]
    errors = instance.get("lastAttempt", {}).get("errors", {}).get("errors", ())
    troubles = [
        *([action] if action != "NONE" else []),
        *([status] if action == "NONE" and status != "RUNNING" else []),
        *(f"its health check says {state}" for state in checks if state != "HEALTHY"),
        *(error.get("message", "") for error in errors if action != "NONE"),
    ]
    # Stopped and suspended VMs that the group keeps on purpose are its standby pool.
    warm = instance.get("targetStatus") in ("STOPPED", "SUSPENDED")
    return Member(link.name, link.place, template, template not in goal, "" if warm else ", ".join(troubles), warm)


def _with_canary_filled(members: list[Member], shares: Counter[Template]) -> tuple[Member, ...]:
    """While one version lacks VMs, those beyond another's share are stale too."""
    have = Counter(member.template for member in members)
    lacking, surplus = (shares - have).total() - sum(member.stale for member in members), have - shares
    result = []
    for member in members:
        if not member.stale and lacking > 0 and surplus[member.template] > 0:
            lacking, surplus[member.template] = lacking - 1, surplus[member.template] - 1
            member = replace(member, stale=True)
        result.append(member)
    return tuple(result)
