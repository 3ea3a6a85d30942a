"""What /rotate-pool says before anything changes."""

import pytest

from bot.arguments import read_arguments
from bot.config import Config
from bot.model import Problem
from bot.sandbox.kube.manifests import bare_pod, batch_job, deployment, node, path_of
from commands.rotate_pool import COMMAND
from tests.localjob import text_of
from tests.pools.clouds import GkeCloud

pytestmark = pytest.mark.xdist_group("pools")

CONFIG = {
    "accounts": {"main": {"provider": "aws", "region": "us-east-1"}},
    "clusters": {
        "prod": {"provider": "eks", "account": "main", "name": "prod-1"},
        "metal": {"provider": "kubeconfig", "kubeconfig": "none"},
    },
}


def parse(text):
    return COMMAND.parse(read_arguments(text, COMMAND.syntax), Config.model_validate(CONFIG))


def test_settings_are_read_as_people_write_them():
    asked = parse("Prod workers type=M6i.Large version=V1.34 disk=100GB spot=no keep").arguments
    assert asked["changes"] == {"type": "m6i.large", "version": "1.34", "disk": 100, "spot": False}
    assert (asked["cluster"], asked["keep"]) == ("prod", True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("metal workers", "/drain"),
        ("prod workers to=Workers", "another one"),
        ("prod workers to=spare spot=no", "cannot go with `spot=`"),
        ("prod workers disk=-5", "a size in GB"),
        ("prod workers version=newest", "a Kubernetes version"),
        ("prod ../workers", "a pool's name"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(text, reason):
    with pytest.raises(Problem, match=reason):
        parse(text)


def test_the_card_shows_the_copy_and_changes_nothing(cloud, job_in):
    cloud.with_shop()
    card = job_in(cloud).preview(COMMAND, f"prod workers type={cloud.other}")
    text = text_of(card)
    assert f"= {cloud.usual} -> {cloud.other}" in text
    assert "= workers -> workers-v2" in text
    assert "deleting `workers`" in card.point_of_no_return
    assert card.destructive and not card.blocked
    assert (list(cloud.pools), cloud.leftovers()) == (["workers"], [])


def test_keys_outlast_the_autoscaler_but_not_a_changed_setting(eks, job_in):
    eks.with_shop()
    digest = lambda: job_in(eks).preview(COMMAND, "prod workers").digest  # noqa: E731
    first = digest()
    eks.pools["workers"].machines.resize(4)
    eks.await_pool("workers")
    assert digest() == first
    eks.pools["workers"].settings["labels"] = {"tier": "web"}
    assert digest() != first


def test_a_mistyped_pool_gets_a_suggestion(eks, job_in):
    eks.add_pool("workers")
    with pytest.raises(Problem, match=r"no pool called `wrokers`. Did you mean `workers`"):
        job_in(eks).preview(COMMAND, "prod wrokers")


def test_the_suffix_is_replaced_and_skips_a_strangers_pool(gke, job_in):
    stem = "a" * 37
    gke.add_pool(f"{stem}-v8", size=1)
    gke.add_pool(f"{stem}-v9", size=1)
    assert job_in(gke).preview(COMMAND, f"prod {stem}-v8").payload["new"] == f"{stem[:-1]}-v10"


def test_pods_pinned_to_the_old_pool_block_it(cloud, job_in):
    cloud.add_pool("workers")
    cloud.cluster.run(deployment("pinned", 1, nodeSelector={cloud.label: "workers"}))
    card = job_in(cloud).preview(COMMAND, "prod workers")
    assert card.blocked
    assert f"pinned to {cloud.label}=workers" in text_of(card)


def test_smaller_machines_make_a_larger_pool_up_to_its_limit(gke, job_in):
    gke.add_pool("workers", size=2, most=4)
    gke.cluster.run(deployment("heavy", 4, cpu="900m"))
    card = job_in(gke).preview(COMMAND, f"prod workers type={gke.small}")
    assert "The pods need 4 nodes of this type, where they have 2 now" in text_of(card)
    assert not card.blocked
    gke.pools["workers"].settings["autoscaling"]["maxNodeCount"] = 3
    assert "would not fit" in job_in(gke).preview(COMMAND, f"prod workers type={gke.small}").blocked


def test_a_type_with_fewer_addresses_makes_a_larger_pool_unless_they_set_no_limit(eks, job_in):
    eks.add_pool("workers", size=1)
    eks.cluster.run(deployment("many", 12, cpu="10m"))
    assert "The pods need 2 nodes" in text_of(job_in(eks).preview(COMMAND, "prod workers type=t3.small"))  # 11 each
    with_prefixes = {"status": {"allocatable": {"pods": "110"}}}
    eks.cluster.admin.send("PATCH", path_of(node(eks.nodes("workers")[0])) + "/status", with_prefixes)
    assert job_in(eks).preview(COMMAND, "prod workers type=t3.small").payload["copy"]["size"] == 1


def test_pods_that_shun_spot_machines_block_a_move_to_them(cloud, job_in):
    cloud.add_pool("workers", size=1)
    cloud.cluster.run(deployment("steady", 1, nodeSelector=cloud.not_spot))
    assert "can run on no remaining node" in job_in(cloud).preview(COMMAND, "prod workers spot=yes").blocked
    assert not job_in(cloud).preview(COMMAND, "prod workers spot=no").blocked


def test_a_machine_type_is_looked_up_in_the_pools_own_zone(google, fleet, job_in):
    gke = GkeCloud(google, fleet, "us-central1")
    google.bare_zones.add("us-central1-a")
    gke.add_pool("workers", size=1, locations=["us-central1-c"])
    assert not job_in(gke).preview(COMMAND, f"prod workers type={gke.other}").blocked


def test_nodes_without_the_pools_label_never_read_as_an_empty_pool(eks, job_in):
    eks.with_shop()
    eks.cluster.patch(node(eks.nodes("workers")[0]), {"metadata": {"labels": {eks.label: None}}})
    with pytest.raises(Problem, match="3 machines, but 2 nodes have the label"):
        job_in(eks).preview(COMMAND, "prod workers")


def test_a_machine_that_never_joined_is_no_obstacle(eks, job_in):
    eks.add_pool("workers")
    eks.cluster.remove_nodes(eks.nodes("workers")[:1])
    assert job_in(eks).preview(COMMAND, "prod workers").payload["copy"]["size"] == 3


def test_keys_outlast_passing_jobs_but_not_a_new_loss(gke, job_in):
    gke.add_pool("workers")
    gke.cluster.run(report := batch_job("report"))
    job = job_in(gke)
    card = job.preview(COMMAND, "prod workers")

    gke.cluster.admin.send("DELETE", path_of(report), {"propagationPolicy": "Background"})
    gke.cluster.run(batch_job("backup", volumes=[{"name": "work", "emptyDir": {}}]))
    assert COMMAND.still_current(job.request, card, job)

    gke.cluster.run(bare_pod("debug"))
    assert not COMMAND.still_current(job.request, card, job)
