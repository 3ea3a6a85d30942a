"""Which plans get a bridge. Those that get none say so plainly, and ask no cloud."""

import json
import subprocess
import sys

import pytest

from bot.arguments import read_arguments
from bot.config import Config
from bot.flows.bridge_card import with_bridge
from bot.flows.bridge_run import cross
from bot.model import Preview
from bot.sandbox.kube.manifests import bare_pod, batch_job, deployment, path_of
from bot.sandbox.offline import OFFLINE
from bot.sandbox.repository import Repository
from bot.sandbox.stack import offline_environment
from bot.terraform.pools import pools_in_state
from bot.terraform.reading.plan import Plan
from commands.plan import COMMAND
from tests.localjob import LocalJob, text_of
from tests.pools.clouds import TARGET_GROUP

pytestmark = pytest.mark.xdist_group("pools")

SETTINGS = {
    "accounts": {"main": {"provider": "aws", "region": "us-east-1"}},
    "clusters": {"prod": {"provider": "eks", "account": "main", "name": "prod-1"}},
    "projects": {"web": {"repo": "unused"}},
}
ARN = "arn:aws:eks:us-east-1:123456789012:nodegroup/prod-1/workers"
GROUP = {
    "arn": f"{ARN}/0000",
    "cluster_name": "prod-1",
    "node_group_name": "workers",
    "node_role_arn": "arn:aws:iam::123456789012:role/nodes",
    "subnet_ids": ["subnet-0a"],
    "launch_template": [{"id": "lt-1"}],
}
TEMPLATE = {"id": "lt-1", "vpc_security_group_ids": ["sg-1"]}


def row(kind, actions, values):
    change = {"actions": actions, "before": values, "after": None if actions == ["delete"] else values}
    return {"address": f"{kind}.it", "mode": "managed", "type": kind, "name": "it", "change": change}


def request_for(text):
    return COMMAND.parse(read_arguments(text, COMMAND.syntax), Config.model_validate(SETTINGS))


def card_of(rows, job, text="web"):
    plan = Plan(json.dumps({"format_version": "1.2", "resource_changes": rows}).encode())
    request = request_for(text)
    return with_bridge(Preview(facts=(), locks=request.locks), plan, request, job)


@pytest.fixture
def card_for(tmp_path, monkeypatch):
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)

    def make(*others, text="web", group=GROUP):
        rows = [row("aws_eks_node_group", ["delete", "create"], group), row("aws_launch_template", ["no-op"], TEMPLATE)]
        return card_of([*rows, *others], LocalJob(Config.model_validate(SETTINGS), tmp_path), text)

    return make


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("aws_subnet", {"id": "subnet-0a"}),
        ("aws_iam_role", {"arn": GROUP["node_role_arn"]}),
        ("aws_iam_role_policy_attachment", {"role": "nodes"}),
        ("aws_security_group", {"id": "sg-1"}),
        ("aws_eks_cluster", {"name": "prod-1"}),
    ],
)
def test_the_card_names_what_a_bridge_would_have_stood_on(card_for, kind, values):
    card = card_for(row(kind, ["delete"], values), row("aws_key_pair", ["delete"], {"key_name": "unrelated"}))
    [section] = card.sections
    assert section.tone == "danger" and section.heading.startswith("NO BRIDGE: the plan also destroys")
    assert f"`{kind}.it`" in section.heading and "aws_key_pair" not in section.heading
    assert not card.steps


def test_a_cluster_of_the_same_name_in_another_region_is_not_the_configured_one(card_for):
    card = card_for(group=GROUP | {"arn": GROUP["arn"].replace("us-east-1", "eu-west-1")})
    assert "NO BRIDGE: the cluster `prod-1` is not in my config" in text_of(card)
    assert card.locks == ("project:web",)


def test_going_without_a_bridge_still_needs_the_clusters_approvers(card_for):
    card = card_for(text="web bridge=no")
    assert "go down with their nodes" in text_of(card)
    assert card.locks == ("project:web", "cluster:prod")


def test_a_state_gives_each_pool_with_its_account_and_address():
    cluster = {"id": "projects/p/locations/l/clusters/c", "node_pool": [{"name": "inline"}]}
    own = {"module": "module.eks", "type": "aws_eks_node_group", "instances": [{"index_key": "a", "attributes": GROUP}]}
    listing = {"type": "google_container_cluster", "instances": [{"attributes": cluster}]}
    resources = [{"mode": "managed", "name": "it"} | each for each in (own, listing, own | {"mode": "data"})]
    assert list(pools_in_state({"resources": resources})) == [
        (ARN, 'module.eks.aws_eks_node_group.it["a"]', True),
        ("projects/p/locations/l/clusters/c/nodePools/inline", "google_container_cluster.it", False),
    ]


def test_parsing_and_a_plan_that_touches_no_pool_load_no_sdk(tmp_path):
    environment = offline_environment(tmp_path) | {"PYTHONPATH": ":".join(sys.path)}
    repo = Repository(tmp_path / "infra", environment)
    repo.commit({"main.tf": 'resource "terraform_data" "it" {}'})
    script = f"""
import pathlib, sys
from bot.arguments import read_arguments
from bot.config import Config
from commands import plan, rotate_pool
from tests.localjob import LocalJob
config = Config.model_validate({SETTINGS | {"projects": {"web": {"repo": str(repo.path)}}}!r})
rotate_pool.COMMAND.parse(read_arguments("prod workers", rotate_pool.COMMAND.syntax), config)
print(LocalJob(config, pathlib.Path.cwd()).run(plan.COMMAND, "web").outcome)
print(*{{"botocore", "kubernetes", "google.auth"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=tmp_path).split() == [b"done"]


def test_a_new_pool_whose_region_the_plan_does_not_show_succeeds_the_old_one(eks, job_in):
    eks.with_shop()
    scaling = [{"desired_size": 3, "max_size": 6}]
    new = row("aws_eks_node_group", ["create"], {"cluster_name": "prod-1", "node_group_name": "next"})
    new["change"] |= {"before": None, "after": new["change"]["after"] | {"scaling_config": scaling}}
    rows = [row("aws_eks_node_group", ["delete"], GROUP), new | {"address": "aws_eks_node_group.next", "name": "next"}]

    card = card_of(rows, job_in(eks))

    assert not card.blocked
    assert "Create `workers-bridge`" in card.steps[0] and "Wait until the nodes of `next` are Ready" in card.steps


def replacement(cloud, **after):
    """A plan's row that replaces `workers` with a pool of three."""
    if cloud.entry["provider"] == "eks":
        kind, before = "aws_eks_node_group", GROUP | {"scaling_config": [{"desired_size": 3, "max_size": 6}]}
    else:
        kind = "google_container_node_pool"
        before = {"id": f"{cloud.path}/nodePools/workers", "name": "workers", "initial_node_count": 3}
    made = row(kind, ["delete", "create"], before)
    made["change"]["after"] = before | after
    return made


def test_an_eks_plan_is_blocked_if_its_new_machines_lack_the_labels_that_pods_select(eks, job_in):
    eks.add_pool("workers", size=1)
    eks.cluster.run(deployment("web", 1, nodeSelector=eks.not_spot | {"kubernetes.io/arch": "amd64"}))
    changes = [{"capacity_type": "SPOT"}, {"instance_types": ["m6g.large"]}, {"instance_types": ["m6i.large"]}]
    assert [bool(card_of([replacement(eks, **c)], job_in(eks)).blocked) for c in changes] == [True, True, False]


def test_a_gke_plan_is_blocked_by_the_labels_and_taints_that_gke_itself_would_add(gke, job_in):
    gke.add_pool("workers", size=1)
    gke.cluster.run(deployment("web", 1, nodeSelector=gke.not_spot))
    arm = {"machine_type": "t2a-standard-2"}
    configs = [{"spot": True}, arm, arm | {"taint_config": [{"architecture_taint_behavior": "NONE"}]}, {"spot": False}]
    cards = [card_of([replacement(gke, node_config=[config])], job_in(gke)) for config in configs]
    assert [bool(card.blocked) for card in cards] == [True, True, False, False]
    assert "does not tolerate kubernetes.io/arch" in text_of(cards[1])


def test_no_pod_moves_to_a_bridge_that_the_pools_load_balancer_lacks(eks, job_in):
    eks.add_pool("workers", size=1)
    eks.cluster.run(deployment("web", 1))
    eks.scaling_group("workers", TargetGroupARNs=[TARGET_GROUP])
    job = job_in(eks)
    card = card_of([replacement(eks)], job)
    receipt = cross(request_for("web"), card, job)
    news = "goes to `workers`, and not to `workers-bridge`"
    assert news in text_of(card) and news in job.holds[0]
    assert (receipt.outcome, len(eks.pods("workers"))) == ("stopped", 1)


def test_a_bridges_keys_outlast_passing_jobs_but_not_a_new_loss(eks, job_in):
    eks.add_pool("workers")
    eks.cluster.run(deployment("web", 1), report := batch_job("report"))
    rows = [replacement(eks)]
    approved = card_of(rows, job_in(eks))
    job = job_in(eks)
    assert not COMMAND.still_current(request_for("web"), approved, job)

    eks.cluster.admin.send("DELETE", path_of(report), {"propagationPolicy": "Background"})
    eks.cluster.run(batch_job("backup"))
    again = card_of(rows, job)
    assert (again.digest, again.payload) == (approved.digest, approved.payload)

    eks.cluster.run(bare_pod("debug"))
    assert card_of(rows, job).digest != approved.digest
