"""Recognising secondkey's own pods, and whether the ledger and the jobs would outlive them."""

import os
import socket
from pathlib import PurePosixPath

from bot.kube.pods import Container, Pod

_DATA = "SECONDKEY_DATA"


def is_this_worker(pod: Pod) -> bool:
    return "KUBERNETES_SERVICE_HOST" in os.environ and pod.name == socket.gethostname()


def is_own(pod: Pod) -> bool:
    named = pod.labels.get("app.kubernetes.io/name") == "secondkey"
    return named or is_this_worker(pod) or any(map(_data_directory, pod.spec.containers))


def data_survives(pod: Pod) -> bool:
    """Something recreates the pod, and each data directory is on a claim. One that is not declared may be anywhere."""
    claimed = {volume.name for volume in pod.spec.volumes if volume.persistent_volume_claim}
    homes = [
        _volume_under(path, container) for container in pod.spec.containers if (path := _data_directory(container))
    ]
    return pod.owner is not None and bool(homes) and claimed.issuperset(homes)


def _data_directory(container: Container) -> str:
    return next((variable.value for variable in container.env if variable.name == _DATA), "")


def _volume_under(path: str, container: Container) -> str:
    above = [mount for mount in container.volume_mounts if PurePosixPath(path).is_relative_to(mount.mount_path)]
    return max(above, key=lambda mount: len(mount.mount_path)).name if above else ""
