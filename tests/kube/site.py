"""A cluster with workloads on `pool=old`, an empty `pool=new`, and someone to type commands."""

import pytest

from bot.config import Config
from bot.model import Control
from bot.sandbox.kube.manifests import node
from commands import drain
from tests.localjob import LocalJob

shares_the_control_plane = pytest.mark.xdist_group("kube")
ZONE = "topology.kubernetes.io/zone"
OLD = ["old-1", "old-2"]


def pool(name, size=2, labels=None, **settings):
    return [node(f"{name}-{n + 1}", {"pool": name, ZONE: "a", **(labels or {})}, **settings) for n in range(size)]


class Site:
    def __init__(self, cluster, directory):
        self.cluster, self.directory, self.kubeconfig = cluster, directory, cluster.kubeconfig

    def build(self, *workloads, old=None, new=None):
        self.cluster.add_nodes(*(old or pool("old")))
        self.cluster.run(*workloads)
        self.cluster.add_nodes(*(pool("new") if new is None else new))
        self.cluster.settle()

    def settings(self, **more):
        return {"provider": "kubeconfig", "kubeconfig": str(self.kubeconfig), "stall_seconds": 30, **more}

    def job(self, on_report=None, on_hold=None, **settings):
        config = Config.model_validate({"clusters": {"prod": self.settings(**settings)}})
        return LocalJob(config, self.directory, on_report=on_report, on_hold=on_hold)

    def preview(self, text="pool=old", **settings):
        return self.job(**settings).preview(drain.COMMAND, f"prod {text}")

    def drain(self, text="pool=old", job=None):
        """Returns the receipt. `self.witness` has watched it all."""
        self.last = job or self.job()
        with self.cluster.witness() as self.witness:
            return self.last.run(drain.COMMAND, f"prod {text}")

    def left(self):
        return sorted(pod["metadata"]["name"] for pod in self.cluster.pods_on(OLD))

    def cordoned(self):
        return sorted(
            item["metadata"]["name"] for item in self.cluster.all("Node") if item["spec"].get("unschedulable")
        )

    def released(self):
        return [
            pod for pod in self.cluster.all("Pod", "secondkey/released") if "deletionTimestamp" not in pod["metadata"]
        ]

    def traces(self):
        """Whatever still bears a mark of ours."""
        return [
            item["metadata"]["name"]
            for item in self.cluster.all("Node") + self.cluster.all("Pod")
            if "deletionTimestamp" not in item["metadata"]
            and any(
                word in str([item["metadata"].get(part) for part in ("namespace", "labels", "annotations")])
                for word in ("secondkey", "argoproj", "scale-down")
            )
        ]


def once(condition, action):
    """An `on_report` that acts the first time the condition holds."""
    done = []

    def hook(progress):
        if not done and condition(progress):
            done.append(True)
            action()

    return hook


def stop_on(words):
    """An `on_hold`. On a busy machine a short stall limit can pass before the trouble shows, so it resumes twice."""
    tries = iter([Control.RUN] * 2)
    return lambda reason: Control.STOP if words in reason else next(tries, Control.STOP)
