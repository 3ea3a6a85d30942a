"""How a ticket moves on without a person: its turn comes, a worker reports, time runs out."""

import secrets
import time
from collections.abc import Callable
from typing import Any

from bot.approvals import rules
from bot.approvals.freezes import freeze_on
from bot.approvals.ledger import Ledger
from bot.approvals.mail import Kind
from bot.approvals.tickets import AT_WORK, IN_LINE, OPEN, State, Terms, Ticket
from bot.config import Config
from bot.model import Control, Preview, Progress, Receipt, Request

BOT = "secondkey"
_STILL_WATCHING_SECONDS = 15


class Course:
    """Call each method inside a ledger transaction, with a ticket read in that transaction."""

    def __init__(self, ledger: Ledger, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.ledger = ledger
        self.config = config
        self.clock = clock

    def open(
        self,
        request: Request,
        command: str,
        text: str,
        requester: str,
        channel: str,
        delivery: str | None,
        replaces: int | None = None,
    ) -> Ticket:
        ticket = Ticket(
            uid=secrets.token_hex(8),
            request=request,
            command=command,
            text=text,
            requester=requester,
            channel=channel,
            created_at=self.clock(),
            replaces=replaces,
        )
        ticket = self.ledger.add(ticket, delivery)
        self.record(ticket, BOT if replaces else requester, "requested", ticket.typed)
        return ticket

    def supersede_others(self, ticket: Ticket) -> None:
        for other in self.ledger.in_state(*OPEN):
            alike = (other.request.command, other.request.subject) == (ticket.request.command, ticket.request.subject)
            if alike and other.id != ticket.id and other.state is not State.RUNNING:
                self.halt(other, State.SUPERSEDED, ticket.requester)

    def halt(self, ticket: Ticket, state: State, actor: str) -> None:
        """End a ticket now or, where a worker has it and so needs its locks, as soon as the worker lets go."""
        if ticket.state in AT_WORK:
            self.press(ticket, Control.STOP, actor)
        else:
            self.end(ticket, state, actor)

    def press(self, ticket: Ticket, control: Control, actor: str) -> None:
        self.change(ticket, control=control, presses=ticket.presses + 1, pressed_by=actor, held="")
        self.record(ticket, actor, "resume" if control is Control.RUN else control)

    def advance(self) -> None:
        """Bring waiting tickets up to the present, then start whatever can have its locks."""
        for ticket in self.ledger.in_state(State.WAITING, State.APPROVED):
            self._age(ticket)
        line = self.ledger.in_state(*IN_LINE)
        blockers = rules.blockers(line, self.ledger.locks())
        for ticket in line:
            if blockers[ticket.id] is None:
                self._start(ticket)
            elif blockers[ticket.id] != ticket.behind:
                self.change(ticket, behind=blockers[ticket.id])

    def _age(self, ticket: Ticket) -> None:
        assert ticket.terms
        left = ticket.terms.lapses_at - self.clock()
        if left <= 0:
            self.end(ticket, State.LAPSED)
            return
        if (frozen := self._freeze_on(ticket)) != ticket.frozen:
            # A freeze can touch every open card at once, and must not hold up the one that someone is watching.
            ticket = self.ledger.update(ticket, frozen=frozen)
            self.ledger.outbox.redraw(ticket.id, Kind.CARD, urgent=False)
            needed = rules.keys_needed(ticket, rules.Policy.of(self.config, ticket.targets))
            if ticket.state is State.APPROVED and len(ticket.keys) < needed:
                ticket = self.change(ticket, state=State.WAITING, behind=None)
                self.ledger.outbox.add(ticket.id, Kind.KEYS_WANTED)
        if ticket.state is State.WAITING and not ticket.reminded and left <= self.config.lapse_seconds / 4:
            self.ledger.update(ticket, reminded=True)
            self.ledger.outbox.add(ticket.id, Kind.REMINDER)

    def _freeze_on(self, ticket: Ticket) -> str:
        return freeze_on(ticket, self.config, self.ledger.freezes.all(), self.clock())

    def _start(self, ticket: Ticket) -> None:
        executed = ticket.state is State.APPROVED
        state = State.RUNNING if executed else State.PREVIEWING
        ticket = self.change(ticket, state=state, executed=executed, behind=None, started_at=self.clock(), worker="")
        self.ledger.lock(ticket)
        self.ledger.add_errand(ticket.job, ticket, "execute" if executed else "preview")
        self.record(ticket, BOT, state)
        if ticket.frozen:
            self.record(ticket, ticket.keys[-1].user, "override", ticket.frozen)
        if executed:
            self.ledger.outbox.add(ticket.id, Kind.PROGRESS)

    def heard(self, ticket: Ticket, worker: str) -> None:
        if (ticket.worker, ticket.trouble) != (worker, ""):
            self.ledger.set_retired(worker, False)
            (self.change if ticket.trouble else self.ledger.update)(ticket, worker=worker, trouble="")

    def troubled(self, ticket: Ticket, why: str) -> None:
        if ticket.trouble != why:
            self.change(ticket, trouble=why)
            self.record(ticket, BOT, "unheard", why)

    def progressed(self, ticket: Ticket, progress: Progress) -> None:
        updated = self.ledger.update(ticket, progress=progress)
        self.ledger.outbox.redraw(ticket.id, Kind.PROGRESS if ticket.executed else Kind.CARD, urgent=progress.news)
        if rules.controls_offered(updated) != rules.controls_offered(ticket):
            self.ledger.outbox.redraw(ticket.id, Kind.CARD)

    def noted(self, ticket: Ticket, text: str) -> None:
        self.ledger.outbox.add_once(ticket.id, Kind.NOTE, text)  # a job that runs again repeats itself
        self.record(ticket, BOT, "step", text)

    def held(self, ticket: Ticket, reason: str, presses: int) -> None:
        if presses < ticket.presses:
            return  # a later button is already on its way to the worker
        self.change(ticket, held=reason)
        self.record(ticket, BOT, "paused", reason)
        if ticket.control is not Control.PAUSE:
            self.ledger.outbox.add(ticket.id, Kind.PAUSED, reason)

    def previewed(self, ticket: Ticket, preview: Preview, worker: str, superseded: bool = False) -> None:
        self.ledger.unlock(ticket)
        self.ledger.add_preview(ticket, preview)
        terms = Terms(
            digest=preview.digest,
            destructive=preview.destructive,
            locks=preview.locks,
            controls=preview.controls,
            worker=worker,
            as_of=ticket.started_at or ticket.created_at,
            lapses_at=self.clock() + self.config.lapse_seconds,
        )
        ticket = self.change(ticket, state=State.WAITING, terms=terms, progress=None, trouble="")
        self.record(ticket, BOT, "previewed", " · ".join((*preview.facts, f"digest {preview.digest}")))
        if superseded or self._superseded(ticket):
            self.end(ticket, State.SUPERSEDED)
        elif ticket.control is Control.STOP:
            self.end(ticket, State.STOPPED, ticket.pressed_by)
        elif preview.blocked or preview.nothing_to_do or self.config.read_only:
            self.end(ticket, State.SHOWN)
        else:
            self.ledger.update(ticket, frozen=self._freeze_on(ticket))
            self.ledger.outbox.add(ticket.id, Kind.KEYS_WANTED)

    def outdated(self, ticket: Ticket, preview: Preview, worker: str) -> None:
        """The world no longer matches the keys: close the card, and put the new preview on another."""
        superseded = self._superseded(ticket)
        self.end(ticket, State.OUTDATED)
        fresh = self.open(
            ticket.request, ticket.command, ticket.text, ticket.requester, ticket.channel, None, replaces=ticket.id
        )
        self.previewed(fresh, preview, worker, superseded)

    def watched(self, request: Request, command: str, result: Preview | Receipt, worker: str, as_of: float) -> None:
        """Post the result of a scheduled look, if it differs from the last. An empty digest means all is well."""
        target, channels = request.target, self.config.access_to(request.target).channels
        digest = result.digest if isinstance(result, Preview) else result.text
        disturbed = target in self.ledger.locks() or self.ledger.changed_since(target, as_of)
        if channels and not disturbed and digest != self.ledger.memo(target).get(request.command, ""):
            self.ledger.note_target(target, {request.command: digest})
            ticket = self.open(request, command, request.subject, BOT, channels[0], None)
            if isinstance(result, Preview):
                self.previewed(ticket, result, worker)
            else:
                self.finished(ticket, result)

    def finished(self, ticket: Ticket, receipt: Receipt) -> None:
        if ticket.executed:
            for name in set(ticket.targets):
                self.ledger.note_target(name, receipt.memo if name == ticket.request.target else {}, self.clock())
        if not ticket.executed and self._superseded(ticket):
            self.end(ticket, State.SUPERSEDED)
        else:
            self.end(ticket, State(receipt.outcome), ticket.pressed_by or BOT, receipt)

    def end(self, ticket: Ticket, state: State, actor: str = BOT, receipt: Receipt | None = None) -> None:
        self.ledger.unlock(ticket)
        self.change(
            ticket,
            state=state,
            ended_at=self.clock(),
            ended_by=actor,
            receipt=receipt,
            behind=None,
            held="",
            trouble="",
        )
        self.record(ticket, actor if state is State.REJECTED else BOT, state, receipt.text if receipt else "")
        if _is_news(ticket, state, self.clock()):
            self.ledger.outbox.add(ticket.id, Kind.RECEIPT)
        if ticket.terms:
            self.ledger.add_errand(f"{ticket.uid}-discard", ticket, "discard")

    def change(self, ticket: Ticket, **changes: Any) -> Ticket:
        self.ledger.outbox.redraw(ticket.id, Kind.CARD)
        self.ledger.outbox.redraw(ticket.id, Kind.PROGRESS)
        return self.ledger.update(ticket, **changes)

    def record(self, about: Ticket | str | None, actor: str, action: str, detail: str = "") -> None:
        """`about` is a ticket or, where there is none, a target."""
        id, target = (about.id, about.request.target) if isinstance(about, Ticket) else (None, about or "")
        self.ledger.audit.add(self.clock(), id, target, actor, action, detail)

    def _superseded(self, ticket: Ticket) -> bool:
        latest = self.ledger.latest_like(ticket.request)
        return latest.id != ticket.id and latest.replaces is None


def _is_news(ticket: Ticket, ending: State, now: float) -> bool:
    """Whether an ending is worth a notification. Someone who typed a command moments ago is looking at its card."""
    if ticket.keys or ending is State.REJECTED:
        return True
    return ending is State.LAPSED or (
        ending is not State.SUPERSEDED and now - ticket.created_at > _STILL_WATCHING_SECONDS
    )
