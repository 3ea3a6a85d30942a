"""Block Kit that Slack accepts, and in which outside text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from bot.model import Section
from bot.plaintext import ICONS, stress_verb
from bot.wording import code, count, listing, shorten

Block = dict[str, Any]

SECTION_CHARACTERS = 3000
_LINE_CHARACTERS = 200
_LINES = {"danger": 24, "warning": 16, "advice": 16, "plain": 12}


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def prose(text: str, most: int = 1500) -> str:
    """Escaped, then cut between entities, with no code span left open."""
    escaped = escape(text)
    if len(escaped) <= most:
        return escaped
    cut = re.sub(r"&\w*$", "", escaped[: most - 2])
    return cut + "…" + "`" * (cut.count("`") % 2)


def mention(id: str) -> str:
    """The bot and someone at a terminal have no Slack id, and are named as they are."""
    if not id.isupper():
        return prose(code(id)) if ":" in id else id
    return {"S": f"<!subteam^{id}>", "C": f"<#{id}>", "G": f"<#{id}>"}.get(id[0], f"<@{id}>")


def mentions(ids: Iterable[str], joint: str = "or") -> str:
    return listing([mention(id) for id in ids], joint, most=30)


def clock_time(at: float, fallback: str) -> str:
    """Shown in each reader's own time zone."""
    return f"<!date^{int(at)}^{{time}}|{fallback}>"


def _mrkdwn(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}  # or a bare @here would notify people


def plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def section(text: str) -> Block:
    return {"type": "section", "text": _mrkdwn(text)}


def quotation(text: str) -> Block:
    """A person's own words, with no formatting at all."""
    return {"type": "section", "text": plain(f"“{shorten(text, 1000)}”")}


def context(text: str) -> Block:
    return {"type": "context", "elements": [_mrkdwn(text)]}


def button(label: str, action: str, value: str, style: str = "") -> Block:
    block = {"type": "button", "text": plain(shorten(label, 75)), "action_id": action, "value": value}
    return block | {"style": style} if style else block


def actions(buttons: Sequence[Block]) -> list[Block]:
    return [{"type": "actions", "elements": list(buttons[:25])}] if buttons else []


def fit(sections: Sequence[Section], characters: int, blocks: int) -> tuple[list[Block], bool]:
    """As many sections as fit, in order, then a count of the rest. The flag is true if anything was left out."""
    drawn: list[Block] = []
    cut = False
    for item in sections[:blocks]:
        text, shortened = _draw(item, min(characters, SECTION_CHARACTERS))
        characters -= len(text) + 100  # the block's own JSON counts too
        if characters < -100:
            break
        drawn.append(section(text or " "))
        cut |= shortened
    rest = sections[len(drawn) :]
    if rest:
        dangerous = sum(item.tone == "danger" for item in rest)
        among = f", *{dangerous:,} of them destructive*" if dangerous else ""
        drawn.append(
            section(f"📎 {count(len(rest), 'more entry', 'more entries')}{among}: see the file in the thread.")
        )
    elif cut:
        drawn.append(context("📎 Shortened to fit. The full text is in the thread."))
    return drawn, cut or bool(rest)


def _draw(item: Section, room: int) -> tuple[str, bool]:
    heading, text = prose(item.heading, 1200), prose(item.text)
    cut = heading != escape(item.heading) or text != escape(item.text)
    heading = stress_verb(heading, "*") + (f"  _{item.label}_" if item.label else "")
    room -= len(heading) + len(text) + 60
    lines: list[str] = []
    for line in item.lines[: _LINES[item.tone] + (len(item.lines) == _LINES[item.tone] + 1)]:
        shown = escape(_shorten_middle(line)).replace("```", "ˋˋˋ")  # or the text could close its own fence
        room -= len(shown) + 1
        if room < 0:
            break
        lines.append(shown)
        cut |= len(line) > _LINE_CHARACTERS
    if hidden := len(item.lines) - len(lines):
        lines.append(f"… and {count(hidden, 'more line')}")
    fenced = "```\n" + "\n".join(lines) + "\n```" if lines else ""
    if heading:
        heading = ICONS[item.tone] + heading
    elif text:
        text = ICONS[item.tone] + text
    return "\n".join(filter(None, (heading, fenced, text))), cut or bool(hidden)


def _shorten_middle(line: str) -> str:
    """The end of a line is where `# forces replacement` stands."""
    return line if len(line) <= _LINE_CHARACTERS else f"{line[: _LINE_CHARACTERS - 61]}…{line[-60:]}"
