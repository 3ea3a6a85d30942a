"""EKS managed node groups, through boto3."""

from base64 import b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from botocore.config import Config as ClientSettings

from bot.clouds.asg_reading import balancers
from bot.clouds.credentials import aws_session
from bot.clouds.eks_copy import POOL_LABEL, Surroundings, copy_node_group, node_labels
from bot.clouds.failures import Missing, asking_aws
from bot.clouds.pools import Blueprint, Changes, Endpoint, Pool, Shape, State
from bot.config import AwsAccount, EksCluster
from bot.model import Problem
from bot.wording import code

_STATES: dict[str, State] = {"CREATING": "creating", "ACTIVE": "ready", "UPDATING": "changing", "DELETING": "deleting"}
_EKS_OWN_HOOKS = ("Launch-LC-Hook", "Terminate-LC-Hook")
_SETTINGS = ClientSettings(connect_timeout=5, read_timeout=30, retries={"mode": "standard"})


class Eks:
    label = POOL_LABEL
    longest_name = 63
    node_labels = staticmethod(node_labels)

    def __init__(self, account: AwsAccount, cluster: EksCluster) -> None:
        self._name = cluster.name
        with asking_aws(f"reach the cluster {code(cluster.name)}"):
            self._session = aws_session(account)
            self._eks = self._client("eks")

    def endpoint(self) -> Endpoint:
        cluster = self._cluster
        if not cluster.get("endpoint"):
            raise Problem(f"The EKS cluster {code(self._name)} is {code(cluster['status'])} and has no endpoint yet.")
        sts = self._client("sts")
        # The signature covers this header, which is what ties a token to one cluster.
        sts.meta.events.register(
            "before-sign.sts.GetCallerIdentity",
            lambda request, **_: request.headers.add_header("x-k8s-aws-id", self._name),
        )

        def token() -> str:
            with asking_aws(f"sign a token for {code(self._name)}"):
                url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
            return "k8s-aws-v1." + urlsafe_b64encode(url.encode()).decode().rstrip("=")

        return Endpoint(cluster["endpoint"], b64decode(cluster["certificateAuthority"]["data"]).decode(), token)

    def names(self) -> list[str]:
        with asking_aws(f"list the node groups of {code(self._name)}"):
            pages = self._eks.get_paginator("list_nodegroups").paginate(clusterName=self._name)
            return list(pages.search("nodegroups"))

    def get(self, name: str) -> Pool | None:
        try:
            group = self._group(name)
        except Missing:
            self.names()  # a missing cluster gives the same error, and must not read as a deleted pool
            return None
        return Pool(
            name=name,
            path=group["nodegroupArn"].rpartition("/")[0],
            state=_STATES.get(group["status"], "broken"),
            size=group["scalingConfig"]["desiredSize"],
            most=group["scalingConfig"]["maxSize"],
            marks=group.get("tags", {}),
            trouble=tuple(f"{i['code']}: {i.get('message', '')}" for i in group.get("health", {}).get("issues", ())),
        )

    def balancers(self, name: str) -> set[str]:
        # Of an ARN, the part that names the target group.
        return {source.rpartition(":")[2] for _, source in balancers(self._scaling_group(self._group(name)))}

    def shape(self, machine_type: str, zone: str = "") -> Shape:
        with asking_aws(f"describe the instance type {code(machine_type)}"):
            [found] = self._client("ec2").describe_instance_types(InstanceTypes=[machine_type])["InstanceTypes"]
        architectures = tuple(found["ProcessorInfo"]["SupportedArchitectures"])
        cores, network = found["VCpuInfo"]["DefaultVCpus"], found["NetworkInfo"]
        # Each pod takes one of an interface's secondary addresses, but for two that use the host's. EKS caps the sum.
        pods = network["MaximumNetworkInterfaces"] * (network["Ipv4AddressesPerInterface"] - 1) + 2
        return Shape(cores, found["MemoryInfo"]["SizeInMiB"], architectures, min(pods, 250 if cores > 30 else 110))

    def copy_of(self, original: str, name: str, changes: Changes) -> Blueprint:
        group = self._group(original)
        architectures = self.shape(changes.type).architectures if changes.type else ()
        scaling = self._scaling_group(group)
        around = Surroundings(
            self._cluster["version"], self._template(group), scaling, self._attached(scaling), architectures
        )
        return copy_node_group(group, around, name, changes)

    def create(self, blueprint: Blueprint, size: int, marks: Mapping[str, str]) -> None:
        request = blueprint.request | {
            "scalingConfig": blueprint.request["scalingConfig"] | {"desiredSize": size},
            "tags": blueprint.request.get("tags", {}) | dict(marks),
        }
        with asking_aws(f"create the node group {code(blueprint.name)}"):
            self._eks.create_nodegroup(clusterName=self._name, **request)

    def resize(self, name: str, size: int) -> None:
        with asking_aws(f"grow the node group {code(name)}"):
            self._eks.update_nodegroup_config(
                clusterName=self._name, nodegroupName=name, scalingConfig={"desiredSize": size}
            )

    def delete(self, name: str) -> None:
        with asking_aws(f"delete the node group {code(name)}"):
            self._eks.delete_nodegroup(clusterName=self._name, nodegroupName=name)

    def _client(self, service: str) -> Any:
        return self._session.client(service, config=_SETTINGS)

    @cached_property
    def _cluster(self) -> Any:
        with asking_aws(f"describe the cluster {code(self._name)}"):
            return self._eks.describe_cluster(name=self._name)["cluster"]

    def _group(self, name: str) -> Any:
        with asking_aws(f"describe the node group {code(name)}"):
            return self._eks.describe_nodegroup(clusterName=self._name, nodegroupName=name)["nodegroup"]

    def _template(self, group: Any) -> Any:
        if not (template := group.get("launchTemplate")):
            return {}
        with asking_aws(f"read the launch template {code(template.get('name'))}"):
            found = self._client("ec2").describe_launch_template_versions(
                LaunchTemplateId=template["id"], Versions=[template["version"]]
            )
        return found["LaunchTemplateVersions"][0]["LaunchTemplateData"]

    def _scaling_group(self, group: Any) -> Any:
        """The Auto Scaling group behind a node group, or nothing."""
        behind = [each["name"] for each in group.get("resources", {}).get("autoScalingGroups", ())]
        if not behind:
            return {}
        with asking_aws(f"describe the Auto Scaling group of {code(group['nodegroupName'])}"):
            found = self._client("autoscaling").describe_auto_scaling_groups(AutoScalingGroupNames=behind)
        return next(iter(found["AutoScalingGroups"]), {})

    def _attached(self, scaling_group: Any) -> dict[str, list[str]]:
        if not (name := scaling_group.get("AutoScalingGroupName")):
            return {}
        scaling, about = self._client("autoscaling"), {"AutoScalingGroupName": name}

        def listed(call: str, path: str) -> list[str]:
            return list(filter(None, scaling.get_paginator(call).paginate(**about).search(path)))

        with asking_aws(f"list the hooks, policies and schedule of {code(name)}"):
            hooks = [hook["LifecycleHookName"] for hook in scaling.describe_lifecycle_hooks(**about)["LifecycleHooks"]]
            return {
                "lifecycle hooks": [hook for hook in hooks if hook not in _EKS_OWN_HOOKS],
                "scaling policies": listed("describe_policies", "ScalingPolicies[].PolicyName"),
                "scheduled actions": listed(
                    "describe_scheduled_actions", "ScheduledUpdateGroupActions[].ScheduledActionName"
                ),
            }
