"""Waiting that heeds the buttons, and that pauses and explains instead of giving up."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from bot.clouds.failures import TryAgain
from bot.kube.api import Api, ApiError
from bot.kube.objects import Node
from bot.kube.selectors import NodeSet
from bot.kube.survey import NODES
from bot.model import Control, Job, Problem, Progress, Stopped
from bot.wording import code, count, duration

T = TypeVar("T")

PAUSED = "Paused on request."
OUTAGE_SECONDS = 30
"""An API server that is away for less is waited for without asking anyone."""


class Halted(Stopped):
    """Someone pressed Stop or Roll back."""

    def __init__(self, control: Control) -> None:
        super().__init__("Rolling back." if control is Control.ROLL_BACK else "Stopped on request.")
        self.control = control


class Unwinding:
    """The job while it rolls back, when Roll back means "carry on"."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __getattr__(self, name: str) -> Any:
        return getattr(self._job, name)

    def control(self) -> Control:
        return self._onward(self._job.control())

    def hold(self, reason: str) -> Control:
        return self._onward(self._job.hold(reason))

    @staticmethod
    def _onward(control: Control) -> Control:
        return Control.RUN if control is Control.ROLL_BACK else control


def hold(job: Job, reason: str) -> None:
    """Returns on Resume."""
    if (control := job.hold(reason)) is not Control.RUN:
        raise Halted(control)


def checkpoint(job: Job) -> None:
    if (control := job.control()) is Control.PAUSE:
        hold(job, PAUSED)
    elif control is not Control.RUN:
        raise Halted(control)


def rest(job: Job, seconds: float) -> None:
    """Sleep, unless a button is pressed."""
    until = time.monotonic() + seconds
    while job.control() is Control.RUN and (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 0.1))


def persistently(attempt: Callable[[], T], seconds: float = 5, job: Job | None = None) -> T:
    """Ride out passing trouble. With a `job`, any button ends the trying; tidying up goes on regardless."""
    since = None
    while True:
        started = time.monotonic()
        try:
            return attempt()
        except (ApiError, TryAgain) as error:
            now = time.monotonic()
            if since is None or (job and now - started > OUTAGE_SECONDS * 10):  # it worked for long in between
                since = now
            if not error.passing or now - since > seconds or (job and job.control() is not Control.RUN):
                raise
            time.sleep(min(2, 0.1 + now - since))


def patiently(job: Job, attempt: Callable[[], T]) -> T:
    """Repeat `attempt` until it works, pausing on any trouble that does not pass by itself."""
    while True:
        try:
            return persistently(attempt, OUTAGE_SECONDS, job)
        except Stopped:
            raise
        except Problem as problem:
            if job.control() not in (Control.RUN, Control.PAUSE):
                checkpoint(job)
            hold(job, f"{problem.text} Then press Resume.")


def wait_for(job: Job, missing: Callable[[], str], seconds: float) -> None:
    """Poll until `missing` has nothing to say. After `seconds`, pause with what it says."""
    started = time.monotonic()
    while True:
        checkpoint(job)
        if not (reason := patiently(job, missing)):
            return
        if (waited := time.monotonic() - started) >= seconds:
            hold(job, f"{reason} I have waited {duration(waited)}. Press Resume to wait again.")
            started = time.monotonic()
        rest(job, min(5, 0.1 + waited / 10))


def wait_for_nodes(
    api: Api,
    job: Job,
    nodes: NodeSet,
    wanted: int,
    seconds: float = 900,
    *,
    phase: str = "Waiting for new nodes",
    controls: tuple[Control, ...] | None = None,
) -> list[Node]:
    """Until `wanted` of them are Ready and open. That a cloud calls their pool active says nothing about this."""
    usable: list[Node] = []

    def missing() -> str:
        joined = nodes.among(api.list(NODES, Node)[0])
        usable[:] = [node for node in joined if node.ready and not node.cordoned]
        job.report(Progress(phase, min(len(usable), wanted), wanted, controls=controls))
        if len(usable) >= wanted:
            return ""
        return (
            f"Only {len(usable)} of {count(wanted, 'node')} in {code(nodes)} can take pods, and {len(joined)} joined "
            "the cluster. Check the pool's health, quota and start-up logs in the cloud."
        )

    wait_for(job, missing, seconds)
    return usable
