"""A stand-in for every node's kubelet: it runs nothing, and reports pods as started or ended after a delay."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from bot.kube.api import Api, ApiError
from bot.kube.follow import Follower
from bot.sandbox.kube.manifests import Manifest, path_of

MISSING_IMAGE = "missing"


class Kubelet:
    """Pods never start on a node in `broken`, or with the image `missing`."""

    def __init__(self, api: Api) -> None:
        self.reset()
        self._api = api
        self._turns = threading.Semaphore(8)  # more at once would each need a connection of their own
        self._timers: dict[tuple[str, bool], threading.Timer] = {}
        self._pods: Follower[Manifest] = Follower(api, "/api/v1/pods", dict, self._listed, self._changed)

    def reset(self) -> None:
        self.startup: float | Callable[[], float] = 0.2
        self.termination = 0.2
        self.broken: set[str] = set()

    def close(self) -> None:
        self._pods.close()
        for timer in list(self._timers.values()):
            timer.cancel()

    def report(self, pod: Manifest, status: dict[str, Any]) -> None:
        with self._turns, suppress(ApiError):  # gone, or another pod has its name by now
            patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
            self._api.send("PATCH", path_of(pod, "Pod") + "/status", patch)

    def end(self, pod: Manifest) -> None:
        with self._turns, suppress(ApiError):
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            self._api.send("DELETE", path_of(pod, "Pod"), options)

    def _listed(self, pods: list[Manifest]) -> None:
        for pod in pods:
            self._changed("ADDED", pod)

    def _changed(self, event: str, pod: Manifest) -> None:
        uid, ending = pod["metadata"]["uid"], "deletionTimestamp" in pod["metadata"]
        if event == "DELETED":
            for key in (uid, False), (uid, True):
                if timer := self._timers.pop(key, None):
                    timer.cancel()
        elif pod["spec"].get("nodeName") and (uid, ending) not in self._timers:
            if ending:
                timer = threading.Timer(self.termination, self.end, [pod])
            elif pod["status"]["phase"] == "Pending":
                timer = threading.Timer(self.startup() if callable(self.startup) else self.startup, self._start, [pod])
            else:
                return
            self._timers[uid, ending] = timer
            timer.daemon = True
            timer.start()

    def _start(self, pod: Manifest) -> None:
        container = pod["spec"]["containers"][0]
        if pod["spec"]["nodeName"] in self.broken or container["image"] == MISSING_IMAGE:
            waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "{container["image"]}"'}
            status = {"name": container["name"], "image": container["image"], "state": {"waiting": waiting}}
            self.report(pod, {"containerStatuses": [status]})
        else:
            self.report(pod, running(ready=True))


def running(*, ready: bool) -> dict[str, Any]:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    conditions = [
        {"type": "PodScheduled", "status": "True", "lastTransitionTime": now},
        {"type": "Ready", "status": str(ready), "lastTransitionTime": now},
    ]
    return {"phase": "Running", "conditions": conditions}
