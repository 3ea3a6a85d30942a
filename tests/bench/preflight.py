"""From `/drain` to its card, for half of a cluster of 500 nodes and 10,000 pods, beside kubectl listing the pods."""

import statistics
import subprocess
import time
from pathlib import Path

import psutil

from bot.sandbox.kube.cluster import Cluster
from bot.sandbox.kube.manifests import budget, deployment
from bot.sandbox.kube.servers import wait_until
from tests.bench import Row
from tests.bench.drain import bot_for, kubectl
from tests.kube.fixtures import RBAC
from tests.kube.site import pool

NODES, WORKLOADS, REPLICAS = 500, 1000, 10
CONTAINER = {
    "env": [{"name": f"SETTING_{number}", "value": f"value-{number}"} for number in range(10)],
    "ports": [{"containerPort": 8080}],
    "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
}


def run():
    with Cluster(RBAC) as cluster:
        fill(cluster)
        with bot_for(cluster) as bot:
            rounds = [(preview(bot), list_pods(cluster)) for _ in range(3)]
            worker = peak_megabytes(bot.processes["worker"].pid)
    what = f"Pre-flight on {NODES} nodes and {WORKLOADS * REPLICAS:,} pods"
    ours, peer = statistics.median(r[0] for r in rounds), statistics.median(r[1][0] for r in rounds)
    yield Row(what, ours, peer, "kubectl get pods -A -o json", most_ratio=2)
    yield Row(f"{what}: the worker's peak memory", worker, rounds[0][1][1], "kubectl", "MB", most=600)


def fill(cluster):
    cluster.kubelet.startup = 0
    cluster.add_nodes(*pool("old", NODES // 2), *pool("new", NODES // 2))
    for batch in range(0, WORKLOADS, 50):
        namespace = f"team-{batch // 50}"
        for number in range(batch, batch + 50):
            name = f"app-{number}"
            cluster.create(
                deployment(name, REPLICAS, namespace, container=CONTAINER), budget(name, namespace, maxUnavailable=1)
            )
        wait_until(lambda namespace=namespace: all_ready(cluster, namespace), f"the pods of {namespace}", 300)


def all_ready(cluster, namespace):
    time.sleep(0.5)
    deployments = cluster.admin.list(f"/apis/apps/v1/namespaces/{namespace}/deployments", dict)[0]
    return all(item["status"].get("readyReplicas") == REPLICAS for item in deployments)


def preview(bot):
    started = time.monotonic()
    bot.ask("/drain prod pool=old")
    return time.monotonic() - started


def list_pods(cluster):
    started, peak = time.monotonic(), 0
    with subprocess.Popen(
        kubectl(cluster, "get", "pods", "-A", "-o", "json"), stdout=subprocess.DEVNULL, env={}
    ) as process:
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0
    return time.monotonic() - started, peak


def peak_megabytes(pid):
    """Linux keeps the peak; elsewhere, the present size has to do."""
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        return psutil.Process(pid).memory_info().rss / 1e6
    return sum(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith("VmHWM")) * 1.024e-3
