"""Reading Auto Scaling groups: which instances are stale, and which are serving."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from botocore.config import Config as ClientSettings

from bot.clouds.credentials import aws_session
from bot.clouds.failures import Missing, asking_aws
from bot.clouds.groups import Group, Member, Owner, Template
from bot.config import AwsAccount
from bot.model import Problem
from bot.wording import code, did_you_mean

Json = dict[str, Any]

PARAMETER = "resolve:ssm:"
_SETTINGS = ClientSettings(connect_timeout=5, read_timeout=30, retries={"mode": "standard"})
_UNKNOWN = Template("a deleted launch configuration")
_GOING = ("Terminat", "Detach", "Warmed:Terminat")
_STILL_RUNNING = ("Terminating", "Terminating:Wait", "Terminating:Proceed")


def specifications(raw: Json) -> dict[str, Json]:
    """The launch template for each instance type that the group lists, and under "" for any other.

    Overrides that choose types by their attributes name none. After the first, each is under its template's id.
    """
    if not (mixed := raw.get("MixedInstancesPolicy", {}).get("LaunchTemplate")):
        return {"": raw["LaunchTemplate"]} if "LaunchTemplate" in raw else {}
    found: dict[str, Json] = {}
    for override in mixed.get("Overrides") or [{}]:
        kind, spec = override.get("InstanceType", ""), (mixed | override)["LaunchTemplateSpecification"]
        found[spec["LaunchTemplateId"] if kind in found else kind] = spec
    return found


def balancers(raw: Json) -> list[tuple[str, str]]:
    """Each as its kind of traffic source, and its ARN or name."""
    found = [("elbv2", arn) for arn in raw.get("TargetGroupARNs", ())]
    found += [("elb", name) for name in raw.get("LoadBalancerNames", ())]
    found += [(source.get("Type", ""), source["Identifier"]) for source in raw.get("TrafficSources", ())]
    return list(dict.fromkeys(found))


def with_version(raw: Json, version: str) -> Json:
    """The group's launch template or whole mixed-instances policy, as AWS takes it, at another version."""

    def by_id(holder: Json, key: str = "LaunchTemplateSpecification", version: str | None = None) -> Json:
        if key not in holder:
            return holder
        spec = holder[key]
        return holder | {
            key: {"LaunchTemplateId": spec["LaunchTemplateId"], "Version": version or spec.get("Version", "$Default")}
        }

    if policy := raw.get("MixedInstancesPolicy"):
        mixed = by_id(policy["LaunchTemplate"], version=version)
        mixed["Overrides"] = [by_id(override) for override in mixed.get("Overrides", ())]
        return {"MixedInstancesPolicy": policy | {"LaunchTemplate": mixed}}
    return by_id({"LaunchTemplate": raw["LaunchTemplate"]}, "LaunchTemplate", version)


class AsgReader:
    def __init__(self, account: AwsAccount) -> None:
        self._region = account.region
        self._clients: dict[str, Any] = {}
        self._versions: dict[tuple[str, str], Json] = {}
        self._images: dict[str, str] = {}
        with asking_aws("read Auto Scaling groups"):
            self._session = aws_session(account)

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._session.client(service, config=_SETTINGS)
        return self._clients[service]

    def pages(self, service: str, call: str, key: str, **asked: Any) -> Iterator[Json]:
        """Not every call has a paginator, and any page may be short or empty."""
        while True:
            page = getattr(self.client(service), call)(**asked)
            yield from page.get(key, ())
            if not page.get("NextToken"):
                return
            asked["NextToken"] = page["NextToken"]

    def every_group(self) -> list[Group]:
        with asking_aws("list the Auto Scaling groups"):
            found = list(self._groups(MaxRecords=100))
            asked: Json = {"Versions": ["$Latest", "$Default"], "MaxResults": 200}
            versions = self.pages("ec2", "describe_launch_template_versions", "LaunchTemplateVersions", **asked)
            for version in sorted(versions, key=lambda version: version["VersionNumber"]):
                for alias in ("$Latest", str(version["VersionNumber"]), *["$Default"] * version["DefaultVersion"]):
                    self._versions[version["LaunchTemplateId"], alias] = version
            return [self._group(raw, None, known_only=True) for raw in found]

    def raw(self, name: str) -> Json:
        with asking_aws(f"describe the group {code(name)}"):
            if found := next(self._groups(AutoScalingGroupNames=[name]), None):
                return found
            known = [raw["AutoScalingGroupName"] for raw in self._groups(MaxRecords=100, IncludeInstances=False)]
        raise Missing(f"There is no Auto Scaling group {code(name)} in {self._region}.{did_you_mean(name, known)}")

    def read(self, name: str, version: str | None, health: bool) -> Group:
        raw = self.raw(name)
        if version and not specifications(raw):
            raise Problem(f"{code(name)} uses a launch configuration, which has no versions. Leave out `version=`.")
        self._versions = {key: found for key, found in self._versions.items() if key[1].isdigit()}  # aliases move
        self._images.clear()
        with asking_aws(f"read the instances of {code(name)}"):
            group = self._group(raw, version)
            troubles = self._out_of_balancers(raw, group) if health else {}
        members = (replace(member, trouble=member.trouble or troubles.get(member.id, "")) for member in group.members)
        return replace(group, members=tuple(members))

    def version(self, id: str, version: str) -> Json | None:
        if (id, version) not in self._versions:
            try:
                with asking_aws(f"describe version {code(version)} of the launch template {code(id)}"):
                    answer = self.client("ec2").describe_launch_template_versions(
                        LaunchTemplateId=id, Versions=[version]
                    )
            except Missing:
                return None
            if not answer["LaunchTemplateVersions"]:
                return None
            self._versions[id, version] = answer["LaunchTemplateVersions"][0]
        return self._versions[id, version]

    def _groups(self, **asked: Any) -> Iterator[Json]:
        return self.pages("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", **asked)

    def _group(self, raw: Json, version: str | None, known_only: bool = False) -> Group:
        name = raw["AutoScalingGroupName"]
        saved = self._templates(raw, known_only)
        goal = self._templates(raw | with_version(raw, version), known_only) if version else saved
        instances = list(raw.get("Instances", ()))
        if raw.get("WarmPoolConfiguration"):
            instances += self.pages("autoscaling", "describe_warm_pool", "Instances", AutoScalingGroupName=name)
        staying = {each["InstanceId"]: each for each in instances if not each["LifecycleState"].startswith(_GOING)}
        images = self._launched_images(name) if staying and any(each.image for each in goal.values()) else {}
        tags = {tag["Key"]: tag.get("Value", "") for tag in raw.get("Tags", ())}
        pool = tags.get("eks:nodegroup-name")
        overrides = raw.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {}).get("Overrides") or [{}]
        return Group(
            name=name,
            path=raw["AutoScalingGroupARN"],
            size=raw["DesiredCapacity"],
            goal=tuple(sorted(set(goal.values()))),
            saved=tuple(sorted(set(saved.values()))),
            members=tuple(_member(each, goal, images) for each in staying.values()),
            going=frozenset(each["InstanceId"] for each in instances if each["LifecycleState"] in _STILL_RUNNING),
            limits=(raw["MinSize"], raw["MaxSize"]),
            weights=frozenset(int(each.get("WeightedCapacity", 1)) for each in overrides),
            owner=Owner(tags.get("eks:cluster-name", ""), pool) if pool else None,
            raw=raw,
        )

    def _templates(self, raw: Json, known_only: bool) -> dict[str, Template]:
        if name := raw.get("LaunchConfigurationName"):
            return {"": Template(name, name)}
        return {kind: self._resolved(spec, known_only) for kind, spec in specifications(raw).items()}

    def _resolved(self, spec: Json, known_only: bool) -> Template:
        id, version = spec["LaunchTemplateId"], spec.get("Version", "$Default")
        found = self._versions.get((id, version)) if known_only else self.version(id, version)
        if found is None and known_only:
            return Template(spec.get("LaunchTemplateName") or id, id, version)
        if found is None:
            raise Missing(
                f"The launch template {code(spec.get('LaunchTemplateName', id))} has no version {code(version)}."
            )
        image = found["LaunchTemplateData"].get("ImageId", "")
        image = self._image(image.removeprefix(PARAMETER)) if image.startswith(PARAMETER) else ""
        return Template(found["LaunchTemplateName"], id, str(found["VersionNumber"]), image)

    def _image(self, parameter: str) -> str:
        if parameter not in self._images:
            self._images[parameter] = self.client("ssm").get_parameter(Name=parameter)["Parameter"]["Value"]
        return self._images[parameter]

    def _launched_images(self, name: str) -> dict[str, str]:
        """A group does not say which image its template's parameter named at each launch."""
        own = [{"Name": "tag:aws:autoscaling:groupName", "Values": [name]}]
        reservations = self.pages("ec2", "describe_instances", "Reservations", Filters=own, MaxResults=1000)
        return {each["InstanceId"]: each["ImageId"] for found in reservations for each in found["Instances"]}

    def _out_of_balancers(self, raw: Json, group: Group) -> dict[str, str]:
        troubles = {}
        for kind, name in balancers(raw):
            if kind == "elbv2":
                found = self.client(kind).describe_target_health(TargetGroupArn=name)["TargetHealthDescriptions"]
                states = {each["Target"]["Id"]: each["TargetHealth"] for each in found}
                name = name.split("/")[1]
            elif kind == "elb":
                found = self.client(kind).describe_instance_health(LoadBalancerName=name)["InstanceStates"]
                states = {each["InstanceId"]: each for each in found}
            else:
                continue
            for member in group.in_service:
                state = states.get(member.id, {"State": "not registered"})
                if state["State"] not in ("healthy", "InService") and not _unchecked(state):
                    why = f": {state['Description']}" if state.get("Description") else ""
                    troubles[member.id] = f"{state['State']} in {name}{why}"
        return troubles


def _unchecked(target: Json) -> bool:
    """Its target group has its checks turned off, or gets no traffic from any listener. No verdict will ever come."""
    idle = target.get("Reason") == "Target.NotInUse" and "zone" not in target.get("Description", "").lower()
    return idle or target.get("Reason") == "Target.HealthCheckDisabled"


def _member(instance: Json, goal: Mapping[str, Template], images: Mapping[str, str]) -> Member:
    state, kind = instance["LifecycleState"], instance.get("InstanceType", "")
    spec = instance.get("LaunchTemplate", {})
    id = spec.get("LaunchTemplateId", "")
    wanted = goal.get(kind) or goal.get(id) or goal.get("")
    template = _UNKNOWN
    if spec:
        # One that EC2 does not list yet has only just been launched.
        image = images.get(instance["InstanceId"], wanted.image) if wanted and wanted.image else ""
        template = Template(spec.get("LaunchTemplateName", id), id, spec["Version"], image)
    elif name := instance.get("LaunchConfigurationName"):
        template = Template(name, name)
    warm = state.startswith("Warmed:")
    trouble = state if state != "InService" and not warm else ""
    protected = "protected from scale-in" if instance.get("ProtectedFromScaleIn") and not warm else ""
    return Member(
        id=instance["InstanceId"],
        zone=instance["AvailabilityZone"],
        template=template,
        stale=template != wanted,
        trouble=trouble or ("" if instance["HealthStatus"].lower() == "healthy" else "unhealthy"),
        warm=warm,
        pinned="in Standby" if "Standby" in state else protected,
        weight=int(instance.get("WeightedCapacity", 1)),
        kind=kind,
    )
