"""EKS clusters that have a real control plane, and node groups whose machines join it.

moto's node groups are always active and have no machines. It answers for EKS until a cluster is added here.
"""

from __future__ import annotations

import re
import time
from base64 import b64encode
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn
from uuid import uuid4

from flask import Flask, abort, jsonify, make_response, request

from bot.sandbox.aws.tokens import TOKEN_SECONDS, is_valid
from bot.sandbox.offline import OFFLINE

if TYPE_CHECKING:
    from bot.sandbox.machines import Fleet, Group

ACCOUNT = "123456789012"
VERSION = "1.34"
_REGION = OFFLINE["AWS_REGION"]
_PAGE = 2
_PODS = {"micro": 4, "small": 11, "medium": 17, "large": 29, "xlarge": 58, "2xlarge": 58}  # an address for each


def _refuse(status: int, kind: str, message: str) -> NoReturn:
    abort(make_response(jsonify(message=message), status, {"x-amzn-ErrorType": kind}))


def _invalid_if(wrong: object, message: str) -> None:
    if wrong:
        _refuse(400, "InvalidParameterException", message)


@dataclass
class NodeGroup:
    settings: dict[str, Any]
    machines: Group

    def described(self) -> dict[str, Any]:
        status = {"creating": "CREATING", "failed": "CREATE_FAILED", "resizing": "UPDATING", "deleting": "DELETING"}
        issues = [
            {"code": "AsgInstanceLaunchFailures", "message": why} for why in filter(None, [self.machines.failure])
        ]
        return self.settings | {
            "status": status.get(self.machines.phase, "ACTIVE"),
            "scalingConfig": self.settings["scalingConfig"] | {"desiredSize": self.machines.size},
            "health": {"issues": issues},
        }


@dataclass
class EksCluster:
    name: str
    fleet: Fleet
    ec2: Any
    version: str = VERSION
    token_seconds: float = TOKEN_SECONDS
    _groups: dict[str, NodeGroup] = field(default_factory=dict)

    @property
    def groups(self) -> dict[str, NodeGroup]:
        return {name: group for name, group in self._groups.copy().items() if group.machines.phase != "gone"}

    def accepts(self, token: str) -> bool:
        return is_valid(token, self.name, self.token_seconds)

    def described(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "arn": f"arn:aws:eks:{_REGION}:{ACCOUNT}:cluster/{self.name}",
            "status": "ACTIVE",
            "version": self.version,
            "endpoint": self.fleet.plane.url,
            "certificateAuthority": {"data": b64encode(self.fleet.plane.ca_pem.encode()).decode()},
        }

    def group(self, name: str) -> NodeGroup:
        return self.groups.get(name) or _refuse(
            404, "ResourceNotFoundException", f"No node group found for name: {name}."
        )

    def create(self, asked: dict[str, Any]) -> NodeGroup:
        name = asked["nodegroupName"]
        if name in self.groups:
            if self.groups[name].settings.get("clientRequestToken") == asked.get("clientRequestToken"):
                return self.groups[name]
            _refuse(
                409, "ResourceInUseException", f"NodeGroup already exists with name {name} and cluster name {self.name}"
            )
        template, data = self._template(asked)
        self._check(asked, data)
        uid = uuid4()
        settings = {
            "clusterName": self.name,
            "nodegroupArn": f"arn:aws:eks:{_REGION}:{ACCOUNT}:nodegroup/{self.name}/{name}/{uid}",
            "createdAt": time.time(),
            "version": self.version,
            "releaseVersion": data.get("ImageId", f"{self.version}.1-20261201"),
            "amiType": "CUSTOM" if "ImageId" in data else "AL2023_x86_64_STANDARD",
            "capacityType": "ON_DEMAND",
            "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2},
            "updateConfig": {"maxUnavailable": 1},
            "resources": {"autoScalingGroups": [{"name": f"eks-{name}-{uid}"}]},
            "tags": {},
        }
        settings |= {} if "InstanceType" in data else {"instanceTypes": ["t3.medium"]}
        settings |= asked | ({"launchTemplate": template} if template else {"diskSize": asked.get("diskSize", 20)})
        labels = {"eks.amazonaws.com/nodegroup": name, "eks.amazonaws.com/capacityType": settings["capacityType"]}
        kind = data.get("InstanceType") or settings["instanceTypes"][0]
        machines = self.fleet.launch(
            prefix=f"ip-10-0-{uid.int % 250}",
            kind=kind,
            zones=[_REGION + letter for letter, _ in zip("abcdef", asked["subnets"], strict=False)],
            labels=labels | asked.get("labels", {}),
            taints=asked.get("taints", ()),
            size=settings["scalingConfig"]["desiredSize"],
            pods=_PODS.get(kind.partition(".")[2], 110),
        )
        self._groups[name] = NodeGroup(settings, machines)
        return self._groups[name]

    def _template(self, asked: dict[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
        if not (named := asked.get("launchTemplate")):
            return {}, {}
        _invalid_if("id" in named and "name" in named, "Either provide launch template ID or launch template name.")
        which = {"LaunchTemplateId": named["id"]} if "id" in named else {"LaunchTemplateName": named["name"]}
        versions = self.ec2.describe_launch_template_versions(**which, Versions=[named.get("version", "$Default")])
        found = versions["LaunchTemplateVersions"][0]
        template = {"id": found["LaunchTemplateId"], "name": found["LaunchTemplateName"]}
        return template | {"version": str(found["VersionNumber"])}, found["LaunchTemplateData"]

    def _check(self, asked: dict[str, Any], template: dict[str, Any]) -> None:
        _invalid_if(not re.fullmatch(r"[0-9A-Za-z][\w-]{0,62}", asked["nodegroupName"]), "The name is not valid.")
        _invalid_if(asked.get("version", self.version) != self.version, "The version must be the cluster's.")
        _invalid_if(any(key.startswith("aws:") for key in asked.get("tags", ())), "Tag keys cannot start with aws:")
        _invalid_if(
            "launchTemplate" in asked and asked.keys() & {"diskSize", "remoteAccess"},
            "Disk size and remote access must be specified within the launch template.",
        )
        _invalid_if(
            "InstanceType" in template and "instanceTypes" in asked,
            "Cannot specify instance types in launch template and API request.",
        )
        _invalid_if(
            "ImageId" in template and asked.keys() & {"version", "releaseVersion"},
            "You cannot specify the field releaseVersion or version when using custom AMIs.",
        )


def eks_api(clusters: dict[str, EksCluster]) -> Flask:
    """Each view is named for its IAM action."""
    api = Flask(__name__)
    groups = "/clusters/<cluster>/node-groups"

    @api.before_request
    def find_cluster() -> None:
        if (name := (request.view_args or {})["cluster"]) not in clusters:
            _refuse(404, "ResourceNotFoundException", f"No cluster found for name: {name}.")

    @api.get("/clusters/<cluster>", endpoint="DescribeCluster")
    def describe_cluster(cluster: str) -> dict[str, Any]:
        return {"cluster": clusters[cluster].described()}

    @api.get(groups, endpoint="ListNodegroups")
    def list_groups(cluster: str) -> dict[str, Any]:
        rest = [name for name in sorted(clusters[cluster].groups) if name > request.args.get("nextToken", "")]
        return {"nodegroups": rest[:_PAGE], "nextToken": rest[_PAGE - 1] if rest[_PAGE:] else None}

    @api.post(groups, endpoint="CreateNodegroup")
    def create(cluster: str) -> dict[str, Any]:
        return {"nodegroup": clusters[cluster].create(request.get_json(force=True)).described()}

    @api.get(groups + "/<name>", endpoint="DescribeNodegroup")
    def describe(cluster: str, name: str) -> dict[str, Any]:
        return {"nodegroup": clusters[cluster].group(name).described()}

    @api.delete(groups + "/<name>", endpoint="DeleteNodegroup")
    def delete(cluster: str, name: str) -> dict[str, Any]:
        group = clusters[cluster].group(name)
        if group.machines.phase == "resizing":
            _refuse(409, "ResourceInUseException", "Nodegroup cannot be deleted as it is currently being updated")
        group.machines.delete()
        return {"nodegroup": group.described()}

    @api.post(groups + "/<name>/update-config", endpoint="UpdateNodegroupConfig")
    def update(cluster: str, name: str) -> dict[str, Any]:
        group, asked = clusters[cluster].group(name), request.get_json(force=True)
        if group.machines.phase != "running":
            _refuse(409, "ResourceInUseException", "Nodegroup cannot be updated as it is currently not in Active State")
        _invalid_if(asked.keys() - {"scalingConfig", "clientRequestToken"}, "The stand-in updates only scalingConfig.")
        scaling = group.described()["scalingConfig"] | asked["scalingConfig"]
        _invalid_if(
            not scaling["minSize"] <= scaling["desiredSize"] <= scaling["maxSize"],
            f"Desired capacity {scaling['desiredSize']} must be between min size and max size",
        )
        group.settings["scalingConfig"] = scaling
        group.machines.resize(scaling["desiredSize"])
        return {"update": {"id": str(uuid4()), "status": "InProgress", "type": "ConfigUpdate"}}

    @api.get("/clusters/<cluster>/updates/<update>", endpoint="DescribeUpdate")
    def describe_update(cluster: str, update: str) -> dict[str, Any]:
        busy = clusters[cluster].group(request.args["nodegroupName"]).machines.phase == "resizing"
        return {"update": {"id": update, "status": "InProgress" if busy else "Successful", "type": "ConfigUpdate"}}

    return api
