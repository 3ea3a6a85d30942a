"""An update on paper that recreates, restarts or removes machines."""

from collections.abc import Iterator

from bot.terraform.findings import groups
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import at
from bot.wording import names

CODE = "restarts-machines"

_GKE_NODES = [
    f"node_config.{name}"
    for name in (
        *("machine_type", "disk_size_gb", "disk_type", "boot_disk", "image_type", "kubelet_config", "gvnic"),
        *("linux_node_config", "workload_metadata_config", "gcfs_config", "confidential_nodes"),
    )
]
_RECREATES = "recreates every node"
_RESTARTS = "stops and restarts the machine"
# What an update of these arguments does to the machines.
_DISRUPTIVE = {
    "google_container_node_pool": (_RECREATES, ["version", *_GKE_NODES]),
    "google_container_cluster": ("recreates the nodes of its default pool", ["node_version", *_GKE_NODES]),
    "aws_eks_node_group": (
        _RECREATES,
        ["version", "release_version", "launch_template.id", "launch_template.version"],
    ),
    "aws_instance": (_RESTARTS, ["instance_type", "user_data", "user_data_base64"]),
    "google_compute_instance": (
        _RESTARTS,
        ["machine_type", "min_cpu_platform", "service_account", "shielded_instance_config", "enable_display"],
    ),
    "aws_db_instance": ("restarts the database", ["instance_class", "engine_version"]),
    "aws_rds_cluster_instance": ("restarts the database", ["instance_class"]),
    "google_sql_database_instance": ("restarts the database", ["settings.tier", "database_version"]),
}
# The attribute that gives the present size, and the arguments that can force it lower.
_SIZES = {
    groups.ASG: ("desired_capacity", ["desired_capacity", "max_size"]),
    "aws_eks_node_group": ("scaling_config.desired_size", ["scaling_config.desired_size", "scaling_config.max_size"]),
    "google_container_node_pool": ("node_count", ["node_count", "autoscaling.max_node_count"]),
    **dict.fromkeys(groups.MIGS, ("target_size", ["target_size"])),
}
# The argument that powers a machine, and the value at which it runs.
_POWER = {"aws_ec2_instance_state": ("state", "running"), "google_compute_instance": ("desired_status", "RUNNING")}


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*(_DISRUPTIVE | _SIZES | _POWER)), _judge, destructive=True)


def _judge(change: Change) -> str | None:
    if change.action is not Action.UPDATE:
        return None
    effects = [effect for check in (_arguments, _rollout, _shrinks, _zones, _power) if (effect := check(change))]
    return f"{{it}} is an update on paper, but {', and '.join(effects)}." if effects else None


def _arguments(change: Change) -> str | None:
    effect, arguments = _DISRUPTIVE.get(change.type, ("", []))
    changed = [name for name in arguments if change.differs(*name.split("."))]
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


def _shrinks(change: Change) -> str | None:
    present, limits = _SIZES.get(change.type, ("", []))
    for limit in limits:
        path = limit.split(".")
        if change.differs(*path):
            size, new = at(change.before, *present.split(".")), at(change.after, *path)
            unset = new == 0 and limit.startswith("autoscaling")  # GKE's way of saying that a total applies instead
            if isinstance(size, int) and isinstance(new, int) and new < size and not unset:
                return f"going from {size} to {new} removes machines, whatever is running on them"
    return None


def _zones(change: Change) -> str | None:
    old, new = (side.get("node_locations") for side in change.changed)
    if isinstance(old, list) and isinstance(new, list) and (gone := [zone for zone in old if zone not in new]):
        return f"it removes the nodes in {names(gone)}"
    return None


def _power(change: Change) -> str | None:
    argument, running = _POWER.get(change.type, ("", ""))
    new = change.changed[1].get(argument)
    return "it stops the machine" if new and new != running else None
