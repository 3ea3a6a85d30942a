"""What goes in a card's thread."""

from bot.approvals.mail import Kind, Message
from bot.approvals.tickets import State
from bot.model import Progress, Section
from bot.slack.blocks import context, fit, mention, mentions, prose, quotation, section
from bot.slack.cards import card_in_full, draw_card, draw_placeholder, headline
from bot.slack.status import status
from bot.slack.view import Drawing, View
from bot.wording import count, duration, names

_BAR = 20


def draw(message: Message, view: View) -> Drawing | None:
    """None where the moment for this message has passed."""
    requester = mention(view.ticket.requester)
    match message.kind:
        case Kind.CARD:
            return draw_card(view) if message.ts else draw_placeholder(view)
        case Kind.KEYS_WANTED:
            return _keys_wanted(view) if view.ticket.state is State.WAITING else None
        case Kind.REMINDER:
            return _reminder(view) if view.ticket.state is State.WAITING else None
        case Kind.PROGRESS:
            return _progress(view)
        case Kind.RECEIPT:
            return _receipt(view)
        case Kind.PAUSED:
            return _line(f"{requester} ⏸️ *Paused.* {prose(message.text, 2500)}")
        case _:
            return _line(prose(message.text, 2900))


def in_full(kind: Kind, view: View) -> list[Section]:
    receipt = view.ticket.receipt
    return [Section(text=receipt.text), *receipt.sections] if kind is Kind.RECEIPT and receipt else card_in_full(view)


def _line(text: str) -> Drawing:
    return Drawing(text, [section(text)])


def _keys_wanted(view: View) -> Drawing:
    requester = mention(view.ticket.requester)
    if view.keys_needed == 1 or not view.other_approvers:
        return _line(f"{requester} ready for your key: {headline(view)}")
    return _line(f"{mentions(view.other_approvers, 'and')} your key is wanted for {requester}’s {headline(view)}")


def _reminder(view: View) -> Drawing:
    ticket = view.ticket
    wanted = view.other_approvers if view.keys_needed > 1 and view.other_approvers else [ticket.requester]
    left = duration(max(0, ticket.terms.lapses_at - view.now) if ticket.terms else 0)
    return _line(f"{mentions(wanted, 'and')} this lapses in {left}, and still wants a key: {headline(view)}")


def _progress(view: View) -> Drawing:
    ticket = view.ticket
    progress = ticket.progress or Progress("Starting")
    running = ticket.state is State.RUNNING
    figures = [duration(view.elapsed)]
    if progress.total:
        filled = _BAR * min(progress.done, progress.total) // progress.total
        figures.insert(0, f"{'█' * filled}{'░' * (_BAR - filled)} {progress.done:,} of {progress.total:,}")
    suffix = " (paused)" if ticket.held else "" if running else f" ({ticket.state.replace('_', ' ')})"
    drawing = _line(f"{prose(progress.phase, 600)}{suffix}\n{' · '.join(figures)}")
    if running and progress.in_flight:
        flying = f"{count(len(progress.in_flight), 'in flight', 'in flight')}: {names(progress.in_flight, most=8)}"
        drawing.blocks.append(context(prose(flying, 2000)))
    return drawing


def _receipt(view: View) -> Drawing:
    ticket = view.ticket
    drawing = _line(f"{mention(ticket.requester)} {status(view)}")
    if ticket.receipt is None or view.preview is None:
        return drawing  # with no preview, the details are on the card
    if ticket.state is State.REJECTED:
        return Drawing(drawing.text, [*drawing.blocks, quotation(ticket.receipt.text)])
    details, cut = fit(ticket.receipt.sections, 8000, 30)
    return Drawing(drawing.text, drawing.blocks + details, cut)
