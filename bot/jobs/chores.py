"""Work that no card is waiting for: lists for the forms, drift checks, and clearing out."""

import time

from bot.approvals.course import Course
from bot.jobs import wire
from bot.jobs.store import JobStore
from bot.model import Receipt, Request

KEEP_SECONDS = 7 * 24 * 3600
_SWEEP_SECONDS = 3600


class Chores:
    def __init__(self, course: Course, jobs: JobStore) -> None:
        self._course = course
        self._ledger = course.ledger
        self._jobs = jobs
        self._sent: set[str] = set()
        self._swept = self._collected = -float("inf")
        config = course.config
        self._watches = {
            f"drift-{name}": (project.drift_check, Request("drift", f"project:{name}", name, {"project": name}))
            for name, project in config.projects.items()
            if project.drift_check
        }
        jobs.schedule(
            {
                name: (cron, wire.pool_queue(config.pool_of(request.target)), wire.MakePreview(request, {}))
                for name, (cron, request) in self._watches.items()
            }
        )

    def turn(self) -> float:
        listing = self._fetch_listings()
        if self._watches and time.monotonic() - self._collected >= 1:
            self._collected = time.monotonic()
            self._collect_drift()
        if time.monotonic() - self._swept >= _SWEEP_SECONDS:
            self._swept = time.monotonic()
            self._sweep()
        return 2 * wire.POLL_SECONDS if listing else 2

    def _fetch_listings(self) -> bool:
        wanted = self._ledger.listings.wanted()
        for job, command, target in wanted:
            if job not in self._sent:
                order = wire.MakeListing(Request(command, target, target.partition(":")[2]))
                self._jobs.enqueue(job, wire.pool_queue(self._course.config.pool_of(target)), order)
                self._sent.add(job)
            elif ended := self._jobs.ended(job):
                self._ledger.listings.store(job, ended.result.items if isinstance(ended.result, wire.Listing) else None)
                self._sent.remove(job)
        return bool(wanted)

    def _collect_drift(self) -> None:
        for ended in self._jobs.ended_on_schedule():
            if ended.schedule in self._watches and isinstance(ended.result, wire.Previewed | Receipt):
                _, request = self._watches[ended.schedule]
                found = ended.result
                result, worker = (found.preview, found.worker) if isinstance(found, wire.Previewed) else (found, "")
                typed = f"{self._course.config.home_slash} {request.command}"
                with self._ledger.transaction():
                    self._course.watched(request, typed, result, worker, ended.began_at)
            self._jobs.forget([ended.job])

    def _sweep(self) -> None:
        """The ledger has all that a finished job said, so its record in the job store can go."""
        before = self._course.clock() - KEEP_SECONDS
        self._ledger.inbox.forget(before)
        unread = {errand.job for errand in self._ledger.errands()}
        while old := [job for job in self._jobs.ended_before(before, 500) if job not in unread]:
            self._jobs.forget(old)
