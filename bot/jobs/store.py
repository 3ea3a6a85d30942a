"""The job store, from outside a worker. DBOS's objects stop here."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from dbos import DBOS, ClientScheduleInput, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, error
from sqlalchemy.exc import SQLAlchemyError

from bot.jobs import wire
from bot.model import Problem

_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def job_store_url(data: Path) -> str:
    """PostgreSQL if `DATABASE_URL` is set, and otherwise a file."""
    if url := os.environ.get("DATABASE_URL", "").strip():
        if not re.match(r"postgres(ql)?(\+\w+)?://", url):
            raise Problem("DATABASE_URL must begin with postgresql://. Unset it to keep jobs in a local file.")
        return "postgresql://" + url.partition("://")[2]
    path = data / "jobs.db"
    path.touch(mode=0o600)
    while True:  # WAL, so that polling never blocks a writer. Two processes starting together can collide here.
        try:
            with closing(sqlite3.connect(path, timeout=30)) as db:
                db.execute("PRAGMA journal_mode = WAL")
            return f"sqlite:///{path}"
        except sqlite3.OperationalError as failure:
            if "locked" not in str(failure):
                raise Problem(f"Cannot open {path}: {failure}.") from None
            time.sleep(0.05)


def unreachable(failure: Exception) -> Problem:
    cause = str(getattr(failure, "orig", None) or type(failure).__name__).splitlines()[0]
    return Problem(f"Cannot use the job store: {cause}. Check DATABASE_URL, and that the database is up.")


class Ended(NamedTuple):
    job: str
    result: wire.Result | None
    """None if the job was lost."""
    schedule: str
    began_at: float


class JobStore:
    def __init__(self, url: str) -> None:
        try:
            DBOS.migrate(url)
            self._dbos = DBOSClient(
                system_database_url=url,
                serializer=DBOSPortableJSONSerializer(),
                application_name=wire.APPLICATION,
                retry_connection_errors=False,  # the relay says so on the cards, and tries again
            )
        except (SQLAlchemyError, error.DBOSException) as failure:
            raise unreachable(failure) from None

    def enqueue(self, job: str, queue: str, order: wire.Order, press: wire.Press | None = None) -> None:
        """Sending the same job twice runs it once."""
        options = EnqueueOptions(
            workflow_name=wire.WORKFLOW,
            workflow_id=job,
            queue_name=queue,
            app_version=wire.VERSION,
            attributes=msgspec.to_builtins(press or wire.Press()),
        )
        self._dbos.enqueue(options, msgspec.json.encode(order).decode())

    def press(self, job: str, press: wire.Press) -> None:
        with suppress(error.DBOSNonExistentWorkflowError):
            self._dbos.update_workflow_attributes(job, msgspec.to_builtins(press))

    def events(self, job: str, offset: int) -> tuple[list[wire.Event], bool]:
        """What the job has said since `offset`, and whether it is over."""
        events: list[wire.Event] = []
        try:
            for value in self._dbos.read_stream(job, wire.STREAM, offset=offset, timeout_seconds=0):
                events.append(msgspec.json.decode(value, type=wire.Event))
        except error.DBOSStreamTimeoutError:
            return events, False
        except error.DBOSNonExistentWorkflowError:
            pass
        return events, True

    def ended(self, job: str) -> Ended | None:
        return next(self._ended(workflow_ids=[job]), None)

    def ended_on_schedule(self) -> list[Ended]:
        return list(self._ended(name=wire.SCHEDULED_WORKFLOW))

    def _ended(self, workflow_ids: list[str] | None = None, name: str | None = None) -> Iterator[Ended]:
        for found in self._dbos.list_workflows(workflow_ids=workflow_ids, name=name, status=_ENDED, load_input=False):
            result = msgspec.json.decode(str(found.output), type=wire.Result | None) if found.output else None
            yield Ended(found.workflow_id, result, found.schedule_name or "", (found.created_at or 0) / 1000)

    def is_unclaimed(self, job: str) -> bool:
        return bool(self._dbos.list_workflows(workflow_ids=[job], status="ENQUEUED", load_input=False))

    def is_answered(self, queue: str, seconds: float = 5) -> bool:
        """Whether a live worker is listening."""
        job = f"ping-{time.time_ns()}"
        self.enqueue(job, queue, wire.Ping())
        deadline = time.monotonic() + seconds
        while not (answered := self.ended(job)) and time.monotonic() < deadline:
            time.sleep(wire.POLL_SECONDS)
        self.forget([job])
        return answered is not None

    def held_by(self, worker: str) -> list[str]:
        running = self._dbos.list_workflows(executor_id=worker, status="PENDING", load_input=False)
        waiting = self._dbos.list_workflows(queue_name=wire.worker_queue(worker), status="ENQUEUED", load_input=False)
        return [found.workflow_id for found in running + waiting]

    def hand_over(self, job: str, queue: str) -> None:
        """The job keeps what it has remembered, so an apply that had begun is not run again."""
        self._dbos.resume_workflow(job, queue_name=queue)

    def schedule(self, wanted: Mapping[str, tuple[str, str, wire.Order]]) -> None:
        """Make these the only schedules: for each name, a cron line, a queue and an order."""
        for old in self._dbos.list_schedules():
            if old["schedule_name"] not in wanted:
                self._dbos.delete_schedule(old["schedule_name"])
        self._dbos.apply_schedules(
            [
                ClientScheduleInput(
                    schedule_name=name,
                    workflow_name=wire.SCHEDULED_WORKFLOW,
                    schedule=cron,
                    queue_name=queue,
                    context=msgspec.json.encode(order).decode(),
                )
                for name, (cron, queue, order) in wanted.items()
            ]
        )

    def ended_before(self, moment: float, most: int) -> list[str]:
        before = datetime.fromtimestamp(moment, UTC).isoformat()
        found = self._dbos.list_workflows(
            completed_before=before, status=_ENDED, limit=most, load_input=False, load_output=False
        )
        return [item.workflow_id for item in found]

    def forget(self, jobs: list[str]) -> None:
        if jobs:
            self._dbos.delete_workflows(jobs)
