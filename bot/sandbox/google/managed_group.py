"""A managed instance group and its updater, modelled on the Compute Engine API reference."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any

from bot.sandbox.google.errors import refuse
from bot.sandbox.instances import Herd, Instance, Weather

Json = dict[str, Any]

ROOT = "https://www.googleapis.com/compute/v1/"
STOPPED = "STOPPED"


def path_of(url: str) -> str:
    """The API takes a URL in full or from `projects/` on."""
    return "projects/" + url.partition("projects/")[2].partition("?")[0]


def merged(old: Any, patch: Any) -> Any:
    """A JSON merge patch: null removes, and a list is replaced whole."""
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    result = old | {key: merged(old.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in result.items() if value is not None}


class ManagedGroup(Herd):
    def __init__(self, weather: Weather, path: str, asked: Json, resources: Mapping[str, Json]) -> None:
        super().__init__(weather)
        self.path, self._resources = path, resources
        _, self._project, kind, place, *_ = path.split("/")
        self.zones = [place] if kind == "zones" else [f"{place}-{letter}" for letter in "abc"]
        self.errors: list[Json] = []
        self.queued: list[str] = []
        """VMs that a resize request waits for. They have names, and nothing else."""
        self.lag = weather.seconds
        """How long after a patch the updater seems to do nothing."""
        self._patched = self._next_launch = 0.0
        self._recreated: set[Instance] = set()
        each = {"fixed": len(self.zones)}
        policy = {"type": "OPPORTUNISTIC", "minimalAction": "REPLACE", "replacementMethod": "SUBSTITUTE"}
        limits = {name: each for name in ("maxSurge", "maxUnavailable") if not asked.get("updatePolicy", {}).get(name)}
        self.settings: Json = {
            "id": str(int(token_hex(7), 16)),
            "selfLink": ROOT + path,
            kind[:-1]: ROOT + path.rpartition("/instanceGroupManagers")[0],
            "instanceGroup": ROOT + path.replace("instanceGroupManagers", "instanceGroups"),
            "listManagedInstancesResults": "PAGELESS",
            "updatePolicy": policy | limits,
        }
        if kind == "regions":
            zones = [{"zone": f"{ROOT}projects/{self._project}/zones/{zone}"} for zone in self.zones]
            self.settings["distributionPolicy"] = {"zones": zones}
        self.patch({key: value for key, value in asked.items() if key != "fingerprint"})

    @property
    def standby(self) -> list[Instance]:
        return [item for item in self.instances if item.aside and not item.left]

    @property
    def autoscaler(self) -> Json | None:
        scalers = (item for path, item in self._resources.items() if "/autoscalers/" in path)
        return next((item for item in scalers if path_of(item["target"]) == self.path), None)

    @property
    def autoscaled(self) -> Json | None:
        policy = (self.autoscaler or {}).get("autoscalingPolicy")
        return policy if policy and policy.get("mode") != "OFF" else None

    def patch(self, asked: Json) -> None:
        if asked.get("fingerprint") and asked["fingerprint"] != self.settings["fingerprint"]:
            refuse(412, "Supplied fingerprint does not match current fingerprint.")
        settings = merged(self.settings, asked) | {"fingerprint": token_hex(6)}
        settings = {key: value for key, value in settings.items() if value not in ({}, [])}
        for version in settings["versions"]:
            if (path := path_of(version["instanceTemplate"])) not in self._resources:
                refuse(404, f"The resource '{path}' was not found")
            version["instanceTemplate"] = ROOT + path
        self._check(settings)
        self.settings, self._patched = settings, time.monotonic()

    def _check(self, settings: Json) -> None:
        policy = settings["updatePolicy"]
        limits = [policy["maxSurge"], policy["maxUnavailable"]]
        surge, unavailable = (_amount(limit, settings.get("targetSize", 0)) for limit in limits)
        faults = {
            "maxSurge and maxUnavailable cannot both be 0.": not surge and not unavailable,
            "Only one of fixed and percent can be set.": any({"fixed", "percent"} <= set(limit) for limit in limits),
            "A fixed value must be 0 or at least the number of zones.": any(
                0 < limit.get("fixed", 0) < len(self.zones) for limit in limits
            ),
            "Percent is allowed only for groups of at least 10.": settings.get("targetSize", 0) < 10
            and any(limit.get("percent") for limit in limits),
            "maxSurge must be 0 when the replacement method is RECREATE.": surge
            and policy["replacementMethod"] == "RECREATE",
            "A stateful group needs the replacement method RECREATE.": _stateful(settings)
            and policy["replacementMethod"] != "RECREATE",
        }
        for message in filter(faults.get, faults):
            refuse(400, f"Invalid value for field 'resource.updatePolicy'. {message}")

    def described(self) -> Json:
        size = self.settings.get("targetSize", 0)
        status = {
            "isStable": all(self._action(item) == "NONE" for item in self.instances) and len(self.live) == size,
            "versionTarget": {"isReached": not self._outdated() and not self._outdated_standby()},
            "stateful": {"hasStatefulConfig": _stateful(self.settings)},
            "allInstancesConfig": {"effective": True},
        } | ({"autoscaler": scaler["selfLink"]} if (scaler := self.autoscaler) else {})
        versions = [
            version | {"targetSize": version.get("targetSize", {}) | {"calculated": share}}
            for version, share in self._shares()
        ]
        return self.settings | {"targetSize": size, "status": status, "versions": versions}

    def listed(self) -> list[Json]:
        checks = [policy["healthCheck"] for policy in self.settings.get("autoHealingPolicies", ())]
        return [
            {
                "name": item.name,
                "instance": self.url_of(item),
                "currentAction": self._action(item),
                "instanceStatus": "STOPPING" if item.left else item.aside or ("RUNNING" if item.booted else "STAGING"),
                "targetStatus": item.aside or "RUNNING",
                "version": {} if item.left else item.source["version"],
                "instanceHealth": [
                    {"healthCheck": check, "detailedHealthState": "HEALTHY" if item.serving else "TIMEOUT"}
                    for check in checks
                ],
            }
            for item in self.instances
        ] + [{"name": name, "currentAction": "CREATING"} for name in self.queued]

    def url_of(self, item: Instance) -> str:
        return f"{ROOT}projects/{self._project}/zones/{item.zone}/instances/{item.name}"

    def named(self, urls: list[str]) -> list[Instance]:
        known = {path_of(self.url_of(item)): item for item in self.live}
        return [known.get(path_of(url)) or refuse(400, f"{url} is not a member of the group.") for url in urls]

    def recreate(self, item: Instance) -> None:
        item.end()
        keeps_name = self.settings["updatePolicy"]["replacementMethod"] == "RECREATE"
        if self._launch(item if keeps_name else None) and keeps_name:
            self.instances.remove(item)
            self._recreated.add(self.instances[-1])

    def steer(self) -> None:
        size, policy = self.settings.get("targetSize", 0), self.settings["updatePolicy"]
        if limits := self.autoscaled:
            size = self.settings["targetSize"] = min(max(size, limits["minNumReplicas"]), limits["maxNumReplicas"])
        surge = 0
        allowed = policy.get("mostDisruptiveAllowedAction", "REPLACE") == "REPLACE"
        if policy["type"] == "PROACTIVE" and allowed and time.monotonic() - self._patched >= self.lag:
            floor = size - _amount(policy["maxUnavailable"], size)
            for item in sorted(self._outdated(), key=self._available):
                if not self._available(item) or sum(map(self._available, self.live)) > floor:
                    self.recreate(item) if policy["replacementMethod"] == "RECREATE" else item.end()
            for item in self._outdated_standby():
                item.end()
            surge = min(_amount(policy["maxSurge"], size), len(self._outdated()))
        while len(self.live) < size + surge and self._launch():
            pass
        while len(self.standby) < self.settings.get("targetStoppedSize", 0) and self._launch(aside=STOPPED):
            pass
        if (surplus := len(self.live) - size - surge) > 0:
            old = self._outdated()
            for item in sorted(self.live, key=lambda item: (self._available(item), item not in old))[:surplus]:
                item.end()

    def _shares(self) -> list[tuple[Json, int]]:
        size, versions = self.settings.get("targetSize", 0), self.settings["versions"]
        given = [min(size, _amount(version.get("targetSize", {}), size)) for version in versions]
        sized = [bool(version.get("targetSize", {}).keys() & {"fixed", "percent"}) for version in versions]
        return [(v, n if own else size - sum(given)) for v, n, own in zip(versions, given, sized, strict=True)]

    def _on(self, version: Json) -> list[Instance]:
        return [item for item in self.live if item.source["version"] == _intended(version)]

    def _outdated(self) -> list[Instance]:
        shares = self._shares()
        kept = [item for version, share in shares for item in self._on(version)[: share if shares[1:] else None]]
        return [item for item in self.live if item not in kept]

    def _outdated_standby(self) -> list[Instance]:
        wanted = [_intended(version) for version in self.settings["versions"]]
        return [item for item in self.standby if item.source["version"] not in wanted]

    def _available(self, item: Instance) -> bool:
        """Without a health check of its own, a group takes any running VM for an available one."""
        return item.serving if self.settings.get("autoHealingPolicies") else item.booted

    def _action(self, item: Instance) -> str:
        if item.left:
            return "DELETING"
        if not item.booted:
            return "RECREATING" if item in self._recreated else "CREATING"
        return "NONE" if item.aside or self._available(item) else "VERIFYING"

    def _launch(self, like: Instance | None = None, aside: str = "") -> bool:
        if not self.launches_left or time.monotonic() < self._next_launch:
            return False
        version = max(self._shares(), key=lambda pair: pair[1] - len(self._on(pair[0])))[0]
        properties = self._resources[path_of(version["instanceTemplate"])]["properties"]
        name = like.name if like else f"{self.settings['baseInstanceName']}-{token_hex(3)}"
        zone, kind = like.zone if like else self.emptiest(self.zones), properties["machineType"]
        if kind in self.weather.out_of_stock:
            message = f"Instance '{name}' creation failed: The zone '{zone}' does not have enough resources available."
            error = {"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": message}
            self.errors.insert(0, {"error": error, "timestamp": datetime.now(UTC).isoformat()})
            self._next_launch = time.monotonic() + 2 * self.weather.seconds
            return False
        image = properties["disks"][0]["initializeParams"]["sourceImage"].rpartition("/")[2]
        source = {"version": _intended(version), "properties": properties}
        provider_id = f"gce://{self._project}/{zone}/{name}"
        self.add(Instance(name, zone, kind, image, provider_id, source, self.weather.seconds, aside=aside))
        return True


def _stateful(settings: Json) -> bool:
    return any(settings.get("statefulPolicy", {}).get("preservedState", {}).values())


def _intended(version: Json) -> Json:
    return {"name": version.get("name", ""), "instanceTemplate": version["instanceTemplate"]}


def _amount(limit: Json, size: int) -> int:
    return int(limit.get("fixed") or round(size * limit.get("percent", 0) / 100))
