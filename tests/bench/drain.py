"""/drain, from the slash command on, beside the best way of running `kubectl drain`.

`DRAIN_STARTUP=2` keeps to one start-up time, `DRAIN_MIX=reference` to one mix, and `DRAIN_KUBECTL=no` skips the peer.
"""

import math
import os
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import psutil

from bot.sandbox.kube.cluster import Cluster
from bot.sandbox.kube.witness import Witness
from bot.sandbox.programs import installed
from tests.bench import Row
from tests.bench._bots import fresh_bot
from tests.bench._mixes import OTHERS, REFERENCE, TENFOLD, TERMINATION
from tests.kube.fixtures import RBAC
from tests.kube.site import pool

# Seconds over which the starts are spread, and the most nodes at once.
KUBECTL_METHODS = {
    "a dozen at a time, staggered": (5, 12),
    "all nodes, staggered": (5, None),
    "all nodes at once": (0, None),
    "node after node": (0, 1),
}
CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


@dataclass(frozen=True)
class Trial:
    seconds: float
    witness: Witness
    processor: Counter
    """Seconds of processor time, by program."""
    note: str

    @property
    def short(self):
        return [app for app in self.witness.dipped if "/app-" in app]


def run():
    startups = [float(seconds) for seconds in os.environ.get("DRAIN_STARTUP", "2 10").split()]
    trials = [(REFERENCE, startup) for startup in startups] + [(mix, startups[0]) for mix in (*OTHERS, TENFOLD)]
    with Cluster(RBAC) as cluster, bot_for(cluster) as bot:
        for mix, startup in trials:
            if mix.name.startswith(os.environ.get("DRAIN_MIX", "")):
                yield from compare(cluster, bot, mix, startup)


@contextmanager
def bot_for(cluster):
    with fresh_bot() as bot:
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

    what = f"Drain {mix.pods} pods ({mix.name}), {startup:g} s start-up"
    ours = trial(cluster, mix, startup, through_slack)
    if ours.short or ours.witness.broken:
        raise AssertionError(f"{what}: {ours.short} lost a replica, and budgets were broken for {ours.witness.broken}")
    floor = mix.floor(startup)
    yield Row(what + ours.note, ours.seconds, floor, "handover floor", most=1.2 * floor + 3 if mix in OTHERS else None)
    if mix is TENFOLD:
        yield from profile(what, ours)
    if os.environ.get("DRAIN_KUBECTL") == "no":
        return
    peers, best = {}, math.inf
    for name, (spread, most) in KUBECTL_METHODS.items():
        if most is None or most < mix.nodes:
            peers[name] = trial(cluster, mix, startup, with_kubectl(cluster, spread, most), peer=True, limit=best)
            best = min(best, peers[name].seconds)
    for name, peer in peers.items():
        words = f"kubectl, {name}{peer.note}; {len(peer.short)} of {len(mix.deployments)} Deployments ran short"
        judged = peer.seconds == best and mix not in OTHERS
        yield Row(what, ours.seconds, peer.seconds, words, most_ratio=0.5 if judged else None)


def profile(what, run):
    available = run.seconds * os.cpu_count()
    for program, seconds in run.processor.most_common():
        yield Row(f"{what}: processor time of {program}", seconds, available, "all that the cores had")


def processor_times():
    """This process is the kubelets, Slack and the witness."""
    times = Counter({"the stand-ins": sum(psutil.Process().cpu_times()[:2])})
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times[child.name() if child.name() in CONTROL_PLANE else "secondkey"] += sum(child.cpu_times()[:2])
    return times


def with_kubectl(cluster, spread, most=None):
    """Staggered starts are spread over kubectl's five seconds between retries."""

    def drain_all(old, abandoned):
        width = most or len(old)

        def drain(node):
            if abandoned.wait(spread * old.index(node) / width if node in old[:width] else 0):
                return
            command = kubectl(cluster, "drain", node, "--ignore-daemonsets", "--delete-emptydir-data")
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={}) as process:
                while process.poll() is None and not abandoned.wait(0.02 if most else 1):
                    pass
                process.kill()

        def cordon(node):  # `kubectl cordon` would throttle itself, to about four nodes a second
            cluster.admin.send("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(cordon, old))
        with ThreadPoolExecutor(width) as threads:
            list(threads.map(drain, old))

    return drain_all


def trial(cluster, mix, startup, drainer, peer=False, limit=math.inf):
    """Until the old nodes are empty and every workload is Ready.

    Kubernetes now and then freezes a StatefulSet's budget for two minutes. That would flatter secondkey, so a peer
    need not finish a workload that this has happened to.
    """
    cluster.reset()
    cluster.add_nodes(*(old := pool("old", mix.nodes)))
    cluster.run(*mix.manifests())
    cluster.add_nodes(*pool("new", mix.nodes))
    cluster.settle()
    draw, names = random.Random(0), [node["metadata"]["name"] for node in old]
    cluster.kubelet.startup = lambda: startup * draw.uniform(1 - mix.jitter, 1 + mix.jitter)
    cluster.kubelet.termination = TERMINATION
    ended, frozen = threading.Event(), set()
    with cluster.witness() as witness, ThreadPoolExecutor(1) as thread:
        before, started = processor_times(), (checked := time.monotonic())
        draining = thread.submit(drainer, names, ended)
        try:
            while (left := witness.unfinished(names)) - (frozen if peer else set()):
                if draining.done():
                    draining.result()
                if time.monotonic() - started > limit:
                    break
                if time.monotonic() - checked > 3:
                    checked, frozen = time.monotonic(), frozen | frozen_budgets(cluster)
                time.sleep(0.02 if len(left) < 20 else 0.5)
            seconds, processor = time.monotonic() - started, processor_times() - before
        finally:
            ended.set()
        draining.result()
    note = f" ({len(frozen)} budgets froze)" if frozen else ""
    return Trial(seconds, witness, processor, " (stopped, as another way was faster)" if seconds > limit else note)


def frozen_budgets(cluster):
    """The StatefulSets whose budget has counted a pod as away for far longer than it takes to end."""
    return {
        f"{item['metadata']['namespace']}/{item['metadata']['name'].removesuffix('-pdb')}"
        for item in cluster.all("PodDisruptionBudget")
        for pod, at in item["status"].get("disruptedPods", {}).items()
        if pod.startswith("db-") and (datetime.now(UTC) - datetime.fromisoformat(at)).total_seconds() > 10
    }
