"""`/secondkey`: help, and what is going on."""

import time
from collections.abc import Mapping

from bot.approvals.course import Course
from bot.approvals.gate import Gate
from bot.approvals.tickets import OPEN
from bot.config import Config
from bot.model import Command, Problem
from bot.slack.blocks import Block, context, mention, prose, section
from bot.slack.status import status
from bot.slack.view import View
from bot.wording import code, count, did_you_mean, names

VERBS = {"help": "This list", "jobs": "What is queued, waiting for a key or running"}
_ROWS = 15


def usage(command: Command, config: Config) -> str:
    return f"{command.typed_as(config)} {command.syntax}".strip()


def overview(text: str, user: str, course: Course, gate: Gate, commands: Mapping[str, Command]) -> list[Block]:
    match text.lower().split():
        case [] | ["help", *_]:
            return _help(course.config, commands)
        case ["jobs"]:
            return _jobs(user, course, gate)
        case words:
            raise Problem(f"I don't understand {code(text)}.{did_you_mean(words[0], VERBS) or f' Try {names(VERBS)}.'}")


def _help(config: Config, commands: Mapping[str, Command]) -> list[Block]:
    rows = [
        (usage(command, config), command.description)
        for command in commands.values()
        if command.listed or command.home_verb
    ]
    rows += [(f"{config.home_slash} {verb}", description) for verb, description in VERBS.items()]
    known: dict[str, Mapping[str, object]] = {
        "Projects": config.projects,
        "Clusters": config.clusters,
        "Accounts": config.accounts,
    }
    return [
        section("Every command shows a preview first. A destructive change needs two people's keys."),
        *(section(f"{prose(code(typed))}\n{description}") for typed, description in rows),
        *(context(prose(f"{kind}: {names(found, most=25)}")) for kind, found in known.items() if found),
    ]


def _jobs(user: str, course: Course, gate: Gate) -> list[Block]:
    tickets = [ticket for ticket in course.ledger.in_state(*OPEN) if gate.policy(ticket.targets).may_steer(user)]
    blocks = [section(f"*{count(len(tickets), 'open request')}*" if tickets else "Nothing is queued or running.")]
    for ticket in tickets[:_ROWS]:
        view = View(ticket, None, course.config, time.time())
        where = f"by {mention(ticket.requester)} in {mention(ticket.channel)}"
        blocks.append(section(f"#{ticket.id} {prose(code(ticket.typed), 150)} {where}\n{status(view)}"))
    if len(tickets) > _ROWS:
        blocks.append(context(f"… and {len(tickets) - _ROWS:,} more"))
    return blocks
