"""The steps that a rotation and a bridge share. Each works from what it sees, so each can be taken twice."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, cast

from msgspec import Struct

from bot.clouds.clusters import cluster_pools
from bot.clouds.failures import Missing, Taken, TryAgain
from bot.clouds.pools import Changes, Pool
from bot.config import ManagedCluster
from bot.kube import marks
from bot.kube.api import connect
from bot.kube.mover import move
from bot.kube.objects import Node
from bot.kube.pacing import Pacing
from bot.kube.selectors import NodeSet
from bot.kube.survey import NODES
from bot.kube.waiting import Unwinding, patiently, wait_for, wait_for_nodes
from bot.model import Control, Job, Problem, Progress
from bot.wording import code, count, duration, names

REVERSIBLE = (Control.PAUSE, Control.STOP, Control.ROLL_BACK)
ONWARD = (Control.PAUSE, Control.STOP)
_CLOUD_SECONDS = 30 * 60
# Nodes that belong to no pool by design.
_POOLLESS = {"karpenter.sh/nodepool", "eks.amazonaws.com/compute-type"}


class Copy(Struct, frozen=True):
    """A pool to create, as it was approved."""

    original: str
    name: str
    changes: Changes
    size: int
    fingerprint: str
    marks: dict[str, str]
    """They tell it from anyone else's pool of that name."""

    def is_(self, pool: Pool) -> bool:
        return self.marks.items() <= pool.marks.items()


class Site:
    """A managed cluster, seen both from its cloud and from inside."""

    def __init__(self, job: Job, name: str, arguments: dict[str, Any] | None = None) -> None:
        settings = job.config.clusters[name]
        assert isinstance(settings, ManagedCluster)
        self.job, self.name, self.settings = job, name, settings
        self.pacing = Pacing.of(settings, arguments or {})
        self.pools = cluster_pools(job.config, name)
        self.api = connect(job.config, name)
        self.controls: tuple[Control, ...] = REVERSIBLE
        self._at_work = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, Problem) and self._at_work:
            self.tidy()
        self.api.__exit__()

    def nodes(self, *pools: str) -> NodeSet:
        found = NodeSet()
        for pool in pools:
            found |= NodeSet.labelled({self.pools.label: pool})
        return found

    def alive(self, name: str) -> Pool | None:
        pool = self.pools.get(name)
        return pool if pool and pool.state != "deleting" else None

    def soak_step(self, pools: Iterable[str]) -> str:
        """`soak` and `confirm_empty`, for a card."""
        seconds = self.settings.soak_seconds
        ready = f"have stayed Ready for {duration(seconds)}" if seconds else "are Ready"
        return f"Check that the workloads {ready}, and that no pod is left on {names(pools)}"

    def look(self, name: str) -> Pool | None:
        """`alive`, for a job under way: it pauses on trouble, and answers even after Stop or Roll back."""
        return patiently(self.job, lambda: self.alive(name))

    def unaccounted(self, pool: Pool, nodes: Sequence[Node]) -> str:
        """Why the nodes with a pool's label may not be all of its nodes, if they may not."""
        found = len(self.nodes(pool.name).among(nodes))
        if found >= pool.size:
            return ""
        # A machine that never joined runs no pods. One that joined under another label does.
        others = [other for name in self.pools.names() if name != pool.name and (other := self.pools.get(name))]
        explained = self.nodes(pool.name, *(o.name for o in others if len(self.nodes(o.name).among(nodes)) <= o.size))
        strays = [node.name for node in nodes if node not in explained and _POOLLESS.isdisjoint(node.labels)]
        if not strays:
            return ""
        return (
            f"The cloud gives {code(pool.name)} {count(pool.size, 'machine')}, but "
            f"{count(found, 'node has', 'nodes have')} the label {code(self.nodes(pool.name))}. "
            f"The rest may be among {names(strays)}, with pods on them. Give its nodes that label."
        )

    def unbalanced(self, pools: Sequence[str], onto: Sequence[str]) -> str:
        """What to do first, if a load balancer would be left with no nodes. `onto` may not exist yet."""

        def attached(among: Sequence[str]) -> set[str]:
            return {found for name in among if self.alive(name) for found in self.pools.balancers(name)}

        if not onto or not (needed := attached(pools)) or not (lacking := needed - attached(onto)):
            return ""
        return (
            f"Traffic from {names(sorted(lacking))} goes to {names(pools)}, and not to {names(onto)}. No pod moves "
            "until you have attached the new Auto Scaling group there too, or detached the old one."
        )

    def create(self, copy: Copy) -> None:
        """Returns once the cloud has accepted it."""

        def missing() -> str:
            if pool := self.pools.get(copy.name):
                if not copy.is_(pool):
                    raise Problem(f"Someone else has created a pool called {code(copy.name)}. I will not touch it.")
                return f"An earlier {code(copy.name)} is still being deleted." if pool.state == "deleting" else ""
            blueprint = self.pools.copy_of(copy.original, copy.name, copy.changes)
            if blueprint.fingerprint != copy.fingerprint:
                raise Problem(f"The settings of {code(copy.original)} are no longer those approved. Put them back.")
            with suppress(Taken):  # an earlier try, whose answer was lost
                self.pools.create(blueprint, max(copy.size, blueprint.size), copy.marks)
            return f"The cloud has accepted {code(copy.name)}, but does not list it."

        self._wait(f"Creating {code(copy.name)}", missing)

    def await_ready(self, name: str, least: int = 0) -> None:
        """Until the pool has `least` machines or more, and all of them are Ready nodes."""
        size = 0

        def missing() -> str:
            nonlocal size
            if not (pool := self.alive(name)):
                raise Problem(f"The pool {code(name)} is not there, or is being deleted. Find out why in the cloud.")
            marks.shield(self.api, self.job, self.nodes(name))
            if pool.state == "broken":
                said = names(pool.trouble) or "it gives no reason"
                raise Problem(f"The cloud reports that {code(name)} has failed: {said}. I move no pod to it.")
            if pool.state == "ready" and (size := pool.size) >= least:
                return ""
            if pool.state == "ready":
                self.pools.resize(name, least)
                self.job.say(f"Growing {code(name)} from {size} to {count(least, 'node')}.")
            return f"The cloud is still working on {code(name)}."

        phase = f"Waiting for the nodes of {code(name)}"
        self._wait(phase, missing)
        wait_for_nodes(self.api, self.job, self.nodes(name), size, phase=phase, controls=self.controls)
        self.shield(name)

    def await_traffic(self, pools: Sequence[str], onto: Sequence[str]) -> None:
        def check() -> None:
            if remedy := self.unbalanced(pools, onto):
                raise Problem(remedy)

        patiently(self.job, check)

    def shield(self, *pools: str) -> None:
        patiently(self.job, lambda: marks.shield(self.api, self.job, self.nodes(*pools)))

    def empty(self, pools: Sequence[str], consent: Iterable[str], onto: Sequence[str] = ()) -> None:
        phase = f"Moving pods to {names(onto)}" if onto else f"Moving pods off {names(pools)}"
        self._move(pools, consent, phase, onto)

    def soak(self, pools: Sequence[str], consent: Iterable[str]) -> None:
        """A workload that fails soon after it starts should do so while these emptied pools are still there."""
        if seconds := self.settings.soak_seconds:
            phase = f"Soaking until the pods have stayed Ready for {duration(seconds)}"
            self._move(pools, consent, phase, settle=seconds)

    def confirm_empty(self, pools: Sequence[str], consent: Iterable[str], onto: Sequence[str]) -> None:
        """From a fresh reading: nothing runs on these pools, what has left them is Ready, and `onto` is staying."""

        def doubt() -> str:
            if going := [name for name in onto if not self.alive(name)]:  # its pods stay Ready for minutes yet
                raise Problem(
                    f"Someone has deleted {names(going)}, which was to take the pods, so I keep {names(pools)}. "
                    "Stop lets pods back onto it. To go on, create that pool again."
                )
            nodes = self.api.list(NODES, Node)[0]
            return " ".join(filter(None, (self.unaccounted(p, nodes) for n in pools if (p := self.alive(n)))))

        while True:  # a button pressed at the last moment is heeded, and a pause outdates the reading
            self._wait(f"Checking that {names(pools)} can go", doubt, seconds=self.settings.stall_seconds)
            self._move(pools, consent, f"Checking that {names(pools)} can go")
            if all(map(self.look, onto)) and self.job.control() is Control.RUN:
                return

    def start_deleting(
        self, name: str, consent: Iterable[str], onto: Sequence[str], deleting: Callable[[], None] = lambda: None
    ) -> None:
        """Every try follows a reading of its own, since a busy cloud can put one off for long. Then `deleting`."""

        def missing() -> str:
            if self.alive(name):
                self.confirm_empty([name], consent, onto)
                deleting()
                try:
                    with suppress(Missing):
                        self.pools.delete(name)
                except Taken as busy:
                    return busy.text
            return ""

        self._wait(f"Checking that {code(name)} can go", missing)

    def await_gone(self, name: str) -> None:
        def missing() -> str:
            pool = self.pools.get(name)
            if pool and pool.state != "deleting":
                said = names(pool.trouble) or "it is still running"
                raise Problem(f"The cloud could not delete {code(name)}: {said}. Delete it by hand.")
            return f"The cloud is still deleting {code(name)}." if pool else ""

        self._wait(f"Deleting {code(name)}", missing)

    def owns(self, copy: Copy) -> bool:
        """Whether it is there, and is no stranger's pool of the same name."""
        pool = self.look(copy.name)
        return pool is not None and copy.is_(pool)

    def delete(self, copy: Copy, consent: Iterable[str], onto: Sequence[str]) -> None:
        if self.owns(copy):
            self.start_deleting(copy.name, consent, onto)
        elif self.look(copy.name):
            return
        self.await_gone(copy.name)

    def only_onward(self) -> None:
        """From here on, Roll back is not offered, and one that was pressed already means "carry on"."""
        self.job, self.controls = cast(Job, Unwinding(self.job)), ONWARD

    def reopen(self) -> None:
        """Take back every cordon and mark of this job's."""
        patiently(self.job, lambda: marks.undo(self.api, self.job))

    def tidy(self) -> str:
        """`reopen` for a job that is ending early. Returns a sentence to add to its receipt, if it could not."""
        try:
            marks.undo(self.api, self.job)
        except Problem as problem:
            return f"I could not tidy up, so nodes may still be cordoned. {problem.text}"
        return ""

    def _move(
        self, pools: Sequence[str], consent: Iterable[str], phase: str, onto: Sequence[str] = (), settle: float = 0
    ) -> None:
        self._at_work = True
        pacing = replace(self.pacing, settle=max(settle, self.pacing.settle))
        receivers = self.nodes(*onto) if onto else None
        old = self.nodes(*pools)
        move(self.api, self.job, old, set(consent), pacing, onto=receivers, phase=phase, controls=self.controls)

    def _wait(self, phase: str, missing: Callable[[], str], seconds: float = _CLOUD_SECONDS) -> None:
        def attempt() -> str:
            try:
                return missing()
            except TryAgain as busy:
                self.job.report(Progress(phase, in_flight=(f"Trying again. {busy.text}",), controls=self.controls))
                return busy.text

        self._at_work = True
        self.job.report(Progress(phase, controls=self.controls))
        wait_for(self.job, attempt, seconds)
