"""GKE clusters that have a real control plane, and node pools whose machines join it."""

import re
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from secrets import token_hex
from typing import Any

from bot.sandbox.google.errors import refuse
from bot.sandbox.google.instance_groups import InstanceGroup
from bot.sandbox.machines import Fleet, Group

VERSIONS = ("1.34.3-gke.100", "1.34.1-gke.200", "1.33.5-gke.300")
_STATUSES = {"creating": "PROVISIONING", "failed": "ERROR", "resizing": "RECONCILING", "deleting": "STOPPING"}
_OUTPUT_ONLY = {"selfLink", "instanceGroupUrls", "status", "statusMessage", "conditions", "podIpv4CidrSize", "etag"}
_GPU_TAINT = {"key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE"}
_NODE_DEFAULTS = {
    "machineType": "e2-medium",
    "diskSizeGb": 100,
    "diskType": "pd-balanced",
    "imageType": "COS_CONTAINERD",
    "serviceAccount": "default",
    "effectiveCgroupMode": "EFFECTIVE_CGROUP_MODE_V2",
}


@dataclass
class NodePool:
    settings: dict[str, Any]
    machines: Group

    def described(self) -> dict[str, Any]:
        status = _STATUSES.get(self.machines.phase, "RUNNING")
        return self.settings | {"status": status, "statusMessage": self.machines.failure}


@dataclass
class Operation:
    name: str
    running: Callable[[], bool]
    failure: str = ""

    def described(self) -> dict[str, Any]:
        if self.running():
            return {"name": self.name, "status": "RUNNING"}
        error = {"error": {"code": 8, "message": self.failure}, "statusMessage": self.failure} if self.failure else {}
        return {"name": self.name, "status": "DONE"} | error


@dataclass
class GkeCluster:
    project: str
    location: str
    name: str
    fleet: Fleet
    instance_groups: dict[str, InstanceGroup]
    versions: tuple[str, ...] = VERSIONS
    """The node versions on offer. The control plane runs the first."""
    autopilot: bool = False
    deletes_fail: str = ""
    """Why, if they do. The call is accepted, and the pool stays as it was."""
    operations: dict[str, Operation] = field(default_factory=dict)
    _pools: dict[str, NodePool] = field(default_factory=dict)

    @property
    def pools(self) -> dict[str, NodePool]:
        return {name: pool for name, pool in self._pools.copy().items() if pool.machines.phase != "gone"}

    @property
    def zones(self) -> list[str]:
        return [self.location] if self.location.count("-") == 2 else [f"{self.location}-{each}" for each in "abc"]

    def described(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": "RUNNING",
            "location": self.location,
            "locations": self.zones,
            "currentMasterVersion": self.versions[0],
            "autopilot": {"enabled": self.autopilot},
            "endpoint": self.fleet.plane.url.removeprefix("https://"),
            "masterAuth": {"clusterCaCertificate": b64encode(self.fleet.plane.ca_pem.encode()).decode()},
            "nodePools": [pool.described() for pool in self.pools.values()],
        }

    def pool(self, name: str) -> NodePool:
        return self.pools.get(name) or refuse(404, f'Not found: node pool "{name}" not found.')

    def maintain(self, seconds: float) -> None:
        """Start an operation of Google's own, such as an automatic upgrade."""
        end = time.monotonic() + seconds
        self._operation(lambda: time.monotonic() < end)

    def create(self, asked: dict[str, Any]) -> Operation:
        self._check(asked)
        name, zones, suffix = asked["name"], asked.get("locations") or self.zones, token_hex(4)
        config = _NODE_DEFAULTS | asked.get("config", {})
        market = "spot" if config.get("spot") else "preemptible" if config.get("preemptible") else "standard"
        config["taints"] = self._taints(config)
        model = {"goog-gke-node-pool-provisioning-model": "spot" if config.get("spot") else "on-demand"}
        config["resourceLabels"] = config.get("resourceLabels", {}) | model
        labels = {"cloud.google.com/gke-nodepool": name, "cloud.google.com/gke-provisioning": market}
        labels |= {} if market == "standard" else {f"cloud.google.com/gke-{market}": "true"}
        machines = self.fleet.launch(
            prefix=f"gke-{self.name}-{name[:16]}-{suffix}",
            kind=config["machineType"],
            zones=zones,
            labels=labels | config.get("labels", {}),
            taints=config["taints"],
            size=asked.get("initialNodeCount", 0) * len(zones),
        )
        group = f"{machines.prefix}-grp"
        for zone in zones:
            self.instance_groups[f"{zone}/{group}"] = partial(self._instance_group, machines, zone, group)
        defaults = {"version": self.versions[0], "management": {"autoRepair": True, "autoUpgrade": True}}
        derived = {
            "config": config,
            "locations": zones,
            "etag": token_hex(8),
            "podIpv4CidrSize": 24,
            "instanceGroupUrls": [self._compute(zone, f"instanceGroupManagers/{group}") for zone in zones],
        }
        self._pools[name] = NodePool(defaults | asked | derived, machines)
        return self._operation(lambda: machines.phase == "creating", machines.failure)

    def resize(self, name: str, per_zone: int) -> Operation:
        self._refuse_if_busy()
        pool = self.pool(name)
        pool.settings["initialNodeCount"] = per_zone  # as GKE does, to the surprise of the next Terraform plan
        pool.machines.zones = pool.settings["locations"]
        pool.machines.resize(per_zone * len(pool.machines.zones))
        return self._operation(lambda: pool.machines.phase == "resizing")

    def set_autoscaling(self, name: str, limits: dict[str, Any]) -> Operation:
        self._refuse_if_busy()
        self.pool(name).settings["autoscaling"] = limits
        return self._operation(lambda: False)

    def delete(self, name: str) -> Operation:
        machines = self.pool(name).machines
        self._refuse_if_busy()
        if self.deletes_fail:
            return self._operation(lambda: False, self.deletes_fail)
        machines.delete()
        return self._operation(lambda: machines.phase == "deleting")

    def _check(self, asked: dict[str, Any]) -> None:
        if asked["name"] in self.pools:
            refuse(409, f'Already exists: node pool "{asked["name"]}".')
        self._refuse_if_busy()
        if not re.fullmatch(r"[a-z]([a-z0-9-]{0,38}[a-z0-9])?", asked["name"]):
            refuse(400, "Node_pool.name must be at most 40 lowercase letters, digits and hyphens.")
        if sent := asked.keys() & _OUTPUT_ONLY:
            refuse(400, f"Output-only fields were set: {sorted(sent)}.")
        if asked.get("version", self.versions[0]) not in self.versions:
            refuse(400, f'Node version "{asked["version"]}" is unsupported.')
        for key, value in asked.get("config", {}).get("resourceLabels", {}).items():
            if key.startswith("goog-gke") or not re.fullmatch(r"[a-z0-9_-]{0,63}", value):
                refuse(400, f'Invalid resource label "{key}".')

    def _taints(self, config: dict[str, Any]) -> list[dict[str, str]]:
        """GKE keeps other pods off GPUs, if they have somewhere else to go."""
        asked = list(config.get("taints", ()))
        if "accelerators" not in config or all("accelerators" in p.settings["config"] for p in self.pools.values()):
            return asked
        if any(taint["key"] == _GPU_TAINT["key"] for taint in asked):
            refuse(400, "Found more than one taint with key nvidia.com/gpu and effect NO_SCHEDULE.")
        return [*asked, _GPU_TAINT]

    def _refuse_if_busy(self) -> None:
        for operation in self.operations.copy().values():
            if operation.running():
                message = f"Cluster is running incompatible operation {operation.name}."
                refuse(400, message, precondition="CLUSTER_ALREADY_HAS_OPERATION")

    def _operation(self, running: Callable[[], bool], failure: str = "") -> Operation:
        operation = Operation(f"operation-{token_hex(8)}", running, failure)
        self.operations[operation.name] = operation
        return operation

    def _compute(self, zone: str, path: str) -> str:
        return f"https://www.googleapis.com/compute/v1/projects/{self.project}/zones/{zone}/{path}"

    def _instance_group(self, machines: Group, zone: str, name: str) -> dict[str, Any] | None:
        if machines.phase == "gone":
            return None
        return {
            "name": name,
            "selfLink": self._compute(zone, f"instanceGroupManagers/{name}"),
            "instanceGroup": self._compute(zone, f"instanceGroups/{name}"),
            "targetSize": list(islice(cycle(machines.zones), machines.size)).count(zone),
        }
