"""One group under watch: reading it through any trouble, reporting on it, and noticing when it gets nowhere."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import Self, TypeVar

import msgspec

from bot.clouds.failures import TryAgain
from bot.clouds.groups import Group, Handle, Member, handle, serving
from bot.flows.refresh_nodes import as_nodes
from bot.flows.refresh_terms import Terms
from bot.kube.api import Api, connect
from bot.kube.objects import Node
from bot.kube.survey import NODES
from bot.kube.waiting import OUTAGE_SECONDS, PAUSED, checkpoint, patiently, persistently, rest
from bot.model import Control, Job, Problem, Progress, Section
from bot.wording import code, columns, count, duration, names, shorten

T = TypeVar("T")

RECREATED = "refresh.recreated"
"""Instances that were replaced under their own names."""
_MOST_FAILURES = 3
_LONGEST_POLL = 2
_TIDYING_SECONDS = 30


class Snag(Problem):
    """Nothing more should be replaced until a person has looked."""


class Run:
    def __init__(self, job: Job, terms: Terms, phase: str, controls: tuple[Control, ...] | None = None) -> None:
        self.job, self.terms, self.phase, self.controls = job, terms, phase, controls
        self.tidying = False
        """The job is ending, so trouble is raised, where otherwise it would wait for a person."""
        self.rest_seconds = 0.0
        """How long the cloud may stand still on purpose."""
        self.counts_failures = True
        self._cloud: Handle | None = None
        self._open = ExitStack()
        self._known: set[str] | None = None
        self._said: set[str] = set()
        self._total = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @cached_property
    def api(self) -> Api:
        cluster = self.terms.cluster
        assert cluster
        return self._open.enter_context(self.retrying(lambda: connect(self.job.config, cluster)))

    def retrying(self, attempt: Callable[[], T]) -> T:
        return persistently(attempt, _TIDYING_SECONDS) if self.tidying else patiently(self.job, attempt)

    def ask(self, question: Callable[[Handle], T]) -> T:
        """It may be asked again, so it must work from what it sees."""

        def attempt() -> T:
            try:
                self._cloud = self._cloud or handle(self.job.config.accounts[self.terms.account], self.terms.group)
                return question(self._cloud)
            except TryAgain:
                raise
            except Problem as problem:
                self._cloud = None  # so that renewed credentials are picked up
                if self.tidying:
                    raise
                raise Problem(f"What the cloud has begun goes on, unwatched. {problem.text}") from problem

        return self.retrying(attempt)

    def store(self, key: str, value: T) -> T:
        self.job.remember(key, msgspec.to_builtins(value))
        return value

    def recall(self, key: str, kind: type[T]) -> T | None:
        return msgspec.convert(stored, kind) if (stored := self.job.recall(key)) else None

    def nodes(self) -> list[Node]:
        return self.retrying(lambda: self.api.list(NODES, Node)[0])

    def look(self) -> Group:
        group = self.ask(lambda cloud: cloud.read(self.terms.order.version))
        return as_nodes(group, self.nodes()) if self.terms.cluster else group

    def due(self, group: Group) -> list[Member]:
        also = self.terms.also.difference(self.job.recall(RECREATED) or ())
        return [member for member in group.members if member.stale or member.id in also]

    def replaced(self, group: Group) -> tuple[int, int]:
        """How many have been, of how many."""
        left = len(self.due(group))
        self._total = max(self._total, self.terms.total, left)
        return self._total - left, self._total

    def until(self, ready: Callable[[Group], object], phase: str = "") -> Group:
        """Raises a `Snag` on Pause, and when failures mount or nothing has moved for too long."""
        best, since = None, time.monotonic()
        looked = since
        failures: list[str] = []
        while True:
            if self.job.control() is Control.PAUSE:
                raise Snag(PAUSED)
            checkpoint(self.job)
            group = self.look()
            if time.monotonic() - looked > OUTAGE_SECONDS:  # it was paused, or the cloud was away
                since = time.monotonic()
            looked = time.monotonic()
            done, total = self.replaced(group)
            starting = tuple(
                f"{member.id}: {shorten(member.trouble, 80)}" for member in group.members if member.trouble
            )
            self.job.report(Progress(phase or self.phase, done, total, starting, self.controls))
            failures += self._news()
            if ready(group):
                return group
            if best is None or done > best:
                best, since, failures = done, time.monotonic(), []
            waited = time.monotonic() - since
            if self.counts_failures and len(failures) >= _MOST_FAILURES:
                raise Snag(f"New instances keep failing: {code(failures[-1])}")
            if waited > self.terms.patience + self.rest_seconds:
                raise Snag(f"No instance has been replaced for {duration(waited)}.{_worst(group, failures)}")
            rest(self.job, min(_LONGEST_POLL, 0.1 + waited / 5))

    def forget_failures(self) -> None:
        self._known = None

    def _news(self) -> list[str]:
        """Failures from before this job are told apart by their keys, since two clocks may differ."""
        found = self.ask(lambda cloud: cloud.failures())
        news = [] if self._known is None else [shorten(found[key], 400) for key in found if key not in self._known]
        self._known = {*(self._known or ()), *found}
        for text in news:
            if text not in self._said and len(self._said) < _MOST_FAILURES:
                self._said.add(text)
                self.job.say(f"The cloud reports: {code(text)}")
        return news


def _worst(group: Group, failures: list[str]) -> str:
    if failures:
        return f" The cloud last said: {code(failures[-1])}"
    sick = [member for member in group.members if member.trouble or (member.stale and member.pinned)]
    if sick:
        return f" {code(sick[-1].id)} is held up: {code(sick[-1].trouble or sick[-1].pinned)}."
    return f" Still terminating: {names(sorted(group.going), most=4)}." if group.going else ""


def standing(group: Group, due: list[Member]) -> str:
    """Where things are, for a person who must decide what to do next."""
    old = (
        f"{len(due):,} of {count(len(group.members), 'instance')} still to replace"
        if due
        else "No old instance is left"
    )
    return (
        f"{old}; {serving(group.members):,} serving, of {group.size:,} wanted. "
        f"New instances launch from {names(group.saved)}."
    )


def roster(group: Group, due: list[Member]) -> Section:
    """Every instance as it was last read, the worst first."""
    old = {member.id for member in due}
    rows = [
        (
            member.id,
            str(member.template),
            member.trouble or ("warm" if member.warm else "serving"),
            "to replace" if member.id in old else "",
        )
        for member in sorted(group.members, key=lambda member: (not member.trouble, member.id not in old, member.id))
    ]
    return Section("Instances", columns(rows))
