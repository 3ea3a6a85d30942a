"""An update on paper that recreates, restarts or removes machines."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from bot.terraform.findings import groups
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import at, is_empty, same
from bot.wording import names

CODE = "restarts-machines"

Values = dict[str, Any]

_GKE_POOL = "google_container_node_pool"
_GKE_NODES = [
    f"node_config.{name}"
    for name in (
        *("machine_type", "disk_size_gb", "disk_type", "boot_disk", "image_type", "kubelet_config", "gvnic"),
        *("linux_node_config", "workload_metadata_config", "gcfs_config", "confidential_nodes", "containerd_config"),
    )
]
_RECREATES = "recreates every node"
_RESTARTS = "stops and restarts the machine"
_UNSEEN = "`{}` changes to a value that cannot be seen yet, or is secret, and may remove machines"
# What an update of these arguments does to the machines.
_DISRUPTIVE = {
    _GKE_POOL: (_RECREATES, ["version", *_GKE_NODES]),
    "google_container_cluster": ("recreates the nodes of its default pool", ["node_version", *_GKE_NODES]),
    "aws_eks_node_group": (
        _RECREATES,
        ["version", "release_version", "launch_template.id", "launch_template.version"],
    ),
    "aws_instance": (
        _RESTARTS,
        ["instance_type", "user_data", "user_data_base64", "cpu_options", "capacity_reservation_specification"],
    ),
    "google_compute_instance": (
        _RESTARTS,
        [
            *("machine_type", "min_cpu_platform", "service_account", "shielded_instance_config", "enable_display"),
            *("advanced_machine_features", "scheduling.node_affinities", "scheduling.max_run_duration"),
            *("network_interface.network", "network_interface.subnetwork", "network_interface.subnetwork_project"),
        ],
    ),
    "aws_db_instance": ("restarts the database", ["instance_class", "engine_version"]),
    "aws_rds_cluster": ("restarts the database", ["engine_version", "db_cluster_instance_class"]),
    "aws_elasticache_cluster": (_RECREATES, ["node_type", "engine_version"]),
    "aws_elasticache_replication_group": (_RECREATES, ["node_type", "engine_version"]),
    "aws_rds_cluster_instance": ("restarts the database", ["instance_class"]),
    "google_sql_database_instance": ("restarts the database", ["settings.tier", "database_version"]),
}
# Each argument that can force the size lower, and the attribute that gives the present size, or else the old limit.
_SIZES: dict[str, dict[str, str]] = {
    groups.ASG: dict.fromkeys(["desired_capacity", "max_size"], "desired_capacity"),
    "aws_eks_node_group": {
        f"scaling_config.{name}": "scaling_config.desired_size" for name in ("desired_size", "max_size")
    },
    _GKE_POOL: {
        **dict.fromkeys(["node_count", "autoscaling.max_node_count"], "node_count"),
        "autoscaling.total_max_node_count": "autoscaling.total_max_node_count",
    },
    **{kind: {"target_size": "target_size"} for kind in groups.MIGS},
    **{
        kind: {"autoscaling_policy.max_replicas": "autoscaling_policy.max_replicas"}
        for kind in ("google_compute_autoscaler", "google_compute_region_autoscaler")
    },
    "aws_elasticache_cluster": {"num_cache_nodes": "num_cache_nodes"},
    "aws_elasticache_replication_group": {
        name: name for name in ("num_cache_clusters", "num_node_groups", "replicas_per_node_group")
    },
}
# The argument that powers a machine, and the value at which it runs.
_POWER = {"aws_ec2_instance_state": ("state", "running"), "google_compute_instance": ("desired_status", "RUNNING")}


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*(_DISRUPTIVE | _SIZES | _POWER)), _judge, destructive=True)


def _judge(change: Change) -> str | None:
    if change.action is not Action.UPDATE:
        return None
    old, new = change.changed
    present = change.before if change.type in _SIZES else old
    effects = [
        _rollout(change),
        _lifetime(old, new),
        *_effects(change.type, present, old, new),
        *_inline_pools(old, new),
    ]
    told = ", and ".join(dict.fromkeys(filter(None, effects)))
    return f"{{it}} is an update on paper, but {told}." if told else None


def _effects(kind: str, present: Values, old: Values, new: Values) -> list[str | None]:
    """`old` and `new` may hold only the attributes that change."""
    return [_arguments(kind, old, new), _shrinks(kind, present, old, new), _zones(old, new), _power(kind, new)]


def _inline_pools(old: Values, new: Values) -> Iterator[str | None]:
    """A GKE cluster can declare its pools inside itself."""
    if new.get("remove_default_node_pool") is True:
        yield "it deletes the default pool"
    pools = [side.get("node_pool") for side in (old, new)]
    if isinstance(pools[0], list) and isinstance(pools[1], list):
        for was, now in zip_longest(pools[0], pools[1]):
            if isinstance(was, dict):
                yield from _effects(_GKE_POOL, was, was, now) if isinstance(now, dict) else ["it deletes a pool"]


def _arguments(kind: str, old: Values, new: Values) -> str | None:
    effect, arguments = _DISRUPTIVE.get(kind, ("", []))
    changed = [name for name in arguments if not same(_in_each(old, name), _in_each(new, name))]
    return f"changing {names(changed)} {effect}" if changed else None


def _rollout(change: Change) -> str | None:
    if change.type == groups.ASG and groups.has_machines(change) and groups.starts_refresh(change):
        return (
            "it starts an instance refresh that replaces every instance, and Terraform does not wait to see it succeed"
        )
    if change.type in groups.MIGS and groups.has_machines(change) and groups.rolls_by_itself(change):
        behind = at(change.before, "status", "version_target", "is_reached") is False
        woken = behind and change.differs("update_policy", "type")
        if woken or change.differs("version") or change.differs("all_instances_config"):
            return "its `PROACTIVE` policy starts replacing every VM straight away, and Terraform does not watch them"
    return None


def _lifetime(old: Values, new: Values) -> str | None:
    was, now = old.get("max_instance_lifetime"), new.get("max_instance_lifetime")
    longer = isinstance(was, int) and isinstance(now, int) and 0 < was <= now
    return "every instance older than the new `max_instance_lifetime` is replaced" if now and not longer else None


def _shrinks(kind: str, present: Values, old: Values, new: Values) -> str | None:
    for limit, counted_in in _SIZES.get(kind, {}).items():
        size, wanted = _get(present, counted_in), _get(new, limit)
        if same(_get(old, limit), wanted) or not size or wanted is None:
            continue
        if not (isinstance(size, int) and isinstance(wanted, int)):
            return _UNSEEN.format(limit)
        unset = wanted == 0 and limit.startswith("autoscaling.")  # GKE's way of saying that the other limit applies
        if wanted < size and not unset:
            return f"going from {size} to {wanted} {'can remove' if 'max' in counted_in else 'removes'} machines"
    return None


def _zones(old: Values, new: Values) -> str | None:
    was, now = old.get("node_locations"), new.get("node_locations")
    if was and now and was != now and not (isinstance(was, list) and isinstance(now, list)):
        return _UNSEEN.format("node_locations")
    if isinstance(was, list) and isinstance(now, list) and (gone := [zone for zone in was if zone not in now]):
        return f"it removes the nodes in {names(gone)}"
    return None


def _power(kind: str, new: Values) -> str | None:
    argument, running = _POWER.get(kind, ("", ""))
    return "it stops the machine" if new.get(argument) and new[argument] != running else None


def _in_each(value: Any, dotted: str) -> Any:
    """As `_get`, but through a block that repeats, such as a machine's network interfaces."""
    if dotted and isinstance(value, list):
        return [found for item in value if not is_empty(found := _in_each(item, dotted))]
    step, _, rest = dotted.partition(".")
    return _in_each(value.get(step), rest) if step and isinstance(value, dict) else value


def _get(values: Values, dotted: str) -> Any:
    return at(values, *dotted.split("."))
