"""A zonal or regional managed instance group, through google-cloud-compute."""

import json
import uuid
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import ceil
from typing import Any

from google.cloud import compute_v1

from bot.clouds.failures import asking_google
from bot.clouds.groups import Group, Limits, Member, Order, Prospect, Rollout, Template
from bot.clouds.mig_prospect import prospect
from bot.clouds.mig_reading import TIMEOUT, Json, Link, MigReader, template_at
from bot.config import GcpAccount
from bot.wording import code

_RECENT = 20
_OPERATION_SECONDS = 120


class Mig:
    """Google has no rollout to start or cancel: a group rolls for as long as its update policy is `PROACTIVE`."""

    def __init__(self, account: GcpAccount, name: str) -> None:
        self._name = name
        self._google = MigReader(account)

    def read(self, version: str | None = None, *, health: bool = True) -> Group:
        return self._google.read(self._name, self._link, health)

    def prospect(self, group: Group) -> Prospect:
        return prospect(self._google, group)

    def failures(self) -> dict[str, str]:
        with asking_google(f"list the errors of {code(self._name)}"):
            found = self._managers.list_errors(
                self._request(max_results=_RECENT, order_by="creationTimestamp desc"), timeout=TIMEOUT
            )
            return {each.timestamp + each.error.message: each.error.message for each in islice(found, _RECENT)}

    def alarms(self, names: Sequence[str]) -> dict[str, str]:
        return dict.fromkeys(names, "missing")

    def rollouts(self) -> Iterator[Rollout]:
        raw = self._raw()
        policy, status = raw["updatePolicy"], raw["status"]
        if policy["type"] != "PROACTIVE":
            return
        # A stable group may not have begun, and its status may not yet know of the last change.
        done = status.get("isStable") and status.get("versionTarget", {}).get("isReached")
        if done:
            wanted = {_version(version) for version in raw["versions"]}
            done = all(_version(each.get("version", {})) in wanted for each in self._google.instances(self._link))
        if not done and status.get("isStable") and policy.get("mostDisruptiveAllowedAction", "REPLACE") != "REPLACE":
            reason = f"The update policy allows nothing beyond {policy['mostDisruptiveAllowedAction']}."
            yield Rollout(_id(raw), "held", reason)
        else:
            yield Rollout(_id(raw), "done" if done else "running")

    def bookmark(self) -> Any:
        raw = self._raw()
        return {
            "updatePolicy": _settable(raw["updatePolicy"]),
            "versions": _settable(raw["versions"]),
            "stamp": uuid.uuid4().hex[:8],
        }

    def started(self, order: Order, bookmark: Any) -> str | None:
        raw = self._raw()
        return _id(raw | _rolling(order, bookmark)) if _is_ours(raw, order, bookmark) else None

    def start(self, order: Order, bookmark: Any) -> str:
        raw, change = self._raw(), _rolling(order, bookmark)
        self._patch("start a rollout of", raw, change)
        return _id(raw | change)

    def end(self, id: str, order: Order, bookmark: Any) -> None:
        raw = self._raw()
        if not _is_ours(raw, order, bookmark):
            return
        change = {"updatePolicy": bookmark["updatePolicy"]}
        if order.everything and _id(raw) == id:  # or else the versions are someone else's by now
            change["versions"] = bookmark["versions"]
        self._patch("put back the update policy of", raw, change)

    def point_at(self, template: Template) -> None:
        raw = self._raw()
        [version] = _settable(raw["versions"])
        self._patch("change the template of", raw, {"versions": [version | {"instanceTemplate": template.ref}]})

    def set_limits(self, limits: Limits) -> None:
        link = Link.of(self._raw()["status"]["autoscaler"])
        policy = {"min_num_replicas": limits[0], "max_num_replicas": limits[1]}
        request = {"autoscaler": link.name, "autoscaler_resource": {"name": link.name, "autoscaling_policy": policy}}
        self._change("change the autoscaler of", self._google.client("Autoscalers", link).patch, link.where | request)

    def resize(self, size: int) -> None:
        self._change("resize", self._managers.resize, self._request(size=size))

    def protect(self, members: Sequence[Member], on: bool) -> None:
        raise AssertionError("A managed instance group has no weights.")

    def retire(self, members: Sequence[Member]) -> None:
        request = self._request(**self._about("delete_instances", members))
        self._change("delete instances of", self._managers.delete_instances, request)

    def recreate(self, member: Member) -> None:
        request = self._request(**self._about("apply_updates", [member], minimal_action="REPLACE"))
        self._change(f"recreate {code(member.id)} in", self._managers.apply_updates_to_instances, request)

    @cached_property
    def _link(self) -> Link:
        return self._google.find(self._name)

    @property
    def _managers(self) -> Any:
        return self._google.client("InstanceGroupManagers", self._link)

    def _raw(self) -> Json:
        return self._google.raw(self._link.path)

    def _request(self, **more: Any) -> Json:
        return {**self._link.where, "instance_group_manager": self._link.name, **more}

    def _about(self, call: str, members: Sequence[Member], **more: str) -> Json:
        urls = [f"projects/{self._link.project}/zones/{member.zone}/instances/{member.id}" for member in members]
        prefix = "region_" * (self._link.scope == "region")
        return {f"{prefix}instance_group_managers_{call}_request_resource": {"instances": urls, **more}}

    def _patch(self, to: str, raw: Json, change: Json) -> None:
        body = compute_v1.InstanceGroupManager.from_json(json.dumps(change | {"fingerprint": raw["fingerprint"]}))
        self._change(to, self._managers.patch, self._request(instance_group_manager_resource=body))

    def _change(self, to: str, call: Any, request: Json) -> None:
        with asking_google(f"{to} {code(self._name)}"):
            call(request, timeout=TIMEOUT).result(_OPERATION_SECONDS)


def _rolling(order: Order, bookmark: Json) -> Json:
    """A patch merges, so each limit stays in the form that it has, and what is unset stays unset."""
    before = bookmark["updatePolicy"]
    surge = {"percent": min(100, ceil(100 * order.surge / max(1, order.size)))}
    policy = before | {
        "type": "PROACTIVE",
        "minimalAction": "REPLACE",
        "maxSurge": surge if "percent" in before.get("maxSurge", {}) else {"fixed": order.surge},
        "maxUnavailable": {"percent" if "percent" in before.get("maxUnavailable", {}) else "fixed": 0},
    }
    if before.get("replacementMethod") == "RECREATE":  # it cannot surge, so it is rolled only for its standby pool
        policy |= {name: before.get(name, {}) for name in ("maxSurge", "maxUnavailable")}
    if "mostDisruptiveAllowedAction" in before:
        policy["mostDisruptiveAllowedAction"] = "REPLACE"
    if not order.everything:
        return {"updatePolicy": policy}
    # A new name is what makes VMs on an unchanged template out of date.
    versions = [each | {"name": f"secondkey-{bookmark['stamp']}-{n}"} for n, each in enumerate(bookmark["versions"])]
    return {"updatePolicy": policy, "versions": versions}


def _is_ours(raw: Json, order: Order, bookmark: Json) -> bool:
    return bool(_essence(raw["updatePolicy"]) == _essence(_rolling(order, bookmark)["updatePolicy"]))


def _essence(policy: Json) -> list[Any]:
    limits = (policy.get(name, {}) for name in ("maxSurge", "maxUnavailable"))
    return [policy["type"], *(limit.get("fixed") or limit.get("percent") or 0 for limit in limits)]


def _id(raw: Json) -> str:
    return json.dumps([_essence(raw["updatePolicy"]), sorted(map(_version, raw["versions"]))])


def _version(version: Json) -> tuple[str, str]:
    return version.get("name", ""), template_at(version.get("instanceTemplate", "")).ref


def _settable(value: Any) -> Any:
    """Without the figures that Google works out itself."""
    if isinstance(value, list):
        return [_settable(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _settable(inner) for key, inner in value.items() if key != "calculated"}
    return {key: inner for key, inner in kept.items() if inner != {}}
