"""Drawing Slack from the ledger. Jobs never wait for this, so an outage only makes the cards late."""

import logging
import time
from collections.abc import Callable

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from bot.approvals.course import BOT, Course
from bot.approvals.mail import Kind, Message
from bot.approvals.tickets import OPEN, State, Ticket
from bot.plaintext import as_text
from bot.slack.blocks import actions, section
from bot.slack.cards import buttons
from bot.slack.pace import Pace
from bot.slack.threads import draw, in_full
from bot.slack.view import Drawing, View
from bot.wording import code

log = logging.getLogger(__name__)

_CLOCK_SECONDS = 10
_RETRY_SECONDS = 2
_BAD_LAYOUT = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_NO_ENTRY = {"not_in_channel", "channel_not_found", "is_archived", "restricted_action"}
_PASSING = {"ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}
# Anything else may pass, even a revoked token, and the message is kept until it does.
_HOPELESS = {
    *_NO_ENTRY,
    *_BAD_LAYOUT,
    "message_not_found",
    "cant_update_message",
    "edit_window_closed",
    "restricted_action_thread_locked",
}


class Painter:
    def __init__(self, course: Course, client: WebClient, cannot_post: Callable[[Ticket, str], None]) -> None:
        self._course = course
        self._ledger = course.ledger
        self._outbox = course.ledger.outbox
        self._client = client
        self._cannot_post = cannot_post
        self._pace = Pace()
        self._ticked = time.monotonic()
        self._resting: dict[int, float] = {}

    def turn(self) -> float:
        """Send the most pressing message that the limits allow, and return how long to rest."""
        self._tick_clocks()
        rest = 1.0
        for message, lane in self._candidates():
            now = time.monotonic()
            urgent = message.urgent or message.ts is None
            wait = max(self._pace.wait(lane, urgent, now), self._resting.get(message.id, 0) - now)
            if wait <= 0:
                self._send(message, lane, urgent)
                return 0
            rest = min(rest, wait)
        return rest

    def _tick_clocks(self) -> None:
        if time.monotonic() - self._ticked >= _CLOCK_SECONDS:
            self._ticked = time.monotonic()
            for ticket in self._ledger.in_state(State.RUNNING):
                self._outbox.redraw(ticket.id, Kind.PROGRESS, urgent=False)

    def _candidates(self) -> list[tuple[Message, str]]:
        """State changes before progress, cards before threads, and each thread in its own order."""
        found = []
        posting: set[int] = set()
        for message in self._outbox.due():
            if message.ts:
                found.append((message, "update"))
            elif message.ticket not in posting:
                posting.add(message.ticket)
                found.append((message, "upload" if message.kind is Kind.ATTACHMENT else f"post:{message.channel}"))
        return sorted(found, key=lambda item: (not item[0].urgent, item[0].kind is not Kind.CARD, item[0].drawn_at))

    def _send(self, message: Message, lane: str, urgent: bool) -> None:
        self._resting[message.id] = time.monotonic() + _RETRY_SECONDS  # so that one bad message holds up no other
        view = self._view(message.ticket)
        thread = None if message.kind is Kind.CARD else self._outbox.card_ts(message.ticket)
        drawing = draw(message, view)
        if drawing is None or (thread is None and message.kind is not Kind.CARD):
            self._outbox.drawn(message, None)
            del self._resting[message.id]
            return
        try:
            if message.kind is Kind.ATTACHMENT:
                self._upload(message, view, thread)
            else:
                self._put(message, view, drawing, thread)
            del self._resting[message.id]
        except SlackApiError as error:
            self._refused(message, view.ticket, lane, error)
        except (OSError, SlackClientError) as error:
            log.warning("Slack is out of reach (%s); trying again", type(error).__name__)
            self._pace.close(lane, time.monotonic() + _RETRY_SECONDS)
        finally:
            self._pace.spend(lane, urgent, time.monotonic())

    def _view(self, id: int) -> View:
        ticket = self._ledger.ticket(id)
        preview = self._ledger.preview(id) if ticket.terms else None
        blocker = self._ledger.ticket(ticket.behind) if ticket.behind else None
        return View(ticket, preview, self._course.config, time.time(), blocker)

    def _put(self, message: Message, view: View, drawing: Drawing, thread: str | None) -> None:
        brief = f"{drawing.text}\nSlack refused the full layout, so the details are in a file in the thread."
        controls = actions(buttons(view)) if message.kind is Kind.CARD and message.ts else []
        attempts = [drawing, Drawing(brief, [section(brief), *controls], True), Drawing(brief, [], True)]
        for attempt in attempts:
            try:
                ts = self._call(message, view.ticket.channel, attempt, thread)
            except SlackApiError as error:
                if _error_name(error) in _BAD_LAYOUT and attempt is not attempts[-1]:
                    log.error("Slack refused the layout of request %s: %s", view.ticket.id, _error_name(error))
                    continue
                raise
            with self._ledger.transaction():
                self._outbox.drawn(message, ts)
                if message.kind is Kind.CARD and not message.ts:
                    self._outbox.redraw(message.ticket, Kind.CARD, urgent=view.ticket.state is not State.PREVIEWING)
                if attempt.overflows and (view.preview or view.ticket.receipt):
                    whole = Kind.RECEIPT if message.kind is Kind.RECEIPT else Kind.CARD
                    self._outbox.add_once(message.ticket, Kind.ATTACHMENT, whole)
            return

    def _call(self, message: Message, channel: str, drawing: Drawing, thread: str | None) -> str:
        if message.ts:
            self._client.chat_update(
                channel=channel, ts=message.ts, text=drawing.text, blocks=drawing.blocks, parse="none"
            )
            return message.ts
        reply = self._client.chat_postMessage(
            channel=channel,
            thread_ts=thread,
            text=drawing.text,
            blocks=drawing.blocks,
            parse="none",
            unfurl_links=False,
            unfurl_media=False,
        )
        return str(reply["ts"])

    def _upload(self, message: Message, view: View, thread: str | None) -> None:
        ticket = view.ticket
        name = f"{ticket.request.command}-{ticket.id}{'-receipt' if message.text == Kind.RECEIPT else ''}.txt"
        content = as_text(in_full(Kind(message.text), view)) + "\n"
        self._client.files_upload_v2(channel=ticket.channel, thread_ts=thread, filename=name, content=content)
        self._outbox.drawn(message, None)

    def _refused(self, message: Message, ticket: Ticket, lane: str, error: SlackApiError) -> None:
        name = _error_name(error)
        log.warning("Slack refused the %s of request %s: %s", message.kind, ticket.id, name)
        lasting = error.response.status_code == 200 and name not in _PASSING
        if name not in _HOPELESS and not (lasting and message.kind is Kind.ATTACHMENT):
            if lasting:  # about this message alone, so others go first
                self._resting[message.id] = time.monotonic() + _CLOCK_SECONDS
            else:
                headers = {key.lower(): value for key, value in error.response.headers.items()}
                self._pace.close(lane, time.monotonic() + float(headers.get("retry-after", _RETRY_SECONDS)))
            return
        del self._resting[message.id]
        with self._ledger.transaction():
            self._outbox.drawn(message, message.ts)
            if message.kind is Kind.ATTACHMENT:
                self._outbox.add(ticket.id, Kind.NOTE, f"Slack would not take the full text as a file: {code(name)}.")
            elif message.kind is Kind.CARD and message.ts is None:
                if (ticket := self._ledger.ticket(ticket.id)).state in OPEN:
                    self._course.halt(ticket, State.STOPPED, BOT)
                self._cannot_post(ticket, name)


def _error_name(error: SlackApiError) -> str:
    data = error.response.data
    return str(data.get("error") if isinstance(data, dict) else None) or f"HTTP {error.response.status_code}"
