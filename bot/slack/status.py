"""One line that says where a ticket stands."""

from bot.approvals.course import BOT
from bot.approvals.tickets import State
from bot.model import Control
from bot.slack.blocks import mention, mentions, prose
from bot.slack.view import View
from bot.wording import code, count, duration


def status(view: View, brief: bool = False) -> str:
    """`brief` is for a list, where the card is a click away."""
    ticket = view.ticket
    match ticket.state:
        case State.QUEUED | State.APPROVED:
            if other := view.blocker:
                behind = f"{mention(other.requester)}’s {prose(code(other.typed), 200)} (#{other.id})"
                return f"⏳ *Queued* behind {behind}."
            return "⏳ *Queued.*"
        case State.WAITING:
            frozen = f"🧊 *Frozen:* {prose(code(ticket.frozen))}. One more key overrides that, on the record.\n"
            return (frozen if ticket.frozen and not brief else "") + _keys_wanted(view)
        case State.PREVIEWING | State.RUNNING:
            return _at_work(view, 200 if brief else 1500)
        case _:
            return _ending(view, 200 if brief else 1500)


def _keys_wanted(view: View) -> str:
    ticket, needed = view.ticket, view.keys_needed
    holders = [key.user for key in ticket.keys]
    turned = f" ({mentions(holders, 'and')})" if holders else ""
    wanted = view.other_approvers + ([] if ticket.requester in holders else [ticket.requester])
    if (missing := needed - len(holders)) <= 0:
        return (
            f"🔑 *{len(holders)} of {count(needed, 'key')}*{turned}. That is now enough: press Approve again to start."
        )
    if not any(id.startswith("S") for id in wanted) and len(wanted) < missing:
        return f"🔑 *{len(holders)} of {count(needed, 'key')}*{turned}. `access` names too few approvers to finish."
    if missing == len(wanted) and not any(id.startswith("S") for id in wanted):
        who = mentions(wanted, "and")
    else:
        who = mentions(wanted) if missing == 1 else f"{missing} people from {mentions(wanted, 'and')}"
    return f"🔑 *{len(holders)} of {count(needed, 'key')}*{turned}. Waiting for {who}."


def _at_work(view: View, room: int) -> str:
    ticket = view.ticket
    by = mention(ticket.pressed_by)
    if ticket.trouble:
        stop = " Stop will reach it when it is back." if ticket.control is Control.STOP else ""
        return f"📴 *Stalled.* {prose(ticket.trouble)}{stop}"
    if ticket.held:
        return f"⏸️ *Paused* by {by}." if ticket.control is Control.PAUSE else f"⏸️ *Paused.* {prose(ticket.held, room)}"
    match ticket.control:
        case Control.PAUSE:
            return f"⏸️ *Pausing* for {by}, once what is in flight has landed."
        case Control.STOP:
            return f"⏹️ *Stopping* for {by}, once it is safe to."
        case Control.ROLL_BACK:
            return f"↩️ *Rolling back* for {by}."
    if ticket.executed:
        return "▶️ *Running.* Progress is in the thread."
    return f"⏳ {prose(ticket.progress.phase, 300) if ticket.progress else 'Starting'}…"


def _ending(view: View, room: int) -> str:
    ticket, preview = view.ticket, view.preview
    text = prose(ticket.receipt.text, room) if ticket.receipt else "Nothing was changed."
    by = f" by {mention(ticket.ended_by)}" if ticket.ended_by != BOT else ""
    match ticket.state:
        case State.SHOWN if preview and preview.nothing_to_do:
            return prose(preview.verdict) or "✅ *Nothing to do.*"
        case State.SHOWN if preview and preview.blocked:
            return f"🚫 *Cannot be approved.* {prose(preview.blocked)}"
        case State.SHOWN if preview is None:
            return "👀 *Previewed.* Nothing was changed."
        case State.SHOWN:
            return "👀 *Preview only.* secondkey is read-only, so nothing can be approved."
        case State.DONE:
            return f"✅ *Done* in {duration(view.elapsed)}. {text}"
        case State.REJECTED:
            return f"🚫 *Rejected*{by}. Nothing was changed."
        case State.LAPSED:
            return "⌛ *Lapsed* before it could start. Nothing was changed."
        case State.SUPERSEDED:
            return "⏭️ *Superseded* by a newer request. Nothing was changed, and its keys are void."
        case State.OUTDATED:
            return "🔄 *Out of date:* it is no longer what the keys approved. Nothing was changed. A new card follows."
        case State.STOPPED:
            return f"⏹️ *Stopped*{by}. {text}"
        case State.ROLLED_BACK:
            return f"↩️ *Rolled back*{by}. {text}"
        case State.INTERRUPTED:
            return f"❓ *Interrupted.* {text}"
        case _:
            return f"❌ *Failed.* {text}"
