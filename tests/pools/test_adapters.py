"""The pool interface, through the real SDKs."""

import json

import pytest
import trustme

from bot.clouds.clusters import cluster_endpoint, cluster_pools
from bot.clouds.failures import Missing, TryAgain
from bot.clouds.pools import Changes, owner_marked_by
from bot.kube.api import connect
from bot.model import Problem
from bot.sandbox.kube.servers import wait_until
from tests.pools.clouds import GkeCloud
from tests.shipped import shipped_permissions

pytestmark = pytest.mark.xdist_group("pools")


def copy(cloud, **changes):
    """Copy `old` to `new`, and give the blueprint and both pools' settings as the cloud holds them."""
    pools = cluster_pools(cloud.config(), "prod")
    blueprint = pools.copy_of("old", "new", Changes(**changes))
    pools.create(blueprint, blueprint.size, {})
    cloud.await_pool("new")
    return blueprint, cloud.pools["old"].described(), cloud.pools["new"].described()


def differing(old, new):
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def template(eks, **data):
    ec2 = eks.server.client("ec2")
    ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData={"KeyName": "first"})
    ec2.create_launch_template_version(LaunchTemplateName="nodes", LaunchTemplateData=data)
    return {"name": "nodes", "version": "2"}


def test_the_cluster_accepts_the_clouds_token(cloud):
    cloud.add_pool("old", size=2)
    with connect(cloud.config(), "prod") as api:
        assert len(api.list("/api/v1/nodes", dict)[0]) == 2


def test_an_eks_token_opens_only_its_own_cluster(eks):
    other = eks.server.add_cluster("staging", eks.fleet)
    token = cluster_endpoint(eks.config(), "prod").token()
    assert eks.managed.accepts(token)
    assert not other.accepts(token)


def test_an_expired_eks_token_has_a_fresh_successor(eks):
    token = cluster_endpoint(eks.config(), "prod").token
    first, eks.managed.token_seconds = token(), 1
    wait_until(lambda: not eks.managed.accepts(first), "the token to expire")
    wait_until(lambda: eks.managed.accepts(token()), "a fresh token", seconds=10)


def test_a_service_account_gets_a_new_token_each_time(gke, tmp_path, monkeypatch):
    key = trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode()
    account = {"type": "service_account", "client_email": "bot@acme.test", "private_key": key, "project_id": "acme"}
    (tmp_path / "key.json").write_text(json.dumps(account | {"token_uri": f"{gke.server.url}/token"}))
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
    endpoint = cluster_endpoint(gke.config(), "prod")
    tokens = {endpoint.token(), endpoint.token()}
    assert len(tokens) == 2
    assert tokens <= gke.server.tokens


def test_pools_are_listed_across_pages(eks):
    for name in "abcde":
        eks.add_pool(name, size=1)
    assert cluster_pools(eks.config(), "prod").names() == list("abcde")


def test_a_missing_cluster_does_not_read_as_a_deleted_pool(cloud):
    assert cluster_pools(cloud.config(), "prod").get("old") is None
    with pytest.raises(Missing):
        cluster_pools(cloud.config(name="typo"), "prod").get("old")


def test_a_denied_call_names_the_shipped_policy(cloud):
    cloud.door.refuse(cloud.describe, 403)
    with pytest.raises(Problem, match=r"`config/(aws-policy\.json|gcp-role\.yaml)`"):
        cluster_pools(cloud.config(), "prod").get("old")


def test_an_eks_copy_keeps_every_setting(eks):
    eks.add_pool(
        "old",
        marks={"team": "shop", "ManagedBy": "Terraform"},
        instanceTypes=["m5.large", "m5a.large"],
        capacityType="SPOT",
        diskSize=80,
        labels={"tier": "web"},
        taints=[{"key": "web", "value": "yes", "effect": "NO_SCHEDULE"}],
        remoteAccess={"ec2SshKey": "ops"},
        updateConfig={"maxUnavailablePercentage": 25},
        nodeRepairConfig={"enabled": True},
        warmPoolConfig={"enabled": True, "minSize": 1},
        releaseVersion="1.34.0-20260101",
    )
    eks.pools["old"].machines.resize(4)
    eks.await_pool("old")
    blueprint, old, new = copy(eks)
    identity = {"nodegroupName", "nodegroupArn", "createdAt", "resources", "clientRequestToken"}
    assert differing(old, new) == identity | {"tags"}
    assert new["tags"] == {"team": "shop"}
    assert len(eks.nodes("new")) == 4
    assert blueprint.diff == ("~ nodegroupName = old -> new",)


def test_an_eks_copy_pins_the_template_version_and_leaves_it_the_image(eks):
    eks.add_pool("old", launchTemplate=template(eks, ImageId="ami-0123", InstanceType="m5.xlarge"))
    _, old, new = copy(eks)
    assert new["launchTemplate"] == old["launchTemplate"]
    assert (new["launchTemplate"]["version"], new["releaseVersion"]) == ("2", "ami-0123")
    with pytest.raises(Problem, match=r"`type=` and `disk=` cannot be set here.*launch template `nodes`"):
        copy(eks, type="m6i.large", disk=50)


def test_an_eks_copy_says_that_it_upgrades_a_lagging_group(eks):
    eks.add_pool("old")
    eks.managed.version = "1.35"
    blueprint, _, new = copy(eks)
    assert new["version"] == "1.35"
    assert "Kubernetes 1.35, up from 1.34" in blueprint.cautions[0]


def test_an_image_that_the_clusters_version_lacks_is_refused(eks):
    eks.add_pool("old", amiType="AL2_x86_64")
    with pytest.raises(Problem, match="no Amazon Linux 2 image"):
        copy(eks)


def test_an_eks_copy_names_what_it_cannot_take_along(eks):
    eks.add_pool("old")
    theirs = ["eks:nodegroup-name", "kubernetes.io/cluster/prod-1", "k8s.io/cluster-autoscaler/enabled"]
    keys = [*theirs, "cost-centre", "k8s.io/cluster-autoscaler/node-template/label/tier"]
    behind = eks.scaling_group("old", Tags=[{"Key": key, "Value": "any"} for key in keys])
    scaling = eks.server.client("autoscaling")
    scaling.suspend_processes(AutoScalingGroupName=behind, ScalingProcesses=["AZRebalance"])
    for hook in ("flush-logs", "Terminate-LC-Hook"):
        scaling.put_lifecycle_hook(
            AutoScalingGroupName=behind,
            LifecycleHookName=hook,
            LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING",
        )
    scaling.put_scaling_policy(AutoScalingGroupName=behind, PolicyName="on-cpu")
    for action in ("mornings", "nights"):
        scaling.put_scheduled_update_group_action(AutoScalingGroupName=behind, ScheduledActionName=action)
    eks.door.calls.clear()
    [caution] = copy(eks)[0].cautions
    assert set(eks.door.calls) <= shipped_permissions()
    assert (
        "lifecycle hooks `flush-logs`; scaling policies `on-cpu`; scheduled actions `mornings` and `nights`; "
        "tags `cost-centre` and `k8s.io/cluster-autoscaler/node-template/label/tier`; "
        "the suspension of `AZRebalance`. "
    ) in caution


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"type": "m7g.large"}, "cannot boot this group's image"), ({"version": "1.33"}, "Use `version=1.34`")],
)
def test_eks_changes_that_cannot_work_are_refused(eks, changes, reason):
    eks.add_pool("old")
    with pytest.raises(Problem, match=reason):
        copy(eks, **changes)


def test_a_gke_copy_keeps_every_setting_and_counts_per_zone(google, fleet):
    gke = GkeCloud(google, fleet, "us-central1")
    config = {
        "labels": {"tier": "web"},
        "taints": [{"key": "web", "value": "yes", "effect": "NO_SCHEDULE"}],
        "metadata": {"disable-legacy-endpoints": "true"},
        "kubelet_config": {"cpu_manager_policy": "static"},
    }
    gke.add_pool("old", 1, marks={"team": "data"}, config=config, network_config={"pod_range": "pods"})
    gke.pools["old"].machines.resize(5)  # as the autoscaler does
    gke.await_pool("old")
    blueprint, old, new = copy(gke)
    assert differing(old, new) == {"name", "etag", "instanceGroupUrls", "initialNodeCount"}
    assert (new["initialNodeCount"], len(gke.nodes("new"))) == (2, 6)
    assert "6 nodes where the original has 5" in blueprint.cautions[0]


def test_a_gke_copy_leaves_out_the_dates_of_upgrades(gke):
    gke.add_pool("old")
    exclusion = {"enabled": True, "startTime": "2026-01-01T00:00:00Z", "endTime": "2027-06-01T00:00:00Z"}
    gke.pools["old"].settings["maintenancePolicy"] = {"exclusionUntilEndOfSupport": exclusion}
    gke.pools["old"].settings["management"]["upgradeOptions"] = {"autoUpgradeStartTime": "2027-01-01T00:00:00Z"}
    _, _, new = copy(gke)
    assert new["management"] == {"autoRepair": True, "autoUpgrade": True}
    assert new["maintenancePolicy"] == {"exclusionUntilEndOfSupport": {"enabled": True}}


@pytest.mark.parametrize("tainted_by", ["gke", "its owner"])
def test_a_gke_copy_of_a_gpu_pool_has_the_gpu_taint_once(gke, tainted_by):
    taint = {"key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE"}
    config = {"accelerators": [{"accelerator_count": 1, "accelerator_type": "nvidia-l4"}]}
    if tainted_by == "gke":
        gke.add_pool("plain", size=1)
    else:
        config["taints"] = [taint]
    gke.add_pool("old", size=1, config=config)
    _, old, new = copy(gke)
    assert old["config"]["taints"] == new["config"]["taints"] == [taint]


def test_growing_a_gke_pool_takes_no_node_from_its_fullest_zone(google, fleet):
    gke = GkeCloud(google, fleet, "us-central1")
    gke.add_pool("old", size=1)
    machines = gke.pools["old"].machines
    machines.zones = [f"us-central1-{letter}" for letter in "abcaa"]  # as the autoscaler may leave it
    machines.resize(5)
    gke.await_pool("old")
    cluster_pools(gke.config(), "prod").resize("old", 6)
    assert gke.pools["old"].settings["initialNodeCount"] == 3


def test_a_gke_copy_takes_the_changes(gke):
    gke.add_pool("old", version="1.33.5-gke.300", config={"preemptible": True, "boot_disk": {"size_gb": 100}})
    blueprint, _, new = copy(gke, type="n2-standard-4", disk=200, spot=True, version="1.34")
    assert new["version"] == "1.34.3-gke.100"
    assert (new["config"]["diskSizeGb"], new["config"]["bootDisk"]["sizeGb"]) == (200, "200")
    assert new["config"]["spot"] and "preemptible" not in new["config"]
    assert "~ machine_type = e2-standard-2 -> n2-standard-4" in blueprint.diff


def test_a_gke_copy_takes_the_nearest_version_once_its_own_is_withdrawn(gke):
    gke.add_pool("old", version="1.33.5-gke.300")
    gke.managed.versions = gke.managed.versions[:2]
    blueprint, _, new = copy(gke)
    assert new["version"] == "1.34.1-gke.200"
    assert "no longer offers `1.33.5-gke.300`" in blueprint.cautions[0]


def test_autopilot_is_refused(gke):
    gke.add_pool("old")
    gke.managed.autopilot = True
    with pytest.raises(Problem, match="Autopilot"):
        copy(gke)


def test_a_conflicting_gke_operation_is_worth_another_try(gke):
    gke.add_pool("old")
    gke.managed.maintain(60)
    with pytest.raises(TryAgain, match="incompatible operation"):
        copy(gke)


def test_a_gke_operation_that_is_done_may_have_failed(gke):
    gke.add_pool("old")
    gke.fleet.out_of_stock.add(gke.usual)
    pools = cluster_pools(gke.config(), "prod")
    pools.create(pools.copy_of("old", "new", Changes()), 3, {})
    wait_until(lambda: gke.pools["new"].machines.phase == "failed", "the failure")
    with pytest.raises(Problem, match="not enough e2-standard-2 capacity"):
        pools.get("new")


@pytest.mark.parametrize(
    ("key", "value", "owner"),
    [
        ("ManagedBy", "Terraform", "Terraform"),
        ("goog-terraform-provisioned", "true", "Terraform"),
        ("aws:cloudformation:stack-name", "prod", "CloudFormation"),
        ("alpha.eksctl.io/nodegroup-name", "workers", "CloudFormation"),
        ("crossplane-kind", "nodegroup.eks.aws.upbound.io", "Crossplane"),
        ("Terraform", "false", None),
        ("workload", "terraform-runners", None),
    ],
)
def test_owners_are_known_by_their_marks(key, value, owner):
    assert owner_marked_by(key, value) == owner
