"""Both clouds behind one set of verbs, as someone with a console would use them."""

from typing import ClassVar

from google.cloud.container_v1 import ClusterManagerClient
from google.oauth2.credentials import Credentials

from bot.config import Config
from bot.sandbox.kube.manifests import shop
from bot.sandbox.kube.servers import wait_until

SHOP = 8  # its pods, less the DaemonSet's
TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop/1"


class Cloud:
    """The cluster is `prod` in the config, and `prod-1` in its cloud."""

    def __init__(self, server, fleet):
        self.server, self.fleet, self.cluster, self.door = server, fleet, fleet.plane, server.door

    def settings(self, **cluster):
        return {"accounts": {"main": self.account}, "clusters": {"prod": self.entry | {"soak_seconds": 0} | cluster}}

    def config(self, **cluster):
        return Config.model_validate(self.settings(**cluster))

    def nodes(self, pool):
        return [node["metadata"]["name"] for node in self.cluster.all("Node", f"{self.label}={pool}")]

    def pods(self, pool):
        return self.cluster.pods_on(self.nodes(pool))

    def with_shop(self, name="workers", **pool):
        self.add_pool(name, **pool)
        self.run_shop()

    def run_shop(self):
        self.cluster.run(*shop())

    def leftovers(self):
        """Every cordon, annotation, label and probe of secondkey's."""
        found = [f"cordon {n['metadata']['name']}" for n in self.cluster.all("Node") if n["spec"].get("unschedulable")]
        for item in (*self.cluster.all("Node"), *self.cluster.all("Pod")):
            about = item["metadata"]
            words = [*about.get("annotations", ()), *about.get("labels", ()), about.get("namespace", "")]
            if "deletionTimestamp" not in about:
                found += [f"{word} {about['name']}" for word in words if "secondkey" in word or "scale-down" in word]
        return found

    def await_pool(self, name):
        wait_until(lambda: self.pools[name].machines.phase == "running", f"the pool {name}")
        self.door.calls.clear()


class EksCloud(Cloud):
    label = "eks.amazonaws.com/nodegroup"
    small, usual, other = "t3.small", "m5.large", "m6i.large"
    create, delete, describe = "eks:CreateNodegroup", "eks:DeleteNodegroup", "eks:DescribeNodegroup"
    not_spot: ClassVar = {"eks.amazonaws.com/capacityType": "ON_DEMAND"}

    def __init__(self, server, fleet):
        super().__init__(server, fleet)
        self.managed = server.add_cluster("prod-1", fleet)
        self.account = {"provider": "aws", "region": "us-east-1"}
        self.entry = {"provider": "eks", "account": "main", "name": "prod-1"}
        self.sdk = server.client("eks")

    @property
    def pools(self):
        return self.managed.groups

    def add_pool(self, name, size=3, most=6, marks=None, **settings):
        usual = {} if "launchTemplate" in settings else {"instanceTypes": [self.usual]}
        self.sdk.create_nodegroup(
            clusterName="prod-1",
            nodegroupName=name,
            nodeRole="arn:aws:iam::123456789012:role/eks-node",
            subnets=["subnet-0a", "subnet-0b"],
            scalingConfig={"minSize": 1, "maxSize": most, "desiredSize": size},
            **usual | settings | ({"tags": marks} if marks else {}),
        )
        self.await_pool(name)

    def scaling_group(self, pool, **settings):
        """Gives the Auto Scaling group behind a pool what EKS knows nothing of, and returns its name."""
        name = self.pools[pool].settings["resources"]["autoScalingGroups"][0]["name"]
        scaling = self.server.client("autoscaling")
        scaling.create_launch_configuration(LaunchConfigurationName=name, ImageId="ami-0123", InstanceType="m5.large")
        scaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            LaunchConfigurationName=name,
            MinSize=0,
            MaxSize=0,
            AvailabilityZones=["us-east-1a"],
            **settings,
        )
        return name

    def limits(self, name):
        scaling = self.pools[name].settings["scalingConfig"]
        return scaling["minSize"], scaling["maxSize"]


class GkeCloud(Cloud):
    label = "cloud.google.com/gke-nodepool"
    small, usual, other = "e2-standard-1", "e2-standard-2", "n2-standard-2"
    create = delete = "container.clusters.update"
    describe = "container.clusters.get"
    not_spot: ClassVar = {"cloud.google.com/gke-provisioning": "standard"}

    def __init__(self, server, fleet, location="us-central1-a"):
        super().__init__(server, fleet)
        self.managed = server.add_cluster("prod-1", location, fleet)
        self.account = {"provider": "gcp", "project": server.project, "api_endpoint": server.url}
        self.entry = {"provider": "gke", "account": "main", "location": location, "name": "prod-1"}
        self.path = f"projects/{server.project}/locations/{location}/clusters/prod-1"
        self.sdk = ClusterManagerClient(
            credentials=Credentials("console"), transport="rest", client_options={"api_endpoint": server.url}
        )

    @property
    def pools(self):
        return self.managed.pools

    def add_pool(self, name, size=3, most=6, marks=None, config=None, **settings):
        pool = {
            "name": name,
            "initial_node_count": size,
            "autoscaling": {"enabled": True, "min_node_count": 1, "max_node_count": most},
            "config": {"machine_type": self.usual, "resource_labels": marks or {}, **(config or {})},
        }
        self.sdk.create_node_pool(parent=self.path, node_pool=pool | settings)
        self.await_pool(name)

    def limits(self, name):
        scaling = self.pools[name].settings["autoscaling"]
        return scaling["minNodeCount"], scaling["maxNodeCount"]
