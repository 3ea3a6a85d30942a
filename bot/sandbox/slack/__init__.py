"""A Slack on loopback for the real SDK to talk to, with Slack's limits and a page to type and click in."""

from bot.sandbox.slack.delivery import Delivery
from bot.sandbox.slack.refusal import Refused
from bot.sandbox.slack.server import Slack
from bot.sandbox.slack.traffic import Call
from bot.sandbox.slack.workspace import File, Message, Person

__all__ = ["Call", "Delivery", "File", "Message", "Person", "Refused", "Slack"]
