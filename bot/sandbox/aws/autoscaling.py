"""The calls that reach Auto Scaling groups. Each method is named for its action; moto answers the rest."""

import time
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from botocore import xform_name
from werkzeug import Response

from bot.sandbox.aws import launching
from bot.sandbox.aws.eks import ACCOUNT
from bot.sandbox.aws.query import Call, Json, Refused, invalid
from bot.sandbox.aws.scaling_group import WARM, Refresh, ScalingGroup
from bot.sandbox.instances import Instance, Weather

_ELSEWHERE = {
    "elasticloadbalancing:DescribeTargetHealth": "elbv2",
    "elasticloadbalancing:DescribeInstanceHealth": "elb",
    "ec2:DescribeInstances": "ec2",
    "ec2:DescribeLaunchTemplateVersions": "ec2",
}
_DEFAULTS = {"HealthCheckType": "EC2", "HealthCheckGracePeriod": 0, "DefaultCooldown": 300}


class AutoScaling:
    def __init__(self) -> None:
        self.weather = Weather()
        self.groups: dict[str, ScalingGroup] = {}
        self.checks_fail = False
        """Target groups cannot tell how new targets are."""

    def answer(self, service: str, action: str, body: bytes) -> Response | None:
        api = service if service == "autoscaling" else _ELSEWHERE.get(f"{service}:{action}")
        if not api or not (method := getattr(self, xform_name(action), None)):
            return None
        call = Call(api, action, body)
        try:
            with self.weather.lock:
                result = method(call.asked)
        except Refused as refusal:
            return refusal.response
        return None if result is NotImplemented else call.answer(result or {})

    def create_auto_scaling_group(self, asked: Json) -> None:
        name = asked["AutoScalingGroupName"]
        if name in self.groups:
            raise Refused("AlreadyExists", f"A group with the name {name} already exists")
        arn = f"arn:aws:autoscaling:{launching.REGION}:{ACCOUNT}:autoScalingGroup:{uuid4()}:autoScalingGroupName/{name}"
        derived = {
            "AutoScalingGroupARN": arn,
            "CreatedTime": datetime.now(UTC),
            "DesiredCapacity": asked["MinSize"],
            "AvailabilityZones": [launching.REGION + "a"],
        }
        self.groups[name] = ScalingGroup(self.weather, _DEFAULTS | derived | asked | launching.source_in(asked))

    def update_auto_scaling_group(self, asked: Json) -> None:
        group, source = self._group(asked), launching.source_in(asked)
        if source and group.active and group.active.desired:
            invalid("An active instance refresh with a desired configuration exists.")
        settings = group.settings | {key: value for key, value in asked.items() if key not in source}
        size = min(max(settings["DesiredCapacity"], settings["MinSize"]), settings["MaxSize"])
        if size != asked.get("DesiredCapacity", size):
            invalid("Desired capacity must be between the specified min size and max size")
        group.settings = settings | {"DesiredCapacity": size}
        group.save_source(source)

    set_desired_capacity = update_auto_scaling_group

    def describe_auto_scaling_groups(self, asked: Json) -> Json:
        wanted = asked.get("AutoScalingGroupNames") or self.groups
        page, token = self._page([self.groups[name] for name in wanted if name in self.groups], asked)
        described = [
            group.settings
            | {
                "Instances": [_described(item) for item in group.instances if item.aside != WARM],
                "SuspendedProcesses": [{"ProcessName": name} for name in sorted(group.suspended)],
            }
            for group in page
        ]
        return {"AutoScalingGroups": described, "NextToken": token}

    def describe_scaling_activities(self, asked: Json) -> Json:
        page, token = self._page(self._group(asked).activities, asked)
        return {"Activities": page, "NextToken": token}

    def terminate_instance_in_auto_scaling_group(self, asked: Json) -> Json:
        for group in self.groups.values():
            for item in group.live:
                if item.name == asked["InstanceId"]:
                    size = group.settings["DesiredCapacity"] - item.weight * asked["ShouldDecrementDesiredCapacity"]
                    if size < group.settings["MinSize"]:
                        invalid("Terminating instance without replacement will violate group's min size constraint.")
                    group.settings["DesiredCapacity"] = size
                    return {"Activity": group.terminate(item, "in response to a user request.")}
        return invalid(f"Instance Id not found - No managed instance found for instance ID: {asked['InstanceId']}")

    def start_instance_refresh(self, asked: Json) -> Json:
        group, preferences = self._group(asked), asked.get("Preferences", {})
        if group.active:
            raise Refused("InstanceRefreshInProgress", "An Instance Refresh is already in progress.")
        refresh = Refresh(preferences, launching.source_in(asked.get("DesiredConfiguration", {})))
        least, most = preferences.get("MinHealthyPercentage"), preferences.get("MaxHealthyPercentage")
        if most and (least is None or most - least > 100 or not 100 <= most <= 200):
            invalid("MaxHealthyPercentage needs a MinHealthyPercentage no more than 100 below it.")
        marks = preferences.get("CheckpointPercentages", [])
        if marks != sorted(set(marks)) or ("CheckpointDelay" in preferences and not marks):
            invalid("CheckpointPercentages must be given, unique and in ascending order.")
        source = refresh.desired or group.source
        if preferences.get("SkipMatching") and (
            "LaunchConfigurationName" in source or launching.uses_parameter(source)
        ):
            invalid("Skip matching is not supported with a launch configuration or a Systems Manager parameter.")
        if preferences.get("AutoRollback") and not _reversible(group, refresh):
            invalid("AutoRollback needs a desired configuration, and a group with a numbered template version.")
        if alarms := launching.ringing(preferences.get("AlarmSpecification", {}).get("Alarms", [])):
            invalid(f"These alarms are missing or not in the OK state: {', '.join(alarms)}")
        group.refreshes.insert(0, refresh)
        return {"InstanceRefreshId": refresh.id}

    def describe_instance_refreshes(self, asked: Json) -> Json:
        wanted = asked.get("InstanceRefreshIds")
        page, token = self._page([r for r in self._group(asked).refreshes if not wanted or r.id in wanted], asked)
        return {"InstanceRefreshes": [refresh.described() for refresh in page], "NextToken": token}

    def cancel_instance_refresh(self, asked: Json) -> Json:
        refresh = self._active(asked)
        refresh.turn("Cancelling", "Cancelled due to user request.")
        return {"InstanceRefreshId": refresh.id}

    def rollback_instance_refresh(self, asked: Json) -> Json:
        refresh = self._active(asked)
        if not _reversible(self._group(asked), refresh):
            raise Refused("IrreversibleInstanceRefresh", "The instance refresh cannot be rolled back.")
        refresh.turn("RollbackInProgress", "Rollback was requested.")
        refresh.resting_until = 0
        return {"InstanceRefreshId": refresh.id}

    def put_lifecycle_hook(self, asked: Json) -> None:
        self._group(asked).hooks.append({"HeartbeatTimeout": 3600} | asked)

    def complete_lifecycle_action(self, asked: Json) -> None:
        held = [item for item in self._group(asked).instances if item.name == asked["InstanceId"] and item.held]
        for item in held or invalid(f"No active Lifecycle Action found with instance ID {asked['InstanceId']}"):
            setattr(item, "left" if item.left else "born", time.monotonic())

    def describe_lifecycle_hooks(self, asked: Json) -> Json:
        return {"LifecycleHooks": self._group(asked).hooks}

    def put_scaling_policy(self, asked: Json) -> None:
        self._group(asked).policies.append(asked)

    def describe_policies(self, asked: Json) -> Json:
        page, token = self._page(self._group(asked).policies, asked)
        return {"ScalingPolicies": page, "NextToken": token}

    def put_scheduled_update_group_action(self, asked: Json) -> None:
        self._group(asked).schedule.append(asked)

    def describe_scheduled_actions(self, asked: Json) -> Json:
        page, token = self._page(self._group(asked).schedule, asked)
        return {"ScheduledUpdateGroupActions": page, "NextToken": token}

    def put_warm_pool(self, asked: Json) -> None:
        self._group(asked).settings["WarmPoolConfiguration"] = asked

    def describe_warm_pool(self, asked: Json) -> Json:
        page, token = self._page(self._group(asked).warm, asked)
        return {"Instances": [_described(item) for item in page], "NextToken": token}

    def suspend_processes(self, asked: Json) -> None:
        self._group(asked).suspended.update(asked["ScalingProcesses"])

    def set_instance_protection(self, asked: Json) -> None:
        if len(asked["InstanceIds"]) > 50:
            invalid("The number of instance ids that may be passed in is limited to 50.")
        if unfit := [item.name for item in self._named(asked) if item.left or item.aside == WARM or not item.booted]:
            invalid(f"The instance {unfit[0]} is not in InService or EnteringStandby or Standby.")
        for item in self._named(asked):
            item.protected = asked["ProtectedFromScaleIn"]

    def enter_standby(self, asked: Json) -> None:
        for item in self._named(asked):
            item.aside = "Standby"
            self._group(asked).settings["DesiredCapacity"] -= asked["ShouldDecrementDesiredCapacity"]

    def describe_target_health(self, asked: Json) -> Json:
        def state(item: Instance) -> Json:
            if item.left or item.serving:
                return {"State": "draining" if item.left else "healthy"}
            if self.checks_fail:
                return {"State": "unavailable", "Reason": "Elb.InternalError"}
            if item.age < 2 * item.seconds:
                return {"State": "initial", "Description": "Initial health checks in progress"}
            return {"State": "unhealthy", "Description": "Health checks failed with these codes: [502]"}

        targets = self._behind("TargetGroupARNs", asked["TargetGroupArn"])
        return {"TargetHealthDescriptions": [{"Target": {"Id": t.name}, "TargetHealth": state(t)} for t in targets]}

    def describe_instance_health(self, asked: Json) -> Json:
        targets = self._behind("LoadBalancerNames", asked["LoadBalancerName"])
        states = [{"InstanceId": t.name, "State": "InService" if t.serving else "OutOfService"} for t in targets]
        return {"InstanceStates": states}

    def describe_instances(self, asked: Json) -> Any:
        """Only for a group's own, which moto has never heard of."""
        filters = {each["Name"]: each["Values"] for each in asked.get("Filters", ())}
        if not (names := filters.get("tag:aws:autoscaling:groupName")):
            return NotImplemented
        found = [item for name, group in self.groups.items() if name in names for item in group.instances]
        page, token = self.weather.paged(found, asked.get("NextToken"), asked.get("MaxResults", 1000))
        reservations = [{"Instances": [{"InstanceId": item.name, "ImageId": item.image}]} for item in page]
        return {"Reservations": reservations, "NextToken": token}

    def describe_launch_template_versions(self, asked: Json) -> Any:
        """Only for the whole account, where moto would cut the list short without a word."""
        if asked.keys() & {"LaunchTemplateId", "LaunchTemplateName"}:
            return NotImplemented
        found = [
            {
                "LaunchTemplateId": template.id,
                "LaunchTemplateName": template.name,
                "VersionNumber": version.number,
                "DefaultVersion": template.is_default(version),
                "LaunchTemplateData": version.data,
            }
            for template in launching.templates()
            for version in dict.fromkeys(map(template.get_version, asked["Versions"]))
        ]
        page, token = self.weather.paged(found, asked.get("NextToken"), asked.get("MaxResults", 200))
        return {"LaunchTemplateVersions": page, "NextToken": token}

    def _group(self, asked: Json) -> ScalingGroup:
        name = asked["AutoScalingGroupName"]
        return self.groups.get(name) or invalid(f"AutoScalingGroup name not found - {name}")

    def _named(self, asked: Json) -> list[Instance]:
        return [item for item in self._group(asked).instances if item.name in asked["InstanceIds"]]

    def _active(self, asked: Json) -> Refresh:
        if refresh := self._group(asked).active:
            return refresh
        raise Refused("ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found.")

    def _behind(self, key: str, balancer: str) -> list[Instance]:
        groups = [group for group in self.groups.values() if balancer in group.settings.get(key, ())]
        return [item for group in groups for item in group.instances if item.booted and not item.aside]

    def _page(self, items: list[Any], asked: Json) -> tuple[list[Any], str | None]:
        if asked.get("MaxRecords", 0) > 100:
            invalid("MaxRecords must be at most 100.")
        return self.weather.paged(items, asked.get("NextToken"), asked.get("MaxRecords", 50))


def _reversible(group: ScalingGroup, refresh: Refresh) -> bool:
    if not refresh.desired or "LaunchConfigurationName" in group.settings:
        return bool(refresh.desired)
    numbered = all(spec["Version"].isdigit() for spec, _ in launching.specifications(group.settings))
    return numbered and not launching.uses_parameter(group.settings)


def _described(item: Instance) -> Json:
    """With no image: AWS gives one only where an override or a new root volume has set it."""
    source = item.source
    if name := source.get("LaunchConfigurationName"):
        source = source if name in launching.configurations() else {}  # AWS forgets one that has been deleted
    state = "Terminating" if item.left else item.aside or ("InService" if item.booted else "Pending")
    return source | {
        "InstanceId": item.name,
        "InstanceType": item.kind,
        "WeightedCapacity": str(item.weight) if item.weight > 1 else None,
        "AvailabilityZone": item.zone,
        "LifecycleState": f"{state}:Wait" if item.held else state,
        "HealthStatus": "Healthy",
        "ProtectedFromScaleIn": item.protected,
    }
