"""An Auto Scaling group, through boto3."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

from bot.clouds.asg_prospect import prospect
from bot.clouds.asg_reading import AsgReader, Json, with_version
from bot.clouds.failures import Missing, asking_aws
from bot.clouds.groups import Group, Limits, Member, Order, Prospect, Rollout, Template
from bot.config import AwsAccount
from bot.wording import code

_STATES: dict[str, Any] = {
    "Baking": "baking",
    "Cancelling": "cancelling",
    "RollbackInProgress": "rolling back",
    "Successful": "done",
    "Failed": "failed",
    "RollbackFailed": "failed",
    "Cancelled": "cancelled",
    "RollbackSuccessful": "rolled back",
}
_RECENT = 20
_MOST_PROTECTED_AT_ONCE = 50


class Asg:
    def __init__(self, account: AwsAccount, name: str) -> None:
        self._name = name
        self._aws = AsgReader(account)

    def read(self, version: str | None = None, *, health: bool = True) -> Group:
        return self._aws.read(self._name, version, health)

    def prospect(self, group: Group) -> Prospect:
        return prospect(self._aws, group)

    def failures(self) -> dict[str, str]:
        found = {}
        for activity in islice(self._list("describe_scaling_activities", "Activities"), _RECENT):
            if activity["StatusCode"] in ("Failed", "Cancelled"):
                found[activity["ActivityId"]] = activity.get("StatusMessage") or activity["Description"]
            elif "health check" in (cause := activity["Cause"]):
                found[activity["ActivityId"]] = cause[max(0, cause.find("an instance")) :]
        return found

    def alarms(self, names: Sequence[str]) -> dict[str, str]:
        if not names:
            return {}
        with asking_aws("describe the alarms"):
            pages = self._aws.client("cloudwatch").get_paginator("describe_alarms")
            found = pages.paginate(AlarmNames=list(names), AlarmTypes=["MetricAlarm", "CompositeAlarm"])
            states = {
                alarm["AlarmName"]: alarm["StateValue"]
                for alarm in found.search("[MetricAlarms, CompositeAlarms][]")
                if alarm
            }
        return {name: states.get(name, "missing") for name in names if states.get(name) != "OK"}

    def rollouts(self) -> Iterator[Rollout]:
        for refresh in self._refreshes():
            asked = refresh.get("Preferences", {})
            rest = max(
                asked.get("BakeTime", 0), asked.get("CheckpointDelay", 3600 * bool(asked.get("CheckpointPercentages")))
            )
            reason = refresh.get("RollbackDetails", {}).get("RollbackReason") or refresh.get("StatusReason", "")
            yield Rollout(refresh["InstanceRefreshId"], _STATES.get(refresh["Status"], "running"), reason, rest)

    def bookmark(self) -> Any:
        return next((rollout.id for rollout in self.rollouts()), "")

    def started(self, order: Order, bookmark: Any) -> str | None:
        """A refresh has no token or tag. Ours is the very next after the bookmark, and has exactly our preferences."""
        newer = list(takewhile(lambda refresh: refresh["InstanceRefreshId"] != bookmark, self._refreshes()))
        found = newer[-1].get("Preferences", {}) if newer else {}
        same = all((found.get(key) or None) == (value or None) for key, value in _preferences(order).items())
        return newer[-1]["InstanceRefreshId"] if same else None

    def start(self, order: Order, bookmark: Any) -> str:
        # AWS saves a desired configuration onto the group, and Terraform would see it: give one only for `version=`.
        desired = (
            {"DesiredConfiguration": with_version(self._aws.raw(self._name), order.version)} if order.version else {}
        )
        answer = self._call("start a refresh of", "start_instance_refresh", Preferences=_preferences(order), **desired)
        return str(answer["InstanceRefreshId"])

    def end(self, id: str, order: Order, bookmark: Any) -> None:
        """Cancelling takes no id, and hits whichever refresh is active."""
        latest = next(self.rollouts(), None)
        if latest and latest.id == id and latest.active and latest.state != "cancelling":
            with suppress(Missing):
                self._call("cancel the refresh of", "cancel_instance_refresh")

    def point_at(self, template: Template) -> None:
        source: Json = {"LaunchConfigurationName": template.ref}
        if template.version:
            source = with_version(self._aws.raw(self._name), template.version)
            mixed = source.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
            (source.get("LaunchTemplate") or mixed["LaunchTemplateSpecification"])["LaunchTemplateId"] = template.ref
        self._call("change the template of", "update_auto_scaling_group", **source)

    def set_limits(self, limits: Limits) -> None:
        self._call("change the limits of", "update_auto_scaling_group", MinSize=limits[0], MaxSize=limits[1])

    def resize(self, size: int) -> None:
        self._call("resize", "set_desired_capacity", DesiredCapacity=size)

    def protect(self, members: Sequence[Member], on: bool) -> None:
        for first in range(0, len(members), _MOST_PROTECTED_AT_ONCE):
            ids = [member.id for member in members[first : first + _MOST_PROTECTED_AT_ONCE]]
            self._call(
                "set scale-in protection in", "set_instance_protection", InstanceIds=ids, ProtectedFromScaleIn=on
            )

    def retire(self, members: Sequence[Member]) -> None:
        for member in members:
            self._terminate(member, shrink=True)

    def recreate(self, member: Member) -> None:
        self._terminate(member, shrink=False)

    def _terminate(self, member: Member, shrink: bool) -> None:
        with asking_aws(f"terminate {code(member.id)}"):
            self._aws.client("autoscaling").terminate_instance_in_auto_scaling_group(
                InstanceId=member.id, ShouldDecrementDesiredCapacity=shrink
            )

    def _refreshes(self) -> Iterator[Json]:
        return self._list("describe_instance_refreshes", "InstanceRefreshes")

    def _list(self, call: str, key: str) -> Iterator[Json]:
        with asking_aws(f"report on {code(self._name)}"):
            yield from self._aws.pages("autoscaling", call, key, AutoScalingGroupName=self._name, MaxRecords=_RECENT)

    def _call(self, to: str, call: str, **asked: Any) -> Any:
        with asking_aws(f"{to} {code(self._name)}"):
            return getattr(self._aws.client("autoscaling"), call)(AutoScalingGroupName=self._name, **asked)


def _preferences(order: Order) -> Json:
    """By default AWS terminates first. A floor of 100% makes it launch first, even for a group of one."""
    preferences: Json = {
        "MinHealthyPercentage": 100,
        "MaxHealthyPercentage": 100 + min(100, max(1, 100 * order.surge // max(1, order.size))),
        "SkipMatching": not order.everything,
        "AutoRollback": order.auto_rollback,
        "ScaleInProtectedInstances": "Wait",
        "StandbyInstances": "Wait",
    }
    if order.warmup_seconds:
        preferences["InstanceWarmup"] = order.warmup_seconds
    if order.checkpoints:  # unless the last is 100, AWS stops there and calls it success
        preferences |= {"CheckpointPercentages": [*order.checkpoints, 100], "CheckpointDelay": order.checkpoint_seconds}
    if order.bake_seconds:
        preferences["BakeTime"] = order.bake_seconds
    if order.alarms:
        preferences["AlarmSpecification"] = {"Alarms": list(order.alarms)}
    return preferences
