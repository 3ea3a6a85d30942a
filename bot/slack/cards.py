"""The card: one channel message per request, edited in place."""

from bot.approvals.rules import controls_offered
from bot.approvals.tickets import AT_WORK, State, Ticket
from bot.model import Control, Preview, Section
from bot.slack.blocks import (
    Block,
    actions,
    button,
    clock_time,
    context,
    fit,
    mention,
    mentions,
    plain,
    prose,
    quotation,
    section,
)
from bot.slack.status import status
from bot.slack.view import Drawing, View
from bot.wording import code, count, duration, shorten

CONTROL_LABELS = {Control.PAUSE: "Pause", Control.RUN: "Resume", Control.STOP: "Stop", Control.ROLL_BACK: "Roll back"}

# Slack refuses a message near 13,000 characters or over 50 blocks. The rest is left for the frame.
_NEWS = (6000, 34)
_BACKGROUND = (2200, 6)


def draw_card(view: View) -> Drawing:
    ticket = view.ticket
    news, background = _contents(view)
    top, cut = fit(news, *_NEWS)
    bottom, cut_below = fit(background, *_BACKGROUND)
    blocks = [section(headline(view)), *top, *bottom, section(status(view))]
    if ticket.state is State.REJECTED and ticket.receipt:
        blocks.append(quotation(ticket.receipt.text))
    blocks += [*actions(buttons(view)), context(_footer(view))]
    return Drawing(f"{headline(view)}\n{status(view)}", blocks, cut or cut_below)


def draw_placeholder(view: View) -> Drawing:
    """What a card is first posted as.

    If Slack's answer to a post is lost, the message can never be edited. So it says only what will stay true.
    """
    title = " · ".join(_title(view))
    return Drawing(title, [section(title), context(" · ".join(_origin(view.ticket)))])


def card_in_full(view: View) -> list[Section]:
    news, background = _contents(view, always=True)
    facts = view.preview.facts if view.preview else ()
    return [Section(" · ".join((view.ticket.request.subject, *facts))), *news, *background]


def headline(view: View) -> str:
    needs = [f"needs {count(view.keys_needed, 'key')}"] if view.ticket.state is State.WAITING else []
    return " · ".join(_title(view) + needs)


def _title(view: View) -> list[str]:
    subject = prose(view.ticket.request.subject.replace("*", "∗"), 200)
    return [f"*{subject}*", *(prose(fact, 200) for fact in (view.preview.facts[:5] if view.preview else ()))]


def buttons(view: View) -> list[Block]:
    uid = view.ticket.uid
    result = []
    if view.ticket.state is State.WAITING:
        result += [button("Approve", "approve", uid, "primary"), button("Reject", "reject", uid, "danger")]
    for control in controls_offered(view.ticket):
        style = {Control.STOP: "danger", Control.RUN: "primary"}.get(control, "")
        result.append(button(CONTROL_LABELS[control], f"control:{control}", uid, style))
    if view.blocker and view.blocker.state in AT_WORK and Control.STOP in controls_offered(view.blocker):
        result.append(
            button(f"Stop #{view.blocker.id}", "stop-blocker", view.blocker.uid) | _are_you_sure(view.blocker)
        )
    return result + [button(offer.label, f"offer:{offer.label}", uid) for offer in view.offers[:20]]


def _are_you_sure(blocker: Ticket) -> Block:
    question = shorten(f"This stops another job part-way: {blocker.typed}", 300)
    return {
        "confirm": {
            "title": plain(f"Stop #{blocker.id}?"),
            "text": plain(question),
            "confirm": plain("Stop it"),
            "deny": plain("Wait"),
        }
    }


def _contents(view: View, always: bool = False) -> tuple[tuple[Section, ...], tuple[Section, ...]]:
    ticket, preview = view.ticket, view.preview
    if preview is None:
        return (ticket.receipt.sections if ticket.receipt else ()), ()
    if ticket.state in (State.SUPERSEDED, State.OUTDATED) and not always:
        return (), ()  # so that nobody reads the old preview for the new one
    return preview.sections, (*_steps(preview), *preview.footnotes)


def _steps(preview: Preview) -> list[Section]:
    lines = [f"{number}. {step}" for number, step in enumerate(preview.steps, 1)]
    if preview.point_of_no_return:
        lines.append(f"Point of no return: {preview.point_of_no_return}")
    return [Section("STEPS" if preview.steps else "", text="\n".join(lines))] if lines else []


def _origin(ticket: Ticket) -> list[str]:
    return [f"#{ticket.id}", prose(code(ticket.typed), 400), f"asked by {mention(ticket.requester)}"]


def _footer(view: View) -> str:
    ticket = view.ticket
    parts = _origin(ticket)
    if ticket.replaces:
        parts.append(f"takes the place of #{ticket.replaces}")
    if ticket.state is State.WAITING and ticket.terms:
        left = duration(max(0, ticket.terms.lapses_at - view.now))
        parts.append(f"lapses at {clock_time(ticket.terms.lapses_at, f'{left} from now')}")
    elif ticket.keys:
        parts.append(f"🔑 {mentions((key.user for key in ticket.keys), 'and')}")
    return " · ".join(parts)
