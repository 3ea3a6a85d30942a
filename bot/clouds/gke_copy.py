"""From a node pool as GKE describes it to the one that creates its twin. No calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from math import ceil
from typing import Any

from google.cloud.container_v1 import NodePool

from bot.clouds.gke_nodes import POOL_LABEL, is_arm, node_labels
from bot.clouds.pools import Blueprint, Changes, differences, marks_for_copy
from bot.clouds.versions import version_numbers
from bot.model import Problem
from bot.wording import code, count, names

# Everything else is copied, so that a setting nobody here thought of still arrives.
_NOT_INPUT = (
    *("self_link", "instance_group_urls", "status", "status_message", "conditions", "pod_ipv4_cidr_size"),
    *("update_info", "etag", "kubelet_cert_info", "config.effective_cgroup_mode", "management.upgrade_options"),
    *("network_config.pod_ipv4_range_utilization", "network_config.network_tier_config"),
    *("network_config.create_pod_range", "network_config.pod_ipv4_cidr_block"),
    *(f"maintenance_policy.exclusion_until_end_of_support.{moment}" for moment in ("start_time", "end_time")),
)
_SANDBOX, _GPU = "sandbox.gke.io/runtime", "nvidia.com/gpu"


@dataclass(frozen=True)
class Surroundings:
    size: int
    zones: int
    cluster_version: str
    versions: Sequence[str]
    """The node versions on offer."""
    taints_gpus: bool
    """GKE does, where the cluster has a pool without them."""


def copy_node_pool(original: NodePool, around: Surroundings, name: str, changes: Changes) -> Blueprint:
    if original.autoscaling.autoprovisioned:
        raise Problem(
            f"GKE created {code(original.name)} by itself, and would delete a copy whenever it saw fit. "
            "Nothing was changed. Drain its nodes instead, and GKE provides new ones."
        )
    old: Any = NodePool.pb(original)
    new = type(old)()
    new.CopyFrom(old)
    for path in (*_NOT_INPUT, "name", "initial_node_count", "config.resource_labels"):
        _clear(new, *path.split("."))
    _drop_what_gke_adds(new.config, around)
    new.version = _version(old.version, changes.version, around)
    _change(new.config, changes)

    fingerprint = sha256(new.SerializeToString(deterministic=True)).hexdigest()
    new.name = name
    size = ceil(around.size / around.zones) * around.zones
    new.config.resource_labels.update(marks_for_copy(old.config.resource_labels, reserved="goog-"))
    compared = {"name": (old.name, name), "version": (old.version, new.version)} | {
        field: (str(getattr(old.config, field)).lower(), str(getattr(new.config, field)).lower())
        for field in ("machine_type", "disk_size_gb", "spot", "preemptible")
    }
    return Blueprint(
        name=name,
        size=size,
        diff=tuple(differences(compared)),
        cautions=tuple(_cautions(old, new, around, changes, size)),
        node_labels={POOL_LABEL: name} | node_labels(changes),
        fingerprint=fingerprint,
        request=NodePool.wrap(new),
    )


def _clear(message: Any, field: str, *within: str) -> None:
    if not within:
        message.ClearField(field)
    elif message.HasField(field):  # or else reaching into it would create it
        _clear(getattr(message, field), *within)


def _drop_what_gke_adds(config: Any, around: Surroundings) -> None:
    """GKE marks sandboxed nodes and those with GPUs itself, and refuses a request that does."""
    config.labels.pop(_SANDBOX, None)
    added = {_SANDBOX, _GPU} if config.accelerators and around.taints_gpus else {_SANDBOX}
    for taint in [taint for taint in config.taints if taint.key in added]:
        config.taints.remove(taint)


def _change(config: Any, changes: Changes) -> None:
    if changes.type:
        if is_arm(changes.type) != is_arm(config.machine_type):
            raise Problem(
                f"{code(changes.type)} and {code(config.machine_type)} have different processor architectures, and "
                "I cannot tell whether your images run on both. Nothing was changed. "
                "Create the new pool yourself and move to it with `to=`."
            )
        config.machine_type = changes.type
    if changes.disk:
        config.disk_size_gb = changes.disk
        if config.HasField("boot_disk"):
            config.boot_disk.size_gb = changes.disk
    if changes.spot is not None:
        config.spot, config.preemptible = changes.spot, False


def _version(current: str, asked: str | None, around: Surroundings) -> str:
    """An exact version, since GKE reads none as the control plane's and an alias as whatever is newest that day."""
    newest = version_numbers(around.cluster_version)
    usable = sorted((version for version in around.versions if version_numbers(version) <= newest), key=version_numbers)
    if asked is None:
        newer = [version for version in usable if version_numbers(version) >= version_numbers(current)]
        return newer[0] if newer else around.cluster_version
    wanted = version_numbers(asked)
    matching = [version for version in usable if version_numbers(version)[: len(wanted)] == wanted]
    if not matching:
        raise Problem(
            f"GKE offers no node version {code(asked)} for a control plane at {code(around.cluster_version)}. "
            f"Nothing was changed. It offers {names(reversed(usable))}."
        )
    return matching[-1]


def _cautions(old: Any, new: Any, around: Surroundings, changes: Changes, size: int) -> Iterator[str]:
    if not changes.version and new.version != old.version:
        yield f"GKE no longer offers {code(old.version)}, so the new nodes run {code(new.version)}."
    if size != around.size:
        yield (
            f"GKE starts a pool with as many nodes in each zone, so the copy has "
            f"{count(size, 'node')} where the original has {around.size}."
        )
