"""What GKE puts on a node by itself, going by the pool's settings. Imports no SDK."""

from bot.clouds.pools import Changes

POOL_LABEL = "cloud.google.com/gke-nodepool"
ARM_TAINT = {"key": "kubernetes.io/arch", "value": "arm64", "effect": "NoSchedule"}


def is_arm(machine_type: str) -> bool:
    return machine_type.startswith(("t2a", "c4a", "n4a", "a4x"))


def node_labels(changes: Changes) -> dict[str, str | None]:
    labels: dict[str, str | None] = {}
    if changes.type:
        labels["cloud.google.com/machine-family"] = changes.type.partition("-")[0]
    if changes.spot is not None:
        labels["cloud.google.com/gke-provisioning"] = "spot" if changes.spot else "standard"
        labels["cloud.google.com/gke-spot"] = "true" if changes.spot else None
        labels["cloud.google.com/gke-preemptible"] = None
    return labels
