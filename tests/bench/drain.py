"""/drain, from the slash command on, beside three ways of running `kubectl drain`.

`DRAIN_STARTUP=2` keeps to one start-up time, `DRAIN_MIX=reference` to one mix, and `DRAIN_KUBECTL=no` skips the peer.
`DRAIN_MIX=tenfold` runs the reference at ten times its size, which is too slow for a default.
"""

import math
import os
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bot.sandbox.kube.cluster import Cluster
from bot.sandbox.kube.manifests import budget, daemon_set, deployment, stateful_set
from bot.sandbox.programs import installed
from tests.bench import Row
from tests.harness import Bot
from tests.kube.fixtures import RBAC
from tests.kube.site import pool

TERMINATION = 1
ONE, QUARTER = {"maxUnavailable": 1}, {"maxUnavailable": "25%"}
KUBECTL_METHODS = {"node after node": None, "all nodes at once": 0, "staggered": 5}


@dataclass(frozen=True)
class Mix:
    name: str
    nodes: int
    deployments: list
    """Each one's replicas and budget."""
    stateful_sets: tuple = ()
    jitter: float = 0

    def manifests(self):
        yield daemon_set("agent")
        for number, (replicas, terms) in enumerate(self.deployments):
            yield deployment(f"app-{number}", replicas)
            yield from [budget(f"app-{number}", **terms)] if terms else []
        for number, replicas in enumerate(self.stateful_sets):
            yield from (stateful_set(f"db-{number}", replicas), budget(f"db-{number}", **ONE))

    def floor(self, startup):
        rounds = max(math.ceil(replicas / math.ceil(replicas / 4)) for replicas, _ in self.deployments)
        return max([rounds * startup + TERMINATION, *(n * (startup + TERMINATION) for n in self.stateful_sets)])


def drawn(seed, number, least, most):
    """Lone replicas get no budget, since one could keep kubectl from ever finishing."""
    draw = random.Random(seed)
    sizes = [draw.randint(least, most) for _ in range(number)]
    return [(size, draw.choice([ONE, QUARTER, {"minAvailable": "50%"}, None]) if size > 1 else None) for size in sizes]


REFERENCE = Mix(
    "reference",
    12,
    [(n, ONE) for n in (3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 12)]
    + [(n, QUARTER) for n in (4, 6, 8, 10, 12)]
    + [(n, None) for n in (1, 2, 3, 4)],
    (3,),
)
TENFOLD = Mix("tenfold", 10 * REFERENCE.nodes, 10 * REFERENCE.deployments, 10 * REFERENCE.stateful_sets)
OTHERS = [
    Mix("many small", 10, drawn(1, 40, 1, 3)),
    Mix("few large", 6, drawn(2, 4, 12, 30)),
    Mix("stateful, uneven starts", 5, drawn(3, 8, 2, 9), (2, 3, 5), jitter=0.3),
]


def run():
    startups = [float(seconds) for seconds in os.environ.get("DRAIN_STARTUP", "2 10").split()]
    trials = [(REFERENCE, startup) for startup in startups] + [(mix, startups[0]) for mix in OTHERS]
    trials += [(TENFOLD, startups[0])] if os.environ.get("DRAIN_MIX") == TENFOLD.name else []
    with Cluster(RBAC) as cluster, bot_for(cluster) as bot:
        for mix, startup in trials:
            if mix.name.startswith(os.environ.get("DRAIN_MIX", "")):
                yield from compare(cluster, bot, mix, startup)


@contextmanager
def bot_for(cluster):
    with tempfile.TemporaryDirectory() as directory, Bot(Path(directory), quiet=True) as bot:
        bot.launch(clusters={"prod": {"provider": "kubeconfig", "kubeconfig": str(cluster.kubeconfig)}})
        bot.ask("/drain prod no-such-node", until="has no node")  # until the worker is up
        yield bot
        bot.log.unlink()


def kubectl(cluster, *words):
    program = installed("kubernetes-client") / "bin" / "kubectl"
    cache = cluster.admin_kubeconfig.with_name("kubectl-cache")
    return [program, f"--kubeconfig={cluster.admin_kubeconfig}", f"--cache-dir={cache}", *words]


def compare(cluster, bot, mix, startup):
    def through_slack(old, abandoned):
        bot.approve(bot.ask("/drain prod pool=old"), seconds=900)

    pods = sum(replicas for replicas, _ in mix.deployments) + sum(mix.stateful_sets)
    what = f"Drain {pods} pods ({mix.name}), {startup:g} s start-up"
    ours, witness, note = trial(cluster, mix, startup, through_slack)
    short = [app for app in witness.dipped if "/app-" in app]
    if short or witness.broken:
        raise AssertionError(f"{what}: {short} lost a replica, and the budgets of {witness.broken} were broken")
    floor = mix.floor(startup)
    yield Row(what + note, ours, floor, "handover floor", most=1.2 * floor + 3 if mix in OTHERS else None)
    if os.environ.get("DRAIN_KUBECTL") == "no":
        return
    peers = {name: trial(cluster, mix, startup, with_kubectl(cluster, gap)) for name, gap in KUBECTL_METHODS.items()}
    for name, (seconds, witness, note) in peers.items():
        best = seconds == min(peer[0] for peer in peers.values())
        short = sum("/app-" in app for app in witness.dipped)
        peer = f"kubectl, {name}{note}; {short} of {len(mix.deployments)} Deployments ran short, against 0"
        yield Row(what, ours, seconds, peer, most_ratio=0.5 if best and mix not in OTHERS else None)


def with_kubectl(cluster, spread):
    """Staggered starts are spread over kubectl's five seconds between retries."""

    def drain_all(old, abandoned):
        def drain(node):
            time.sleep((spread or 0) * old.index(node) / len(old))
            command = kubectl(cluster, "drain", node, "--ignore-daemonsets", "--delete-emptydir-data")
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={}) as process:
                while process.poll() is None and not abandoned.is_set():
                    time.sleep(0.02)
                process.kill()

        subprocess.run(kubectl(cluster, "cordon", *old), check=True, capture_output=True, env={})
        with ThreadPoolExecutor(1 if spread is None else len(old)) as threads:
            list(threads.map(drain, old))

    drain_all.can_start_over = True
    return drain_all


def trial(cluster, mix, startup, drainer, tries=3):
    """Seconds until the old nodes are empty and every workload is Ready.

    Kubernetes now and then freezes a StatefulSet's budget for two minutes. That would flatter secondkey, so kubectl
    gets another try.
    """
    cluster.reset()
    cluster.add_nodes(*(old := pool("old", mix.nodes)))
    cluster.run(*mix.manifests())
    cluster.add_nodes(*pool("new", mix.nodes))
    cluster.settle()
    draw, names = random.Random(0), [node["metadata"]["name"] for node in old]
    cluster.kubelet.startup = lambda: startup * draw.uniform(1 - mix.jitter, 1 + mix.jitter)
    cluster.kubelet.termination = TERMINATION
    abandoned, frozen = threading.Event(), False
    with cluster.witness() as witness, ThreadPoolExecutor(1) as thread:
        started = checked = time.monotonic()
        draining = thread.submit(drainer, names, abandoned)
        while not witness.all_well_without(names) and not abandoned.is_set():
            if draining.done():
                draining.result()
            if time.monotonic() - checked > 5:
                checked, frozen = time.monotonic(), frozen or has_frozen_budget(cluster)
                if frozen and tries > 1 and hasattr(drainer, "can_start_over"):
                    abandoned.set()
            time.sleep(0.02)
        seconds = time.monotonic() - started
        draining.result()
    if abandoned.is_set():
        return trial(cluster, mix, startup, drainer, tries - 1)
    return seconds, witness, " (a budget froze)" if frozen else ""


def has_frozen_budget(cluster):
    stamps = (
        at for item in cluster.all("PodDisruptionBudget") for at in item["status"].get("disruptedPods", {}).values()
    )
    return any((datetime.now(UTC) - datetime.fromisoformat(at)).total_seconds() > 15 for at in stamps)
