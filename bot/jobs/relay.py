"""The one loop between the ledger and DBOS: the ledger decides, DBOS delivers."""

import logging
import time

from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from bot.approvals.course import Course
from bot.approvals.ledger import Errand
from bot.approvals.tickets import AT_WORK, State, Ticket
from bot.jobs import wire
from bot.jobs.store import JobStore, unreachable
from bot.logs import about_job
from bot.model import Control, Progress, Receipt
from bot.wording import code

log = logging.getLogger(__name__)

_UNCLAIMED_SECONDS = 5
_SILENT_SECONDS = 4 * wire.HEARTBEAT_SECONDS


class Relay:
    def __init__(self, course: Course, jobs: JobStore) -> None:
        self._course = course
        self._ledger = course.ledger
        self._jobs = jobs
        self._heard: dict[str, float] = {}

    def turn(self) -> float:
        """Do what is due, and return how long to rest unless the ledger changes."""
        with self._ledger.transaction():
            self._course.advance()
        errands = self._ledger.errands()
        for errand in errands:
            with about_job(errand.job):
                try:
                    self._tend(errand, self._ledger.ticket(errand.ticket))
                except SQLAlchemyError as failure:
                    self._lost_touch(failure)
                    return 1
                except Exception:
                    log.exception("could not be relayed, and will be tried again")
                    time.sleep(0.5)
        return wire.POLL_SECONDS if errands else 0.5

    def _tend(self, errand: Errand, ticket: Ticket) -> None:
        press = wire.Press(ticket.control, ticket.presses)
        if errand.presses is None:
            self._jobs.enqueue(errand.job, self._queue(ticket), self._order(errand, ticket), press)
            if errand.kind == "discard":
                self._ledger.drop_errand(errand.job)
            else:
                self._ledger.save_errand(errand._replace(presses=0))
        elif errand.presses != ticket.presses:
            self._jobs.press(errand.job, press)
            self._ledger.save_errand(errand._replace(presses=ticket.presses))
        else:
            self._follow(errand, ticket)

    def _queue(self, ticket: Ticket) -> str:
        """A saved plan stays where it was made."""
        if ticket.terms and not self._ledger.is_retired(ticket.terms.worker):
            return wire.worker_queue(ticket.terms.worker)
        return wire.pool_queue(self._course.config.pool_of(ticket.request.target))

    def _order(self, errand: Errand, ticket: Ticket) -> wire.Order:
        memo = self._ledger.memo(ticket.request.target)
        if ticket.terms is None:
            return wire.MakePreview(ticket.request, memo)
        preview = replace(self._ledger.preview(ticket.id), sections=())  # for people, and perhaps megabytes
        if errand.kind == "discard":
            return wire.Discard(ticket.request, preview)
        changed = any(self._ledger.changed_since(name, ticket.terms.as_of) for name in ticket.locks)
        return wire.Execute(ticket.request, memo, preview, changed, ticket.terms.lapses_at)

    def _follow(self, errand: Errand, ticket: Ticket) -> None:
        events, over = self._jobs.events(errand.job, errand.events)
        result = self._result(errand) if over else None
        if not (events or result):
            result = self._mind_silence(errand, ticket)
            if result is None:
                return
        self._heard[errand.job] = time.monotonic()
        with self._ledger.transaction():
            for event in events:
                self._store(self._ledger.ticket(errand.ticket), event)
            self._ledger.save_errand(errand._replace(events=errand.events + len(events)))
            if result:
                del self._heard[errand.job]
                self._ledger.drop_errand(errand.job)
                self._conclude(self._ledger.ticket(errand.ticket), result)
                self._course.advance()

    def _mind_silence(self, errand: Errand, ticket: Ticket) -> Receipt | None:
        """Say on the card that no worker is at it. Returns a receipt if Stop can be granted without one."""
        silence = time.monotonic() - self._heard.setdefault(errand.job, time.monotonic())
        if silence < (_SILENT_SECONDS if ticket.worker else _UNCLAIMED_SECONDS):
            return None
        # The job is left queued with Stop pressed, so a worker that turns up later does nothing with it.
        if ticket.control is Control.STOP and not errand.events and self._jobs.is_unclaimed(errand.job):
            return Receipt("stopped", "No worker had taken it, so nothing was changed.")
        worker = ticket.worker or (ticket.terms.worker if ticket.terms else "")
        if worker and not self._ledger.is_retired(worker):
            release = code(f"secondkey retire {worker}")
            why = f"Worker {code(worker)} is not answering. Start it again or, if it is gone for good, run {release}."
        else:
            pool = self._course.config.pool_of(ticket.request.target)
            why = (
                f"No worker in pool {code(pool)} has taken this. Start one: {code(f'secondkey worker --pool {pool}')}."
            )
        with self._ledger.transaction():
            self._course.troubled(self._ledger.ticket(ticket.id), why)
        return None

    def _lost_touch(self, failure: Exception) -> None:
        log.warning("%s", unreachable(failure).text)
        self._heard.clear()
        with self._ledger.transaction():
            for ticket in self._ledger.in_state(*AT_WORK):
                self._course.troubled(ticket, "The job store is out of reach. This card will catch up when it is back.")

    def _result(self, errand: Errand) -> wire.Result:
        if (ended := self._jobs.ended(errand.job)) and ended.result:
            return ended.result
        if errand.kind == "preview":
            return Receipt("failed", "The worker lost this job. Nothing was changed. Run the command again.")
        return Receipt("interrupted", "The worker lost this job, so its outcome is unknown. Preview again to see.")

    def _store(self, ticket: Ticket, event: wire.Event) -> None:
        match event:
            case wire.Alive():
                self._course.heard(ticket, event.worker)
            case Progress():
                self._course.progressed(ticket, event)
            case wire.Note():
                self._course.noted(ticket, event.text)
            case wire.Held():
                self._course.held(ticket, event.reason, event.presses)

    def _conclude(self, ticket: Ticket, result: wire.Result) -> None:
        match result:
            case wire.Previewed() if ticket.executed:
                self._course.outdated(ticket, result.preview, result.worker)
            case wire.Previewed():
                self._course.previewed(ticket, result.preview, result.worker)
            case wire.Lapsed():
                self._course.end(ticket, State.LAPSED)
            case Receipt():
                self._course.finished(ticket, result)
