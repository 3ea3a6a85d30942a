"""Both clouds behind one set of verbs, as someone with a console would use them. The group is `web` in `main`."""

from base64 import b64encode

import requests

from bot.config import Config
from bot.sandbox.offline import OFFLINE
from commands import refresh

SECRET = "CANARY-hunter2"
TARGETS = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/73e2d6bc24d8a067"


class Cloud:
    def __init__(self, server):
        self.server, self.door, self.clusters = server, server.door, {}
        self.weather.seconds = 0.05

    def settings(self, stall_seconds=60):
        return {"accounts": {"main": self.account | {"stall_seconds": stall_seconds}}, "clusters": self.clusters}

    def config(self, **settings):
        return Config.model_validate(self.settings(**settings))

    def images(self):
        with self.weather.lock:
            return sorted(item.image for item in self.group.live)

    def names(self):
        with self.weather.lock:
            return {item.name for item in self.group.live}

    @property
    def lowest(self):
        """The fewest instances that ever answered, by the stand-in's own count."""
        return min(self.group.served)

    def let_launch(self, number=float("inf")):
        self.group.launches_left = number

    def stale_group(self, size=3, image="image-2", **settings):
        self.add_group(size, **settings)
        self.release(image)
        self.door.calls.clear()


class AwsCloud(Cloud):
    command, describe = refresh.ASG, "autoscaling:DescribeAutoScalingGroups"
    kind = "t3.small"

    def __init__(self, server):
        self.weather, self.account = server.scaling.weather, {"provider": "aws", "region": "us-east-1"}
        self.scaling, self.ec2 = server.client("autoscaling"), server.client("ec2")
        super().__init__(server)

    @property
    def group(self):
        return self.server.scaling.groups["web"]

    def data(self, image):
        script = b64encode(f"start {image} {SECRET}".encode()).decode()
        return {"ImageId": image, "InstanceType": self.kind, "UserData": script}

    def add_group(self, size=3, name="web", heeds=True, version="$Latest", image="image-1", **settings):
        """Unless it `heeds` its load balancer, the group takes any running instance for healthy."""
        self.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=self.data(image))
        usual = {
            "MinSize": min(1, size),
            "MaxSize": 2 * size + 2,
            "DesiredCapacity": size,
            "AvailabilityZones": ["us-east-1a", "us-east-1b"],
            "TargetGroupARNs": [TARGETS],
            "HealthCheckType": "ELB" if heeds else "EC2",
        }
        if not settings.keys() & {"LaunchConfigurationName", "MixedInstancesPolicy"}:
            usual["LaunchTemplate"] = {"LaunchTemplateName": name, "Version": version}
        self.scaling.create_auto_scaling_group(AutoScalingGroupName=name, **usual | settings)
        self.server.scaling.groups[name].settle()

    def release(self, image, name="web"):
        self.ec2.create_launch_template_version(LaunchTemplateName=name, LaunchTemplateData=self.data(image))

    def resize(self, size):
        """Whatever its limits."""
        least, most = (self.group.settings[limit] for limit in ("MinSize", "MaxSize"))
        limits = {"MinSize": min(least, size), "MaxSize": max(most, size)}
        self.scaling.update_auto_scaling_group(AutoScalingGroupName="web", DesiredCapacity=size, **limits)

    def add_hook(self, transition):
        self.scaling.put_lifecycle_hook(
            AutoScalingGroupName="web",
            LifecycleHookName=transition.lower(),
            LifecycleTransition=f"autoscaling:EC2_INSTANCE_{transition}",
        )

    def held(self):
        with self.weather.lock:
            return [item for item in self.group.instances if item.held]

    def roll_by_hand(self):
        self.scaling.start_instance_refresh(AutoScalingGroupName="web", Preferences={"InstanceWarmup": 600})

    @property
    def rolling(self):
        return bool(self.group.active)

    def declared(self):
        """What Terraform would compare."""
        return dict(self.group.settings)


class GoogleCloud(Cloud):
    command, describe = refresh.MIG, "compute.instanceGroupManagers.get"
    kind = "e2-small"

    def __init__(self, server):
        self.weather = server.compute.weather
        self.account = {"provider": "gcp", "project": server.project, "api_endpoint": server.url}
        self.project, self.place = f"projects/{server.project}", "zones/us-central1-a"
        super().__init__(server)

    def call(self, method, path, body=None):
        answer = requests.request(
            method,
            f"{self.server.url}/compute/v1/{self.project}/{path}",
            json=body,
            headers={"Authorization": f"Bearer {OFFLINE['GOOGLE_OAUTH_ACCESS_TOKEN']}"},
        )
        assert answer.ok, answer.text
        return answer.json()["targetLink"]

    def path(self, name="web"):
        return f"{self.place}/instanceGroupManagers/{name}"

    @property
    def group(self):
        return self.server.compute.groups[f"{self.project}/{self.path()}"]

    def template(self, image, name="web"):
        properties = {
            "machineType": self.kind,
            "disks": [{"initializeParams": {"sourceImage": f"projects/acme/global/images/{image}"}}],
            "metadata": {"items": [{"key": "startup-script", "value": f"start {image} {SECRET}"}]},
        }
        return self.call("POST", "global/instanceTemplates", {"name": f"{name}-{image}", "properties": properties})

    def add_group(self, size=3, name="web", heeds=True, **settings):
        check = self.call("POST", "global/healthChecks", {"name": name})
        usual = {
            "name": name,
            "baseInstanceName": name,
            "targetSize": size,
            "versions": [{"instanceTemplate": self.template("image-1", name)}],
            "autoHealingPolicies": [{"healthCheck": check}] if heeds else [],
            "listManagedInstancesResults": "PAGINATED",
        }
        link = self.call("POST", f"{self.place}/instanceGroupManagers", usual | settings)
        backend = {"group": link.replace("instanceGroupManagers", "instanceGroups")}
        self.call("POST", "global/backendServices", {"name": name, "backends": [backend], "healthChecks": [check]})
        self.server.compute.groups[f"{self.project}/{self.path(name)}"].settle()

    def release(self, image, name="web"):
        self.call("PATCH", self.path(name), {"versions": [{"instanceTemplate": self.template(image, name)}]})

    def resize(self, size):
        self.call("POST", f"{self.path()}/resize?size={size}")

    def roll_by_hand(self):
        self.group.lag = 600
        self.call("PATCH", self.path(), {"updatePolicy": {"type": "PROACTIVE", "maxSurge": {"fixed": 2}}})

    @property
    def rolling(self):
        return self.group.settings["updatePolicy"]["type"] == "PROACTIVE"

    def declared(self):
        return {key: value for key, value in self.group.settings.items() if key != "fingerprint"}
