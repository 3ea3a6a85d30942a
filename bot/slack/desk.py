"""Dealing with each command and click, in the order they arrived."""

import html
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.approvals.course import Course
from bot.approvals.gate import Gate, Refused
from bot.approvals.tickets import Ticket
from bot.arguments import read_arguments
from bot.model import Command, Control, Problem
from bot.slack.blocks import Block, mention, mentions, plain, prose, section
from bot.slack.groups import Groups
from bot.slack.overview import overview, usage
from bot.slack.replies import Replies
from bot.slack.view import View
from bot.wording import code

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workspace:
    team: str
    enterprise: str | None

    def is_outsider(self, user: dict[str, Any]) -> bool:
        """Someone from another company, in a shared channel. Across an Enterprise Grid, team ids prove nothing."""
        return not self.enterprise and user.get("team_id", self.team) != self.team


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
        self._gate = Gate(course, groups.members)

    def turn(self) -> float:
        # A crash between the two lines repeats a delivery, and the gate takes each one only once.
        for delivery, body in self._ledger.inbox.unread():
            self._answer(delivery, body)
            self._ledger.inbox.done(delivery)
        return 5

    def _answer(self, delivery: str, body: dict[str, Any]) -> None:
        try:
            if "command" in body:
                self._command(delivery, body)
            elif self._workspace.is_outsider(body["user"]):
                self._course.record(None, body["user"]["id"], "refused", "from another workspace")
                raise Refused("Only members of this workspace can use these buttons.")
            elif body["type"] == "view_submission":
                self._reason_given(body)
            else:
                self._click(delivery, body)
        except Refused as refusal:
            text = prose(refusal.text) + (f" {mentions(refusal.ask)}." if refusal.ask else "")
            if unread := sorted(self._groups.unreadable):
                text += f"\nSlack would not list the members of {mentions(unread, 'and')}. If you are one, try again."
            self._replies.whisper(body, [section(f"🚫 {text}")])
        except Problem as problem:
            self._replies.whisper(body, [section("\n".join(map(prose, (problem.text, *problem.lines))))])
        except Exception:
            log.exception("delivery %s could not be handled", delivery)
            self._replies.whisper(body, [section("secondkey hit an error, and did nothing. Its log has the cause.")])

    def _command(self, delivery: str, body: dict[str, Any]) -> None:
        user, text = body["user_id"], _as_typed(body.get("text", ""))
        self._gate.admit(user)
        verb, rest = [*text.split(maxsplit=1), "", ""][:2]
        for command in self._commands.values():
            if command.listed and command.typed_as(self._config) == body["command"]:
                return self._submit(command, text, user, body["channel_id"], delivery, body)
            if command.home_verb and command.typed_as(self._config) == f"{body['command']} {verb.lower()}":
                return self._submit(command, rest, user, body["channel_id"], delivery, body)
        if body["command"] == self._config.home_slash:
            return self._replies.whisper(body, overview(text, user, self._course, self._gate, self._commands))
        raise Problem(f"{code(body['command'])} is not in my config. Update the app from `secondkey manifest`.")

    def _submit(
        self, command: Command, text: str, user: str, channel: str, delivery: str, body: dict[str, Any]
    ) -> None:
        try:
            request = command.parse(read_arguments(text, command.syntax), self._config)
        except Problem as problem:
            raise Problem(problem.text, [f"Usage: {code(usage(command, self._config))}"]) from None
        self._replies.expect_card(delivery, body)
        self._gate.submit(request, command.typed_as(self._config), text.strip(), user, channel, delivery)

    def _click(self, delivery: str, body: dict[str, Any]) -> None:
        user, pressed = body["user"]["id"], body["actions"][0]
        uid = pressed["value"]
        match pressed["action_id"].split(":", 1):
            case ["approve"]:
                self._gate.turn_key(uid, user)
            case ["reject"]:
                self._replies.open_form(body, _reason_form(self._gate.check_may_reject(uid, user)))
            case ["control", control]:
                self._gate.steer(uid, user, Control(control))
            case ["offer", label]:
                self._take_offer(uid, label, user, delivery, body)

    def _take_offer(self, uid: str, label: str, user: str, delivery: str, body: dict[str, Any]) -> None:
        self._gate.admit(user)
        if ticket := self._ledger.find(uid):
            preview = self._ledger.preview(ticket.id) if ticket.terms else None
            for offer in View(ticket, preview, self._config, time.time()).offers:
                if offer.label == label:
                    self._submit(self._commands[offer.command], offer.text, user, ticket.channel, delivery, body)
                    return
        raise Refused("That button no longer applies.")

    def _reason_given(self, body: dict[str, Any]) -> None:
        uid, body["channel_id"] = body["view"]["private_metadata"].split()
        reason = body["view"]["state"]["values"]["reason"]["reason"]["value"] or ""
        self._gate.reject(uid, body["user"]["id"], reason.strip() or "No reason given.")


def _as_typed(text: str) -> str:
    """Undo what Slack does to a command: links around dotted words, then entities."""
    unlinked = re.sub(r"<(?![@#!])([^<>|]+)(?:\|([^<>]*))?>", lambda link: link[2] or link[1], text)
    return re.sub(r"&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), unlinked)


def _reason_form(ticket: Ticket) -> Block:
    field = {"type": "plain_text_input", "action_id": "reason", "multiline": True, "max_length": 500}
    return {
        "type": "modal",
        "callback_id": "reject",
        "private_metadata": f"{ticket.uid} {ticket.channel}",
        "title": plain("Reject this change"),
        "submit": plain("Reject"),
        "close": plain("Cancel"),
        "blocks": [
            section(f"{mention(ticket.requester)} will be told why {prose(code(ticket.request.subject))} must wait."),
            {"type": "input", "block_id": "reason", "label": plain("Reason"), "element": field},
        ],
    }
