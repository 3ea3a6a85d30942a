"""Stopping a job and retiring a worker. Both go on the record, and neither needs Slack."""

import getpass
from pathlib import Path

from filelock import FileLock, Timeout

from bot.approvals.course import Course
from bot.approvals.ledger import existing_ledger
from bot.approvals.rules import controls_offered
from bot.approvals.tickets import AT_WORK, OPEN, State
from bot.config import Config
from bot.jobs import wire
from bot.jobs.relay import Relay
from bot.jobs.store import JobStore, job_store_url
from bot.model import Control, Problem
from bot.wording import count


def open_requests(data: Path) -> list[str]:
    return [f"#{ticket.id}  {ticket.state}  {ticket.typed}" for ticket in existing_ledger(data).in_state(*OPEN)]


def stop(number: int, reason: str, config: Config, data: Path) -> str:
    course = Course(existing_ledger(data), config)
    with course.ledger.transaction():
        ticket = course.ledger.numbered(number)
        if ticket is None or ticket.state not in OPEN:
            cause = (
                f"Request #{number} has already ended: {ticket.state}." if ticket else f"There is no request #{number}."
            )
            raise Problem(f"{cause} `secondkey stop` with no number lists the open ones.")
        if ticket.state is not State.WAITING and Control.STOP not in controls_offered(ticket):
            raise Problem(f"Request #{number} is already on its way out, or is past the point where it can stop.")
        course.record(ticket, _operator(), "reason", reason)
        course.halt(ticket, State.STOPPED, _operator())
    try:
        with FileLock(data / "serve.lock").acquire(blocking=False):  # `serve` is down, so pass it on from here
            Relay(course, JobStore(job_store_url(data))).turn()
    except Timeout:
        pass
    if ticket.state in AT_WORK:
        return f"Told #{number} ({ticket.typed}) to stop. It does so once that is safe."
    return f"Stopped #{number} ({ticket.typed}). Nothing was changed."


def retire(worker: str, config: Config, data: Path) -> str:
    ledger = existing_ledger(data)
    jobs = JobStore(job_store_url(data))
    tickets = {
        ticket.job: ticket
        for ticket in ledger.in_state(*OPEN)
        if worker in (ticket.worker, ticket.terms and ticket.terms.worker)
    }
    if not (tickets or jobs.held_by(worker)):
        raise Problem(f"No worker called {worker} holds a job. Its id is on the card of the job that is stuck.")
    heard = any(ticket.state in AT_WORK and not ticket.trouble for ticket in tickets.values())
    if jobs.is_answered(wire.worker_queue(worker)) or heard:
        raise Problem(f"Worker {worker} is alive, or was a moment ago. Nothing was changed. Stop it first.")
    with ledger.transaction():
        ledger.set_retired(worker, True)
        Course(ledger, config).record(None, _operator(), "retire", worker)
    held = jobs.held_by(worker)
    for job in held:
        if job in tickets:
            jobs.hand_over(job, wire.pool_queue(config.pool_of(tickets[job].request.target)))
    jobs.forget([job for job in held if job not in tickets])
    moved = count(len(tickets.keys() & held), "job")
    return f"Retired {worker}, and gave {moved} back to the pool. An apply that had begun ends as interrupted."


def _operator() -> str:
    return f"terminal:{getpass.getuser()}"
