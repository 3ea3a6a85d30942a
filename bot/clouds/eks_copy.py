"""From a node group as EKS describes it to the request that creates its twin. No calls."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from bot.clouds.pools import Blueprint, Changes, differences, marks_for_copy
from bot.clouds.versions import version_numbers
from bot.model import Problem
from bot.wording import code, listing, names

POOL_LABEL = "eks.amazonaws.com/nodegroup"

_COPIED = (
    *("scalingConfig", "subnets", "instanceTypes", "amiType", "capacityType", "nodeRole", "labels", "taints"),
    *("updateConfig", "nodeRepairConfig", "warmPoolConfig", "diskSize", "remoteAccess", "version", "releaseVersion"),
)
_EKS_OWN_TAG = re.compile(r"(aws|eks):.*|(kubernetes\.io/cluster|k8s\.io/cluster-autoscaler)/[^/]+")
_CAPACITY = {True: "SPOT", False: "ON_DEMAND"}
_LAST_WITH_AL2 = [1, 32]


@dataclass(frozen=True)
class Surroundings:
    cluster_version: str
    template: Mapping[str, Any]
    """The data of the launch template version in use, if there is one."""
    scaling_group: Mapping[str, Any]
    attached: Mapping[str, Sequence[str]]
    """By kind, the names of what its owner has attached to that group."""
    architectures: Sequence[str]
    """Those of the instance type that was asked for."""


def copy_node_group(group: Mapping[str, Any], around: Surroundings, name: str, changes: Changes) -> Blueprint:
    _refuse_impossible(group, around, changes)
    request = {key: group[key] for key in _COPIED if group.get(key)}
    if template := group.get("launchTemplate"):
        # EKS describes a template by id and name, and accepts only one. Without a version it would take the default.
        request["launchTemplate"] = {"id": template["id"], "version": template["version"]}
        _drop(request, "diskSize", "remoteAccess")
    if "InstanceType" in around.template:
        _drop(request, "instanceTypes")
    if "ImageId" in around.template:
        _drop(request, "amiType", "version", "releaseVersion")
    elif changes.version or group["version"] != around.cluster_version:
        request["version"] = around.cluster_version
        _drop(request, "releaseVersion")
    if changes.type:
        request["instanceTypes"] = [changes.type]
    if changes.disk:
        request["diskSize"] = changes.disk
    if changes.spot is not None:
        request["capacityType"] = _CAPACITY[changes.spot]

    limits = {key: value for key, value in group["scalingConfig"].items() if key != "desiredSize"}
    fingerprint = sha256(json.dumps(request | {"scalingConfig": limits}, sort_keys=True).encode()).hexdigest()
    request["nodegroupName"] = name
    if tags := marks_for_copy(group.get("tags", {}), reserved="aws:"):
        request["tags"] = tags

    return Blueprint(
        name=name,
        size=group["scalingConfig"]["desiredSize"],
        diff=tuple(differences(_compared(group, request))),
        cautions=tuple(_cautions(group, around, request, changes)),
        node_labels={POOL_LABEL: name} | node_labels(changes),
        fingerprint=fingerprint,
        request=request,
    )


def node_labels(changes: Changes) -> dict[str, str | None]:
    return {} if changes.spot is None else {"eks.amazonaws.com/capacityType": _CAPACITY[changes.spot]}


def _drop(request: dict[str, Any], *keys: str) -> None:
    for key in keys:
        request.pop(key, None)


def _refuse_impossible(group: Mapping[str, Any], around: Surroundings, changes: Changes) -> None:
    template = code(group.get("launchTemplate", {}).get("name"))
    fixed_by_template = {
        "type": changes.type and "InstanceType" in around.template,
        "disk": changes.disk and group.get("launchTemplate"),
        "version": changes.version and "ImageId" in around.template,
    }
    if fixed := [f"{option}=" for option, clash in fixed_by_template.items() if clash]:
        raise Problem(
            f"{names(fixed)} cannot be set here: {code(group['nodegroupName'])} takes that from the launch template "
            f"{template}. Nothing was changed. Create a node group on a new version of the template, "
            "then move to it with `to=`."
        )
    if changes.version and changes.version != around.cluster_version:
        raise Problem(
            f"EKS creates node groups only at the cluster's version, which is {code(around.cluster_version)}. "
            f"Nothing was changed. Use {code('version=' + around.cluster_version)}, or upgrade the cluster first."
        )
    image = group.get("amiType", "CUSTOM")
    if image.startswith("AL2_") and version_numbers(around.cluster_version) > _LAST_WITH_AL2:
        raise Problem(
            f"A copy of {code(group['nodegroupName'])} would run the cluster's version, {around.cluster_version}, for "
            "which EKS has no Amazon Linux 2 image. Nothing was changed. Create a node group on another image, "
            "then move to it with `to=`."
        )
    needed = "arm64" if "ARM_64" in image else "x86_64"
    if changes.type and image != "CUSTOM" and needed not in around.architectures:
        raise Problem(
            f"{code(changes.type)} is {listing(around.architectures, 'or')}, and cannot boot this group's image, "
            f"{code(image)}. Nothing was changed. Choose an {needed} type, or create the new group yourself "
            "and move to it with `to=`."
        )


def _compared(group: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, tuple[object, object]]:
    def shown(value: object) -> object:
        return ", ".join(value) if isinstance(value, list) else value

    compared = {
        key: (shown(group.get(key)), shown(request[key]))
        for key in ("nodegroupName", "instanceTypes", "capacityType", "diskSize", "version")
        if key in request
    }
    if "version" in request:
        compared["releaseVersion"] = (group.get("releaseVersion"), request.get("releaseVersion", "(the newest)"))
    return compared


def _cautions(
    group: Mapping[str, Any], around: Surroundings, request: Mapping[str, Any], changes: Changes
) -> Iterator[str]:
    if not changes.version and request.get("version", group["version"]) != group["version"]:
        yield (
            f"The new nodes run Kubernetes {request['version']}, up from {group['version']}: "
            "EKS creates node groups only at the cluster's version."
        )
    scaling = around.scaling_group
    attached = {
        **around.attached,
        "tags": [tag["Key"] for tag in scaling.get("Tags", ()) if not _EKS_OWN_TAG.fullmatch(tag["Key"])],
        "the suspension of": [process["ProcessName"] for process in scaling.get("SuspendedProcesses", ())],
    }
    if lost := [f"{kind} {names(sorted(found))}" for kind, found in attached.items() if found]:
        yield (
            f"EKS cannot copy what is attached to the old Auto Scaling group: {'; '.join(lost)}. "
            "The new nodes start without them."
        )
