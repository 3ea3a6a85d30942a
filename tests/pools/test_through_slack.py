"""The real bot, the real providers and the real control plane, from the slash command on."""

import pytest

from bot.sandbox import scenes
from bot.sandbox.kube.servers import wait_until
from tests.harness import Bot
from tests.pools.clouds import SHOP

pytestmark = pytest.mark.xdist_group("pools-through-slack")


@pytest.fixture
def bot_in(tmp_path):
    """`bot_in(cloud, provider)` is the bot with that cloud's cluster in its config, not yet started."""
    bots = []

    def make(cloud, *providers, **cluster):
        bots.append(bot := Bot(tmp_path, providers=providers))
        bot.config |= cloud.settings(**cluster)
        bot.environment |= cloud.server.environment
        return bot

    yield make
    for bot in bots:
        bot.__exit__()


def launch_with(bot, scene, cloud):
    """The scene's pool is applied, with the shop on it and the fateful change committed."""
    scene(bot.repo, bot.state_file("pool"), "prod-1", cloud.server.environment)
    bot.launch(projects={"pool": {"repo": str(bot.repo.path), "dir": scene.__name__}})
    cloud.run_shop()


def cross(bot, cloud, pool):
    card = bot.ask("/plan pool")
    assert f"{pool}-bridge" in card.content and "needs 2 keys" in card.content
    old_nodes = cloud.nodes(pool)
    with cloud.cluster.witness() as witness:
        bot.approve(card, seconds=150)
    assert (witness.dipped, list(cloud.pools), len(cloud.pods(pool)), cloud.leftovers()) == ({}, [pool], SHOP, [])
    assert not set(old_nodes) & set(cloud.nodes(pool))
    bot.hear(card, "no workload lost a replica")
    bot.ask("/plan pool", until="Nothing to do")
    return card


def test_a_gke_resize_that_replaces_the_pool_loses_no_replica_and_leaves_no_drift(bot_in, gke):
    launch_with(bot := bot_in(gke, "google"), scenes.gke, gke)
    assert "initial_node_count = 3 -> 4" in cross(bot, gke, "main").content
    assert len(gke.nodes("main")) == 4


def test_a_new_eks_instance_type_loses_no_replica_and_leaves_no_drift(bot_in, eks):
    launch_with(bot := bot_in(eks, "aws"), scenes.eks, eks)
    cross(bot, eks, "workers")
    assert eks.pools["workers"].machines.kind == "m6i.large"


@pytest.mark.parametrize(("name", "provider"), [("gke", "google"), ("eks", "aws")])
def test_the_same_plan_without_the_bridge_is_an_outage(bot_in, request, name, provider):
    cloud = request.getfixturevalue(name)
    launch_with(bot := bot_in(cloud, provider), getattr(scenes, name), cloud)
    card = bot.ask("/plan pool bridge=no")
    assert "NO BRIDGE" in card.content
    with cloud.cluster.witness() as witness:
        bot.approve(card)
    assert witness.lowest == {"shop/web": 0, "shop/api": 0, "shop/checkout": 0}


def test_a_worker_killed_in_each_phase_still_finishes_with_one_new_pool(bot_in, eks):
    eks.with_shop()
    bot = bot_in(eks, soak_seconds=3600)
    bot.launch()
    card = bot.ask("/rotate-pool prod workers pace=2")

    def kill_when(condition, phase):
        wait_until(condition, phase)
        bot.kill("worker")

    # The cloud and the kubelets hold each phase open until the worker is dead.
    eks.fleet.seconds, eks.fleet.ready_limit = 3600, 1
    with eks.cluster.witness() as witness:
        bot.approve(card, until="Running")
        kill_when(lambda: "workers-v2" in eks.pools, "the creation")
        eks.fleet.seconds = 0.1
        bot.start("worker")
        bot.hear(card, "1 of 3")
        bot.kill("worker")
        eks.fleet.seconds, eks.fleet.ready_limit, eks.cluster.kubelet.startup = 3600, None, 1.5
        bot.start("worker")
        kill_when(lambda: any("released" in each for each in eks.leftovers()), "a handover")
        assert eks.pods("workers")
        eks.cluster.kubelet.startup = 0.2
        eks.door.refuse(eks.delete, 500)
        bot.start("worker")
        bot.hear(card, "Soaking")
        bot.kill("worker")
        bot.configure(bot.config | eks.settings(soak_seconds=0))
        bot.start("worker")
        kill_when(lambda: eks.delete in eks.door.calls, "the last check")
        eks.door.refuse(eks.delete, 500, times=0)
        bot.start("worker")
        kill_when(lambda: eks.pools["workers"].machines.phase == "deleting", "the delete")
        eks.fleet.seconds = 0.1
        bot.start("worker")
        done = bot.see(card, "*Done*")
    assert f"Moved {SHOP} pods" in done.content
    assert (list(eks.pools), witness.dipped, eks.leftovers()) == (["workers-v2"], {}, [])
    assert eks.door.calls.count(eks.create) == 1
