"""An Auto Scaling group and its instance refreshes, modelled on the API reference and the user guide.

moto has no refresh, and reports every instance as launched from the group's current template.
"""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import ceil
from secrets import token_hex
from uuid import uuid4

from bot.sandbox.aws import launching
from bot.sandbox.aws.query import Json
from bot.sandbox.instances import Herd, Instance, Weather, capacity

ACTIVE = ("Pending", "InProgress", "Baking", "Cancelling", "RollbackInProgress")
WARM = "Warmed:Stopped"


@dataclass
class Refresh:
    preferences: Json
    desired: Json
    id: str = field(default_factory=lambda: str(uuid4()))
    status: str = "Pending"
    reason: str = ""
    began: float = field(default_factory=time.monotonic)
    moved: float = field(default_factory=time.monotonic)
    """When it last got anywhere."""
    resting_until: float = 0
    total: int = 0
    left: int = 0
    passed: int = 0
    """The last checkpoint."""

    @property
    def percent(self) -> int:
        return 100 * (self.total - self.left) // self.total if self.total else 0

    def turn(self, status: str, reason: str = "") -> None:
        self.status, self.reason, self.moved = status, reason, time.monotonic()

    def described(self) -> Json:
        return {
            "InstanceRefreshId": self.id,
            "Status": self.status,
            "StatusReason": self.reason or None,
            "PercentageComplete": self.percent,
            "InstancesToUpdate": self.left,
            "Preferences": self.preferences,
            "DesiredConfiguration": self.desired or None,
        }


class ScalingGroup(Herd):
    def __init__(self, weather: Weather, settings: Json) -> None:
        super().__init__(weather)
        self.settings = settings
        self.refreshes: list[Refresh] = []
        """Newest first, like the activities."""
        self.activities: list[Json] = []
        self.hooks: list[Json] = []
        self.policies: list[Json] = []
        """Listed and never acted on, like the schedule."""
        self.schedule: list[Json] = []
        self.suspended: set[str] = set()
        self.patience = 3600.0
        """How long a refresh may get nowhere before it fails."""
        self._next_launch = 0.0

    @property
    def active(self) -> Refresh | None:
        return next((refresh for refresh in self.refreshes[:1] if refresh.status in ACTIVE), None)

    @property
    def warm(self) -> list[Instance]:
        return [item for item in self.instances if item.aside == WARM and not item.left]

    @property
    def source(self) -> Json:
        """While a refresh runs, even scaling out uses its desired configuration."""
        refresh = self.active
        if refresh and refresh.desired and refresh.status != "RollbackInProgress":
            return refresh.desired
        return {key: self.settings[key] for key in launching.SOURCES if key in self.settings}

    def save_source(self, source: Json) -> None:
        if source:
            self.settings = {k: v for k, v in self.settings.items() if k not in launching.SOURCES} | source

    def terminate(self, item: Instance, why: str) -> Json:
        item.end(after=self._hook_seconds("TERMINATING"))
        return self._note(f"Terminating EC2 instance: {item.name}", f"an instance was taken out of service {why}")

    def steer(self) -> None:
        for item in self.live:
            if item.age > 2 * item.seconds + self.settings["HealthCheckGracePeriod"] and not self._healthy(item):
                self.terminate(item, "in response to an ELB system health check failure.")
        refresh = self.active
        wanted = self.settings["DesiredCapacity"] + (self._advance(refresh) if refresh else 0)
        while capacity(self.live) < wanted and self._launch(from_pool=not refresh):
            pass
        if capacity(self.live) > wanted and "Terminate" not in self.suspended:
            self._scale_in(wanted, refreshing=bool(refresh))
        while len(self.warm) < self.settings.get("WarmPoolConfiguration", {}).get("MinSize", 0) and self._launch(WARM):
            pass

    def _scale_in(self, wanted: int, refreshing: bool) -> None:
        """The default termination policy takes the oldest template first, whether or not the newest serves."""
        for item in sorted(self.live, key=lambda i: (refreshing and self._ready(i), self._matches(i), i.born)):
            if not item.protected and capacity(self.live) - item.weight >= wanted:
                self.terminate(item, "in response to a difference between desired and actual capacity.")

    def _hook_seconds(self, transition: str) -> float:
        return sum(hook["HeartbeatTimeout"] for hook in self.hooks if hook["LifecycleTransition"].endswith(transition))

    def _advance(self, refresh: Refresh) -> int:
        """Returns how much the refresh wants above the desired capacity."""
        now, preferences = time.monotonic(), refresh.preferences
        if refresh.status in ("Pending", "Cancelling"):
            if now - refresh.moved < self.weather.seconds:
                return max(0, capacity(self.live) - self.settings["DesiredCapacity"])
            refresh.turn("InProgress" if refresh.status == "Pending" else "Cancelled")
            return 0
        back = refresh.status == "RollbackInProgress"
        if not back and (alarms := launching.ringing(preferences.get("AlarmSpecification", {}).get("Alarms", []))):
            return self._fail(refresh, f"The following alarms are in the ALARM state: {', '.join(alarms)}.")
        if now < refresh.resting_until or "InstanceRefresh" in self.suspended:
            refresh.moved = now
            return 0
        if refresh.status == "Baking":
            self.save_source(refresh.desired)
            refresh.turn("Successful")
            return 0
        old = [item for item in self.instances if not item.left and self._due(item, refresh)]
        refresh.total, refresh.left = max(refresh.total, len(old)), len(old)
        held = any(item.held for item in self.instances)
        if not old and not held and capacity(filter(self._ready, self.live)) >= self.settings["DesiredCapacity"]:
            refresh.turn("RollbackSuccessful" if back else "Baking", refresh.reason if back else "")
            refresh.resting_until = now + preferences.get("BakeTime", 0)
            return 0
        if now - refresh.moved > self.patience:
            return self._fail(refresh, "The refresh could not replace instances, or new ones did not become healthy.")
        reached = [mark for mark in preferences.get("CheckpointPercentages", ()) if mark <= refresh.percent]
        if reached and refresh.passed < reached[-1] < 100 and not back:
            refresh.passed, refresh.resting_until = reached[-1], now + preferences.get("CheckpointDelay", 3600)
            refresh.reason = "Waiting for checkpoint delay before continuing."
            return 0
        return self._replace(refresh, old)

    def _replace(self, refresh: Refresh, old: list[Instance]) -> int:
        preferences, size = refresh.preferences, self.settings["DesiredCapacity"]
        floor = ceil(size * preferences.get("MinHealthyPercentage", 90) / 100)
        room = ceil(size * preferences.get("MaxHealthyPercentage", 100) / 100) - size
        if floor >= size and not room:  # both bounds cannot hold, and by default it is the lower that gives
            floor, room = (floor, 1) if "MaxHealthyPercentage" in preferences else (size - 1, 0)
        free = [item for item in old if not item.protected and item.aside != "Standby"]
        in_service = [item for item in free if not item.aside]
        if refresh.status == "InProgress":
            refresh.reason = "" if free or not old else "Waiting for protected or Standby instances."
        for item in sorted(in_service or free, key=self._ready):
            spare = not self._ready(item) or capacity(filter(self._ready, self.live)) - item.weight >= floor
            if spare and "Terminate" not in self.suspended:
                self.terminate(item, "in response to an instance refresh.")
                refresh.moved = time.monotonic()
                return min(room, len(in_service) - 1) if in_service else 0
        return min(room, len(in_service))

    def _fail(self, refresh: Refresh, reason: str) -> int:
        if refresh.status == "RollbackInProgress":
            refresh.turn("RollbackFailed", reason)
        else:
            refresh.turn("RollbackInProgress" if refresh.preferences.get("AutoRollback") else "Failed", reason)
            refresh.resting_until = 0
        return 0

    def _due(self, item: Instance, refresh: Refresh) -> bool:
        if item.protected and refresh.preferences.get("ScaleInProtectedInstances") == "Ignore":
            return False
        if refresh.preferences.get("SkipMatching") or refresh.status == "RollbackInProgress":
            return not self._matches(item)
        return item.born < refresh.began

    def _matches(self, item: Instance) -> bool:
        return any((item.source, item.kind) == choice[:2] for choice in launching.choices(self.source))

    def _healthy(self, item: Instance) -> bool:
        """Unless it is told to ask the load balancer, a group takes any running instance for a healthy one."""
        heeds = "ELB" in self.settings["HealthCheckType"] and "HealthCheck" not in self.suspended
        return item.serving or not heeds

    def _ready(self, item: Instance) -> bool:
        usual: float = self.settings[
            "DefaultInstanceWarmup" if "DefaultInstanceWarmup" in self.settings else "HealthCheckGracePeriod"
        ]
        warmup: float = self.active.preferences.get("InstanceWarmup", usual) if self.active else usual
        return item.age >= item.seconds + warmup and self._healthy(item) and not item.aside

    def _launch(self, aside: str = "", from_pool: bool = False) -> bool:
        if "Launch" in self.suspended or not self.launches_left or time.monotonic() < self._next_launch:
            return False
        if from_pool and self.warm:
            woken = self.warm[0]
            woken.aside, woken.born = "", time.monotonic()
            return True
        choices = launching.choices(self.source)
        source, kind, image = choices[len(self.instances) % len(choices)]
        zone, name = self.emptiest(self.settings["AvailabilityZones"]), f"i-0{token_hex(8)}"
        if kind in self.weather.out_of_stock:
            failure = f"We currently do not have sufficient {kind} capacity in {zone}. Launching EC2 instance failed."
            self._note("Launching a new EC2 instance", "an instance was started", failure)
            self._next_launch = time.monotonic() + 2 * self.weather.seconds
            return False
        item = Instance(name, zone, kind, image, f"aws:///{zone}/{name}", source, self.weather.seconds, aside=aside)
        item.protected = self.settings.get("NewInstancesProtectedFromScaleIn", False)
        item.weight = launching.weight(self.source, kind)
        item.born += self._hook_seconds("LAUNCHING")
        self.add(item)
        self._note(f"Launching a new EC2 instance: {name}", "an instance was started.")
        return True

    def _note(self, description: str, cause: str, failure: str | None = None) -> Json:
        now = datetime.now(UTC)
        activity = {
            "ActivityId": str(uuid4()),
            "AutoScalingGroupName": self.settings["AutoScalingGroupName"],
            "Description": description,
            "Cause": f"At {now:%Y-%m-%dT%H:%M:%SZ} {cause}",
            "StartTime": now,
            "StatusCode": "Failed" if failure else "Successful",
            "StatusMessage": failure,
            "Progress": 100,
        }
        self.activities.insert(0, activity)
        return activity
