"""Dealing with each command and click, in the order they arrived."""

import html
import logging
import re
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bot.approvals.course import Course
from bot.approvals.gate import Gate, Refused
from bot.approvals.rules import Policy
from bot.arguments import read_arguments
from bot.model import Command, Control, Problem
from bot.slack.blocks import Block, mentions, prose, section
from bot.slack.forms import Choices, command_form, filled_in, reason_form
from bot.slack.groups import Groups
from bot.slack.overview import Overview, usage
from bot.slack.replies import Replies
from bot.slack.view import View, Workspace
from bot.typography import first_word, unformatted
from bot.wording import code

log = logging.getLogger(__name__)

Body = dict[str, Any]


class Desk:
    def __init__(
        self, course: Course, commands: Mapping[str, Command], groups: Groups, replies: Replies, workspace: Workspace
    ) -> None:
        self._course = course
        self._ledger = course.ledger
        self._config = course.config
        self._commands = commands
        self._groups = groups
        self._replies = replies
        self._workspace = workspace
        self._gate = Gate(course, groups)
        self._overview = Overview(course, self._gate, commands, workspace)
        self._choices = Choices(course, self._could_lately_request)

    def turn(self) -> float:
        # A crash between the two lines repeats a delivery, and the gate takes each one only once.
        for delivery, body in self._ledger.inbox.unread():
            self._answer(body | {"delivery": delivery})
            self._ledger.inbox.done(delivery)
        return 5

    def options(self, body: Body) -> list[Block]:
        command = self._commands[body["view"]["private_metadata"].split()[0]]
        return self._choices.options(command, body["user"]["id"], body["value"])

    def _could_lately_request(self, user: str, target: str) -> bool:
        """For a listener, which cannot wait for Slack. It only filters a list: the request is authorised afresh."""
        policy = Policy.of(self._config, [target])
        return replace(policy, roster=self._groups.last_known(policy.groups)).may_request(user)

    def _answer(self, body: Body) -> None:
        try:
            if "command" in body:
                self._command(body)
            elif "event" in body:
                self._replies.publish_home(body["event"]["user"], self._overview.home(body["event"]["user"]))
            elif self._workspace.is_outsider(body["user"]):
                self._course.record(None, body["user"]["id"], "refused", "from another workspace")
                raise Refused("Only members of this workspace can use these buttons.")
            elif body["type"] == "view_submission":
                self._form_sent(body)
            else:
                self._click(body)
        except Refused as refusal:
            text = prose(refusal.text) + (f" {mentions(refusal.ask)}." if refusal.ask else "")
            if unread := sorted(self._groups.unreadable):
                text += f"\nSlack would not list the members of {mentions(unread, 'and')}. If you are one, try again."
            self._replies.whisper(body, [section(f"🚫 {text}")])
        except Problem as problem:
            self._replies.whisper(body, [section("\n".join(map(prose, (problem.text, *problem.lines))))])
        except sqlite3.OperationalError:
            raise  # the ledger cannot be written, so the delivery waits its turn again
        except Exception:
            log.exception("delivery %s could not be handled", body["delivery"])
            self._replies.whisper(body, [section("secondkey hit an error, and did nothing. Its log has the cause.")])

    def _command(self, body: Body) -> None:
        user, slash, text = body["user_id"], body["command"].lower(), _as_typed(body.get("text", ""))
        self._gate.admit(user)
        word, rest = first_word(text)
        verb = word.lower()
        for command in self._commands.values():
            if command.listed and command.typed_as(self._config) == slash:
                return self._submit_or_ask(command, text, user, body)
            if command.home_verb and command.typed_as(self._config) == f"{slash} {verb}":
                return self._submit_or_ask(command, rest, user, body)
        if slash != self._config.home_slash:
            raise Problem(f"{code(slash)} is not in my config. Update the app from `secondkey manifest`.")
        return self._replies.whisper(body, self._overview.answer(verb, rest, user), aloud=verb in ("freeze", "thaw"))

    def _submit_or_ask(self, command: Command, text: str, user: str, body: Body) -> None:
        text = unformatted(text)
        if text in ("?", "-h") or first_word(text.lower()) == ("help", ""):
            raise Problem(f"{command.description}.", [f"Usage: {code(usage(command, self._config))}"])
        if text or not command.syntax.positionals or not self._choices.targets(command):
            self._submit(command, text, user, body)
        else:
            self._gate.policy(self._choices.targets(command))  # lists the groups that filter the form's choices
            form = command_form(command, command.typed_as(self._config), body["channel_id"], body["response_url"])
            self._replies.open_form(body, form)
            self._choices.refresh(command, user)

    def _submit(self, command: Command, text: str, user: str, body: Body) -> None:
        try:
            request = command.parse(read_arguments(text, command.syntax), self._config)
        except Problem as problem:
            raise Problem(problem.text, [f"Usage: {code(usage(command, self._config))}"]) from None
        self._replies.expect_card(body["delivery"], body)
        self._gate.submit(
            request, command.typed_as(self._config), text.strip(), user, body["channel_id"], body["delivery"]
        )

    def _click(self, body: Body) -> None:
        user, pressed = body["user"]["id"], body["actions"][0]
        uid = pressed["value"]
        match pressed["action_id"].split(":", 1):
            case ["approve"]:
                self._gate.turn_key(uid, user)
            case ["reject"]:
                self._replies.open_form(body, reason_form(self._gate.check_may_reject(uid, user), body["response_url"]))
            case ["control", control]:
                self._gate.steer(uid, user, Control(control))
            case ["stop-blocker"]:
                self._gate.steer(uid, user, Control.STOP)
            case ["offer", label]:
                self._take_offer(uid, label, user, body)
            case ["home"]:
                self._replies.publish_home(user, self._overview.home(user))

    def _take_offer(self, uid: str, label: str, user: str, body: Body) -> None:
        self._gate.admit(user)
        if ticket := self._ledger.find(uid):
            preview = self._ledger.preview(ticket.id) if ticket.terms else None
            for offer in View(ticket, preview, self._config, time.time()).offers:
                if offer.label == label:
                    self._submit(self._commands[offer.command], offer.text, user, body | {"channel_id": ticket.channel})
                    return
        raise Refused("That button no longer applies.")

    def _form_sent(self, body: Body) -> None:
        user, view = body["user"]["id"], body["view"]
        about, body["channel_id"], body["response_url"] = [*view["private_metadata"].split(), ""][:3]
        if view["callback_id"] == "reject":
            self._gate.reject(about, user, filled_in(view) or "No reason given.")
        else:
            self._gate.admit(user)
            self._submit(self._commands[about], filled_in(view), user, body)


def _as_typed(text: str) -> str:
    """Undo what Slack does to a command: links around dotted words and addresses, mentions, then entities."""
    named = re.sub(r"<(?:([@#])|!subteam\^)\w+\|([^<>]+)>", r"\1\2", text)
    unlinked = re.sub(r"<(?![@#!])(?:mailto:)?([^<>|]+)(?:\|([^<>]*))?>", lambda link: link[2] or link[1], named)
    return re.sub(r"&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), unlinked)
