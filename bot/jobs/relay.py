"""The one loop between the ledger and DBOS: the ledger decides, DBOS delivers."""

import logging

import msgspec
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, error
from msgspec.structs import replace

from bot.approvals.course import Course
from bot.approvals.ledger import Errand
from bot.approvals.tickets import State, Ticket
from bot.jobs import wire
from bot.model import Progress, Receipt

log = logging.getLogger(__name__)


class Relay:
    def __init__(self, course: Course, job_store: str) -> None:
        self._course = course
        self._ledger = course.ledger
        self._dbos = DBOSClient(
            system_database_url=job_store, serializer=DBOSPortableJSONSerializer(), application_name=wire.APPLICATION
        )

    def turn(self) -> float:
        """Do what is due, and return how long to rest unless the ledger changes."""
        with self._ledger.transaction():
            self._course.advance()
        errands = self._ledger.errands()
        for errand in errands:
            try:
                self._tend(errand)
            except Exception:
                log.exception("job=%s could not be relayed, and will be tried again", errand.job)
        return wire.POLL_SECONDS if errands else 0.5

    def _tend(self, errand: Errand) -> None:
        ticket = self._ledger.ticket(errand.ticket)
        press = msgspec.to_builtins(wire.Press(ticket.control, ticket.presses))
        if errand.presses is None:
            options = EnqueueOptions(
                workflow_name=wire.WORKFLOW,
                workflow_id=errand.job,  # fixed, so that sending it twice runs it once
                queue_name=wire.worker_queue(ticket.terms.worker) if ticket.terms else wire.POOL_QUEUE,
                app_version=wire.VERSION,
                attributes=press,
            )
            self._dbos.enqueue(options, msgspec.json.encode(self._order(errand, ticket)).decode())
            if errand.kind == "discard":
                self._ledger.drop_errand(errand.job)
            else:
                self._ledger.save_errand(errand._replace(presses=0))
        elif errand.presses != ticket.presses and self._exists(errand.job):
            self._dbos.update_workflow_attributes(errand.job, press)
            self._ledger.save_errand(errand._replace(presses=ticket.presses))
        else:
            self._follow(errand)

    def _exists(self, job: str) -> bool:
        return bool(self._dbos.list_workflows(workflow_ids=[job], load_input=False, load_output=False))

    def _order(self, errand: Errand, ticket: Ticket) -> wire.Order:
        memo = self._ledger.memo(ticket.request.target)
        if ticket.terms is None:
            return wire.MakePreview(ticket.request, memo)
        preview = replace(self._ledger.preview(ticket.id), sections=())  # for people, and perhaps megabytes
        if errand.kind == "discard":
            return wire.Discard(ticket.request, preview)
        changed = any(self._ledger.changed_since(name, ticket.terms.as_of) for name in ticket.locks)
        return wire.Execute(ticket.request, memo, preview, changed, ticket.terms.lapses_at)

    def _follow(self, errand: Errand) -> None:
        events: list[wire.Event] = []
        ended = True
        try:
            for value in self._dbos.read_stream(errand.job, wire.STREAM, offset=errand.events, timeout_seconds=0):
                events.append(msgspec.json.decode(value, type=wire.Event))
        except error.DBOSStreamTimeoutError:
            ended = False
        except error.DBOSNonExistentWorkflowError:
            pass  # the job store was lost; `_result` says so
        if not (events or ended):
            return
        result = self._result(errand) if ended else None
        with self._ledger.transaction():
            for event in events:
                self._store(self._ledger.ticket(errand.ticket), event)
            self._ledger.save_errand(errand._replace(events=errand.events + len(events)))
            if result:
                self._ledger.drop_errand(errand.job)
                self._conclude(self._ledger.ticket(errand.ticket), result)
                self._course.advance()

    def _result(self, errand: Errand) -> wire.Result:
        for status in self._dbos.list_workflows(workflow_ids=[errand.job], load_input=False):
            if status.status == "SUCCESS":
                result: wire.Result = msgspec.json.decode(str(status.output), type=wire.Result)
                return result
        if errand.kind == "preview":
            return Receipt("failed", "The worker lost this job. Nothing was changed. Run the command again.")
        return Receipt("interrupted", "The worker lost this job, so its outcome is unknown. Preview again to see.")

    def _store(self, ticket: Ticket, event: wire.Event) -> None:
        match event:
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
