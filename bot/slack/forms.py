"""Modals: choosing a command's arguments from a list, and giving a reason."""

from collections.abc import Callable
from typing import Any

from bot.approvals.course import Course
from bot.approvals.tickets import Ticket
from bot.model import Command
from bot.slack.blocks import Block, mention, plain, prose, section
from bot.typography import unformatted, with_hyphens
from bot.wording import code, listing, shorten

_MOST_OPTIONS = 100
_LONGEST_VALUE = 150


def reason_form(ticket: Ticket, response_url: str) -> Block:
    field = {"type": "plain_text_input", "action_id": "text", "multiline": True, "max_length": 500}
    return _modal("reject", f"{ticket.uid} {ticket.channel} {response_url}", "Reject this change", "Reject") | {
        "blocks": [
            section(f"{mention(ticket.requester)} will be told why {prose(code(ticket.request.subject))} must wait."),
            {"type": "input", "block_id": "text", "label": plain("Reason"), "element": field},
        ]
    }


def command_form(command: Command, typed_as: str, channel: str, response_url: str) -> Block:
    syntax = command.syntax
    select = {"type": "external_select", "action_id": "choice", "min_query_length": 0, "placeholder": plain("Search")}
    label = listing(syntax.positionals).capitalize()
    blocks = [
        section(f"{command.description}. You see a preview before anything changes."),
        {"type": "input", "block_id": "choice", "label": plain(label), "element": select},
    ]
    if options := [f"{name}=" for name in syntax.options] + list(syntax.flags):
        field = {"type": "plain_text_input", "action_id": "text"}
        hint = plain(f"As you would type them: {', '.join(options)}")
        blocks.append(
            {
                "type": "input",
                "block_id": "text",
                "optional": True,
                "label": plain("Options"),
                "hint": hint,
                "element": field,
            }
        )
    return _modal("command", f"{command.name} {channel} {response_url}", typed_as, "Preview") | {"blocks": blocks}


def _modal(kind: str, origin: str, title: str, submit: str) -> Block:
    """A submission comes with no channel or `response_url`, so `origin` carries those of whatever opened the form."""
    return {
        "type": "modal",
        "callback_id": kind,
        "private_metadata": origin,
        "title": plain(shorten(title, 24)),
        "submit": plain(submit),
        "close": plain("Cancel"),
    }


def filled_in(view: dict[str, Any]) -> str:
    """The choice, then the text."""
    values = view["state"]["values"]
    choice = (values.get("choice", {}).get("choice", {}).get("selected_option") or {}).get("value")
    return " ".join(filter(None, (choice, values.get("text", {}).get("text", {}).get("value")))).strip()


class Choices:
    """Answers from the ledger alone, since Slack allows three seconds and only a worker can ask a cloud."""

    def __init__(self, course: Course, may_request: Callable[[str, str], bool]) -> None:
        self._course = course
        self._may_request = may_request

    def targets(self, command: Command) -> list[str]:
        kind = command.syntax.positionals[0]
        return [target for target in self._course.config.targets if target.startswith(kind + ":")]

    def refresh(self, command: Command, user: str) -> None:
        for target in self.targets(command):
            if self._needs_a_worker(command, target) and self._may_request(user, target):
                self._course.ledger.listings.want(command.name, target, self._course.clock())

    def options(self, command: Command, user: str, query: str) -> list[Block]:
        items = [
            item
            for target in self.targets(command)
            if self._may_request(user, target)
            for item in self._items(command, target)
        ]
        query = with_hyphens(unformatted(query[: _LONGEST_VALUE + 1]))
        words = [word.rstrip(".") for word in query.lower().split()]
        found = [item for item in items if all(word in item.lower() for word in words)][: _MOST_OPTIONS - 1]
        if not found and len(words) >= len(command.syntax.positionals):
            found = [" ".join(query.split())]  # a selector, or something newer than the list
        return [{"text": plain(shorten(item, 75)), "value": item} for item in found if len(item) <= _LONGEST_VALUE]

    def _items(self, command: Command, target: str) -> list[str]:
        if self._needs_a_worker(command, target):
            return self._course.ledger.listings.items(command.name, target)
        return [target.partition(":")[2]]

    def _needs_a_worker(self, command: Command, target: str) -> bool:
        return len(command.syntax.positionals) > 1 or "*" in target
