"""Node pools as plans and states hold them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from typing import Any

from bot.clouds.gke_nodes import ARM_TAINT, is_arm
from bot.config import AwsAccount, Config, GcpAccount
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import at

EKS, GKE = "aws_eks_node_group", "google_container_node_pool"
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
# By type, the attributes under which a pool, or something else that it stands on, would know such a resource.
_GROUND = {
    **dict.fromkeys(("aws_subnet", "aws_security_group", "aws_launch_template"), ("id",)),
    "aws_key_pair": ("key_name",),
    "aws_iam_role": ("arn",),
    "aws_iam_role_policy_attachment": ("role",),
    "aws_eks_access_entry": ("principal_arn",),
    "aws_kms_key": ("arn",),
    "google_service_account": ("email",),
    "google_compute_subnetwork": ("id", "self_link"),
    "google_kms_crypto_key": ("id",),
}
_STANDS_ON = (
    *(("subnet_ids",), ("node_role_arn",), ("launch_template", "id"), ("remote_access",)),
    *(("node_config", "service_account"), ("node_config", "boot_disk_kms_key"), ("network_config", "subnetwork")),
)


@dataclass(frozen=True)
class Place:
    """A cluster. A part is empty where the plan does not show it."""

    cloud: str
    name: str
    location: str
    project: str = ""

    def may_be(self, other: "Place") -> bool:
        return all(mine in ("", theirs) for mine, theirs in zip(astuple(self), astuple(other), strict=True))

    def configured(self, config: Config) -> Iterator[str]:
        """The clusters in the config that this may be. AWS accounts can be told apart only by asking them."""
        for name, cluster in config.clusters.items():
            if cluster.provider == "kubeconfig" or (cluster.provider, cluster.name) != (self.cloud, self.name):
                continue
            account = config.accounts[cluster.account]
            if isinstance(account, AwsAccount) and self.location in ("", account.region):
                yield name
            if isinstance(account, GcpAccount) and cluster.provider == "gke":  # noqa: SIM102
                if self.location in ("", cluster.location) and self.project in ("", account.project):
                    yield name


@dataclass(frozen=True)
class PoolSide:
    """A pool before or after a change. None is a value that the plan does not show."""

    type: str
    values: Mapping[str, Any]

    @property
    def path(self) -> str:
        """As `Pool.path`."""
        return self._text("arn").rpartition("/")[0] if self.type == EKS else self._text("id")

    @property
    def name(self) -> str:
        return self._text("node_group_name" if self.type == EKS else "name")

    @property
    def place(self) -> Place:
        if self.type == EKS:
            region = [*self.path.split(":")[3:4], self._text("region")][0]
            return Place("eks", self._text("cluster_name"), region)
        if full := re.match(r"projects/(.+)/locations/(.+)/clusters/([^/]+)", self.path or self._text("cluster")):
            return Place("gke", full[3], full[2], full[1])
        return Place("gke", self._text("cluster"), self._text("location"), self._text("project"))

    @property
    def machine_type(self) -> str:
        return self._text("instance_types", 0) or self._text("node_config", "machine_type")

    @property
    def spot(self) -> bool | None:
        """None also for a third kind of machine, such as a preemptible one."""
        if self.type == EKS:
            return {"SPOT": True, "ON_DEMAND": False}.get(self._text("capacity_type"))
        spot, preemptible = (at(self.values, "node_config", name) for name in ("spot", "preemptible"))
        return spot if isinstance(spot, bool) and not preemptible else None

    @property
    def labels(self) -> dict[str, str] | None:
        found = at(self.values, "labels") if self.type == EKS else at(self.values, "node_config", "labels")
        found = {} if found is None else found
        return found if isinstance(found, dict) and all(isinstance(v, str) for v in found.values()) else None

    @property
    def taints(self) -> list[dict[str, str]] | None:
        found = (at(self.values, "taint") if self.type == EKS else at(self.values, "node_config", "taint")) or []
        if not isinstance(found, list) or not all(isinstance(at(taint, "key"), str) for taint in found):
            return None
        declared = [
            {"key": t["key"], "value": str(t.get("value") or ""), "effect": _EFFECTS.get(t["effect"], "NoSchedule")}
            for t in found
        ]
        waived = self._text("node_config", "taint_config", "architecture_taint_behavior") == "NONE"
        return [*declared, ARM_TAINT] if self.type == GKE and is_arm(self.machine_type) and not waived else declared

    @property
    def zones(self) -> int | None:
        """What GKE's counts are to be multiplied by."""
        if self.type == EKS:
            return 1
        listed = self.values.get("node_locations")
        return len(listed) if isinstance(listed, list) and listed else None

    def size(self, zones: int) -> int | None:
        if self.type == EKS:
            return self._number("scaling_config", "desired_size")
        return zones * (self._number("node_count") or self._number("initial_node_count") or 0)

    def most(self, zones: int) -> int | None:
        total = self._number("scaling_config", "max_size") or self._number("autoscaling", "total_max_node_count")
        return total or zones * (self._number("autoscaling", "max_node_count") or 0) or None

    @property
    def size_argument(self) -> str:
        return (
            "desired_size" if self.type == EKS else "node_count" if self._number("node_count") else "initial_node_count"
        )

    def _text(self, *path: str | int) -> str:
        return found if isinstance(found := at(self.values, *path), str) else ""

    def _number(self, *path: str) -> int | None:
        return found if isinstance(found := at(self.values, *path), int) else None


@dataclass(frozen=True)
class PoolChange:
    address: str
    old: PoolSide | None
    new: PoolSide | None

    @property
    def place(self) -> Place:
        side = self.old or self.new
        assert side
        return side.place


def pool_changes(plan: Plan) -> list[PoolChange]:
    """The pools that a plan destroys, creates, or both."""
    found = []
    for change in plan.changing(EKS, GKE):
        old = PoolSide(change.type, change.before) if change.destroys else None
        new = PoolSide(change.type, change.after) if change.action in (Action.CREATE, Action.REPLACE) else None
        if old and new and new.place.name not in ("", old.place.name):  # pods cannot follow it to another cluster
            found += [PoolChange(change.address, old, None), PoolChange(change.address, None, new)]
        elif old or new:
            found.append(PoolChange(change.address, old, new))
    return found


def changes_by_place(plan: Plan) -> dict[Place, list[PoolChange]]:
    """A plan may not show a new pool's region or project. It counts as being where a destroyed one is, if it can be."""
    changes = pool_changes(plan)
    known = {change.place for change in changes if change.old}
    grouped: dict[Place, list[PoolChange]] = {}
    for change in changes:
        same = [place for place in known if change.place.name and change.place.may_be(place)]
        grouped.setdefault(same[0] if len(same) == 1 else change.place, []).append(change)
    return grouped


def destroyed_cluster(plan: Plan, place: Place) -> str | None:
    """The address under which the plan destroys this cluster."""
    kind = "aws_eks_cluster" if place.cloud == "eks" else "google_container_cluster"
    for change in plan.changing(kind):
        where = change.before.get("location") or change.before.get("region") or place.location
        if change.destroys and (change.before.get("name"), where) == (place.name, place.location or where):
            return change.address
    return None


def destroyed_ground(plan: Plan, pool: PoolSide) -> list[str]:
    """What the plan destroys that a copy of this pool would need."""
    needs = {text for path in _STANDS_ON for text in _texts(at(pool.values, *path))}
    needs.add(str(pool.values.get("node_role_arn")).rpartition("/")[2])  # a policy attachment has the role's name
    for template in plan.resources("aws_launch_template"):
        if at(template.before, "id") in list(needs):
            needs.update(_texts(template.before))

    def needed(change: Change) -> bool:
        return any(text in needs for attribute in _GROUND[change.type] for text in _texts(change.before.get(attribute)))

    own_range = ["its own pod range"] if at(pool.values, "network_config", "create_pod_range") is True else []
    return own_range + [change.address for change in plan.changing(*_GROUND) if change.destroys and needed(change)]


def pools_in_state(state: Mapping[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """Each pool's path and address, and whether it is a resource of its own and not just listed by its cluster's."""
    for resource in state.get("resources") or ():
        if resource["mode"] != "managed" or resource["type"] not in (EKS, GKE, "google_container_cluster"):
            continue
        block = ".".join(filter(None, (resource.get("module"), resource["type"], resource["name"])))
        for instance in resource["instances"]:
            key, values = instance.get("index_key"), instance.get("attributes") or {}
            address = block if key is None else f"{block}[{key}]" if isinstance(key, int) else f'{block}["{key}"]'
            if resource["type"] in (EKS, GKE):
                yield PoolSide(resource["type"], values).path, address, True
            for listed in values.get("node_pool") or ():
                yield f"{values.get('id')}/nodePools/{listed['name']}", address, False


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
