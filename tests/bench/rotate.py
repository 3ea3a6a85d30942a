"""/rotate-pool, its buttons and Uncordon, on a small and a large pool, beside the SDK and kubectl by hand.

The clouds take no time over their own work here, so that what is left is secondkey's.
"""

import os
import subprocess
import threading
import time

from bot.sandbox.aws.server import Aws
from bot.sandbox.google.server import Google
from bot.sandbox.kube.cluster import Cluster
from bot.sandbox.machines import Fleet
from bot.sandbox.offline import OFFLINE
from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import fresh_bot, rested, timed
from tests.bench._mixes import TERMINATION, Mix, drawn
from tests.bench.drain import kubectl, with_kubectl
from tests.harness import APPROVER, REQUESTER
from tests.kube.fixtures import RBAC
from tests.pools.clouds import EksCloud, GkeCloud

MIXES = [Mix("small", 3, drawn(4, 3, 2, 4)), Mix("large", 24, drawn(5, 30, 1, 12))]


def run():
    os.environ.update(OFFLINE)
    with Cluster(RBAC) as cluster:
        for name, server, console in (("EKS", Aws, EksCloud), ("GKE", Google, GkeCloud)):
            for mix in MIXES:
                with Fleet(cluster, seconds=0.1) as fleet, server() as running, fresh_bot() as bot:
                    bot.environment |= running.environment
                    yield from compare(bot, console(running, fleet), mix, f"{name}, {mix.nodes} nodes, {mix.pods} pods")
                cluster.reset()


def compare(bot, cloud, mix, size):
    cluster = cloud.cluster
    cloud.add_pool("workers", mix.nodes, 2 * mix.nodes)
    cluster.run(*mix.manifests())
    cluster.kubelet.startup, cluster.kubelet.termination = 2, TERMINATION
    bot.launch(**cloud.settings())

    def ask(pool="workers"):
        return bot.ask(f"/rotate-pool prod {pool}")

    def by_kubectl(*words):
        return timed(lambda: subprocess.run(kubectl(cluster, *words), check=True, capture_output=True, env={}))

    cold, warm = rested(ask), rested(ask)
    listing = by_kubectl("get", "pods,nodes", "-A", "-o", "json")
    yield Row(f"`/rotate-pool` to its card, a worker's first, {size}", cold, listing, "kubectl get pods,nodes")
    yield Row(f"`/rotate-pool` to its card, {size}", warm, listing, "kubectl get pods,nodes")

    card = bot.slack.messages()[-1]
    with cluster.witness() as witness:
        ours = timed(lambda: bot.approve(card, seconds=300))
    assert not witness.dipped, f"{witness.dipped} lost a replica"
    peer = timed(lambda: by_hand(cloud, "workers-v2", "workers-v3", mix))
    yield Row(f"`/rotate-pool`, keys to Done, {size}", ours, peer, "create + staggered kubectl drain, with no delete")

    by_kubectl("uncordon", *cloud.nodes("workers-v2"))
    card = bot.approve(bot.ask(f"/drain prod {cloud.label}=workers-v2"))
    card = bot.next_card(lambda: bot.slack.click(REQUESTER, card, "Uncordon"))
    ours = rested(lambda: bot.approve(card))
    by_kubectl("cordon", *(nodes := cloud.nodes("workers-v2")))
    yield Row(f"Uncordon, key to Done, {size}", ours, by_kubectl("uncordon", *nodes), "kubectl uncordon")
    yield from buttons(bot, cloud, ask("workers-v3"), size)


def by_hand(cloud, old, new, mix):
    nodes = cloud.nodes(old)
    with cloud.cluster.witness() as witness:
        cloud.add_pool(new, mix.nodes, 2 * mix.nodes)
        with_kubectl(cloud.cluster, 5)(nodes, threading.Event())
        wait_until(lambda: not witness.unfinished(nodes), "every workload to be Ready")


def buttons(bot, cloud, card, size):
    """Pressed while handovers are under way, so that each has them to undo."""
    cloud.cluster.kubelet.startup = 0.1
    bot.press(REQUESTER, card, "Approve")
    bot.press(APPROVER, card, "Approve")
    wait_until(lambda: cloud.nodes("workers-v4"), "the new pool")
    cloud.cluster.kubelet.startup = 3600

    def handing_over():
        return any(mark.startswith("secondkey/released") for mark in cloud.leftovers())

    for label, took_effect in (
        ("Pause", lambda: not handing_over()),
        ("Resume", handing_over),
        ("Roll back", lambda: not handing_over()),
    ):
        wait_until(lambda label=label: label == "Resume" or handing_over(), "a handover")
        wait_until(lambda label=label: label in bot.slack.message(card.ts).buttons, label)
        time.sleep(2.5)
        started = time.perf_counter()
        bot.press(REQUESTER, bot.slack.message(card.ts), label)
        wait_until(took_effect, label)
        yield Row(f"{label}, to its effect on the pods, {size}", time.perf_counter() - started, 0.2, "two 100 ms polls")
