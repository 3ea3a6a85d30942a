"""The `Job` protocol in one process, for driving a command without Slack or a worker."""

import json
import uuid
from contextlib import nullcontext, suppress

from bot.arguments import read_arguments
from bot.model import Control


class Crash(BaseException):
    """Raise it from a hook to end `execute` as a dying worker would: no `except Exception` tidies up."""


class LocalJob:
    """`on_report(progress)` and `on_hold(reason)` are the person watching. Unanswered, a pause ends in Stop."""

    def __init__(self, config, home, *, memo=None, on_report=None, on_hold=None):
        self.id = uuid.uuid4().hex[:12]
        self.config, self.home, self.memo = config, home, memo or {}
        self.data, self.uninterrupted = home, nullcontext
        self.on_report = on_report or (lambda progress: None)
        self.on_hold = on_hold or (lambda reason: Control.STOP)
        self.on_remember = lambda key, value: None
        self.pressed = Control.RUN
        self.reports, self.said, self.holds, self.remembered = [], [], [], {}

    def report(self, progress):
        self.reports.append(progress)
        self.on_report(progress)

    def say(self, text):
        self.said.append(text)

    def control(self):
        return self.pressed

    def hold(self, reason):
        self.holds.append(reason)
        self.pressed = self.on_hold(reason)
        return self.pressed

    def remember(self, key, value):
        self.remembered[key] = json.dumps(value)
        self.on_remember(key, value)

    def recall(self, key):
        return json.loads(self.remembered.get(key, "null"))

    def preview(self, command, text):
        self.command = command
        self.request = command.parse(read_arguments(text, command.syntax), self.config)
        self.card = command.preview(self.request, self)
        return self.card

    def execute(self):
        """Carry out the last preview. Call it again after a `Crash`."""
        assert not self.card.blocked, self.card.blocked
        return self.command.execute(self.request, self.card, self)

    def execute_through_crashes(self):
        while True:
            with suppress(Crash):
                return self.execute()

    def run(self, command, text):
        self.preview(command, text)
        return self.execute()


def text_of(shown):
    """Everything a person would read on a preview or a receipt."""
    parts = [*getattr(shown, "facts", ()), getattr(shown, "blocked", ""), getattr(shown, "text", "")]
    for section in (*shown.sections, *getattr(shown, "footnotes", ())):
        parts += [section.heading, *section.lines, section.text]
    parts += [*getattr(shown, "steps", ()), getattr(shown, "point_of_no_return", "")]
    return "\n".join(filter(None, parts))
