"""`/secondkey` and the Home tab: help, what is going on, what has happened, and freezes."""

import time
from collections.abc import Mapping, Sequence

from bot.approvals.course import Course
from bot.approvals.freezes import EVERYTHING, is_open
from bot.approvals.gate import Gate
from bot.approvals.rules import holds_key
from bot.approvals.tickets import AT_WORK, IN_LINE, OPEN, State, Ticket
from bot.config import Config
from bot.model import Command, Problem
from bot.slack.blocks import Block, actions, button, context, mention, prose, quotation, section
from bot.slack.status import status
from bot.slack.view import View, Workspace
from bot.typography import first_word
from bot.wording import code, did_you_mean, names, shorten

VERBS = {
    "help": ("", "This list"),
    "jobs": ("", "What is queued, waiting for a key or running"),
    "history": ("[<target>]", "The latest requests, with links to their threads"),
    "freeze": ("<target or all> <reason>", "Make every change take one more key"),
    "thaw": ("<target or all> <reason>", "Lift a freeze"),
}
_ROWS = 12


def usage(command: Command, config: Config) -> str:
    return f"{command.typed_as(config)} {command.syntax}".strip()


class Overview:
    def __init__(self, course: Course, gate: Gate, commands: Mapping[str, Command], workspace: Workspace) -> None:
        self._ledger = course.ledger
        self._config = course.config
        self._gate = gate
        self._commands = [command for command in commands.values() if command.listed or command.home_verb]
        self._workspace = workspace

    def answer(self, verb: str, rest: str, user: str) -> list[Block]:
        match verb:
            case "" | "h" | "help":
                return self._help()
            case "jobs":
                tickets = self._visible(self._ledger.in_state(*OPEN), user)
                return self._rows("Open requests", tickets, "Nothing is queued or running.") + self._freezes()
            case "history":
                return self._history(first_word(rest)[0], user)
            case "freeze" | "thaw":
                return self._freeze_or_thaw(verb, rest, user)
        known = [*VERBS, *(command.name for command in self._commands if command.home_verb)]
        hint = did_you_mean(verb, known) or f" Try {names(known, most=12)}."
        raise Problem(f"I don't understand {code(shorten(verb, 80))}.{hint}")

    def home(self, user: str) -> Block:
        tickets = self._visible(self._ledger.in_state(*OPEN), user)
        waiting = [ticket for ticket in tickets if ticket.state is State.WAITING]
        mine = [
            ticket
            for ticket in waiting
            if holds_key(user, ticket, self._gate.policy(ticket.targets))
            and all(key.user != user for key in ticket.keys)
        ]
        blocks = [
            *self._rows("Waiting for your key", mine, "Nothing needs you."),
            *self._rows("Waiting for someone else", [ticket for ticket in waiting if ticket not in mine]),
            *self._rows("Running", [ticket for ticket in tickets if ticket.state in AT_WORK], "Nothing is running."),
            *self._rows("Queued", [ticket for ticket in tickets if ticket.state in IN_LINE], "Nothing is queued."),
            *(freezes if (freezes := self._freezes()) and self._gate.knows(user) else []),
            *actions([button("Refresh", "home", "home")]),
        ]
        return {"type": "home", "blocks": blocks}

    def _help(self) -> list[Block]:
        config = self._config
        rows = [(usage(command, config), command.description) for command in self._commands]
        rows += [(f"{config.home_slash} {verb} {hint}".strip(), about) for verb, (hint, about) in VERBS.items()]
        known: dict[str, Mapping[str, object]] = {
            "Projects": config.projects,
            "Clusters": config.clusters,
            "Accounts": config.accounts,
        }
        return [
            section("Every command shows a preview first, and a destructive change needs two people's keys."),
            *(section(f"{prose(code(typed))}\n{about}") for typed, about in rows),
            *(context(prose(f"{kind}: {names(found, most=25)}")) for kind, found in known.items() if found),
            context("Type a command with nothing after it to choose from a list."),
        ]

    def _history(self, name: str, user: str) -> list[Block]:
        targets: Sequence[str | None] = self._targets(name) if name else ()
        for most in (_ROWS, 40 * _ROWS):  # further back only for someone who may not see the latest
            found = [ticket for target in targets or [None] for ticket in self._ledger.latest(most, target)]
            tickets = self._visible(sorted(found, key=lambda ticket: -ticket.id), user)
            if len(tickets) == len(found):
                break
        return self._rows("Latest requests", tickets[:_ROWS], "There are none yet.")

    def _freeze_or_thaw(self, verb: str, rest: str, user: str) -> list[Block]:
        name, reason = first_word(rest)
        if not (name and reason):
            example = code(
                f"{self._config.home_slash} {verb} all {'Sale weekend' if verb == 'freeze' else 'It is over'}"
            )
            raise Problem(f"Say what to {verb} (a target, or `all`), and why: {example}.")
        targets = self._targets(name)
        reason = shorten(" ".join(reason.split()), 300)
        (self._gate.freeze if verb == "freeze" else self._gate.thaw)(targets, user, reason)
        what = prose(names(targets)) or "`all`"
        news = (
            f"🧊 {mention(user)} froze {what}. Changes take one more key."
            if verb == "freeze"
            else f"🌤️ {mention(user)} thawed {what}."
        )
        left = [freeze.target for freeze in self._ledger.freezes.all()] if verb == "thaw" else []
        return [section(news + (f" Still frozen: {prose(names(left))}." if left else "")), quotation(reason)]

    def _targets(self, name: str) -> list[str]:
        """Empty for `all`."""
        if name.lower() == EVERYTHING:
            return []
        frozen = [freeze.target for freeze in self._ledger.freezes.all() if freeze.target.partition(":")[2] == name]
        known = [target.partition(":")[2] for target in self._config.targets]
        for spelling in (name, *(other for other in known if other.lower() == name.lower()), name.lower()):
            if found := self._config.called(spelling):
                return found
        if frozen:  # it has since left the config
            return frozen
        raise Problem(f"There is no project, cluster or account called {code(name)}.{did_you_mean(name, known)}")

    def _visible(self, tickets: list[Ticket], user: str) -> list[Ticket]:
        allowed = {targets: self._gate.policy(targets).may_steer(user) for targets in {t.targets for t in tickets}}
        return [ticket for ticket in tickets if allowed[ticket.targets]]

    def _rows(self, title: str, tickets: list[Ticket], otherwise: str = "") -> list[Block]:
        if not tickets:
            return [section(f"*{title}*\n{otherwise}")] if otherwise else []
        more = [context(f"… and {len(tickets) - _ROWS:,} more")] if len(tickets) > _ROWS else []
        return [section(f"*{title}* ({len(tickets):,})"), *map(self._row, tickets[:_ROWS]), *more]

    def _row(self, ticket: Ticket) -> Block:
        blocker = self._ledger.ticket(ticket.behind) if ticket.behind else None
        view = View(ticket, None, self._config, time.time(), blocker)
        ts = self._ledger.outbox.card_ts(ticket.id)
        number = f"<{self._workspace.link(ticket.channel, ts)}|#{ticket.id}>" if ts else f"#{ticket.id}"
        when = f"<!date^{int(ticket.created_at)}^{{date_short}} {{time}}|{time.ctime(ticket.created_at)}>"
        asked = f"{prose(code(ticket.typed), 150)} · {mention(ticket.requester)} · {when}"
        return section(f"{number} {asked}\n{status(view, brief=True)}")

    def _freezes(self) -> list[Block]:
        declared = [
            f"🧊 {prose(code(freeze.target))} is frozen by {mention(freeze.actor)}: {prose(code(freeze.reason))}"
            for freeze in self._ledger.freezes.all()
        ]
        windows = [
            prose(f"🧊 {names(window.targets) or '`all`'} until {window.until}, {window.timezone}. {window.reason}")
            for window in self._config.freezes
            if is_open(window, time.time())
        ]
        return [context(line) for line in (declared + windows)[:_ROWS]]
