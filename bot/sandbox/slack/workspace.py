"""What the workspace holds: people, channels, messages, open modals and Home tabs.

Only the server's thread writes here. It replaces messages whole, so other threads can read without a lock.
"""

import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Any

from bot.sandbox.slack.blockkit import check_home, check_message, check_modal
from bot.sandbox.slack.markup import Json, mentioned, parts, unescape, visible_text
from bot.sandbox.slack.refusal import Refused

TEAM = "T0DEMO"
APP = "A0SECONDKEY"
BOT = "B0SECONDKEY"
BOT_USER = "U0SECONDKEY"

POST_TEXT_LIMIT = 40_000
EDIT_TEXT_LIMIT = 4_000


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    title: str = ""
    team: str = TEAM  # any other team makes them a Slack Connect outsider

    @property
    def handle(self) -> str:
        return self.name.split()[0].lower()


@dataclass(frozen=True)
class File:
    name: str
    title: str
    content: str


@dataclass(frozen=True)
class Message:
    ts: str
    channel: str
    text: str
    posted_at: float
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None
    files: tuple[File, ...] = ()
    pings: frozenset[str] = frozenset()  # every mention that it has held, edits included
    notified: frozenset[str] = frozenset()  # who was told when it was posted, with groups' members spelled out
    edited_at: float | None = None
    author: str = BOT_USER
    only_for: str | None = None
    broadcast: bool = False

    @property
    def buttons(self) -> list[str]:
        return [button["text"]["text"] for button in parts(self.blocks, "button")]

    @property
    def content(self) -> str:
        return visible_text(self.blocks) if self.blocks else unescape(self.text)

    def as_json(self) -> Json:
        thread = {"thread_ts": self.thread_ts} if self.thread_ts else {}
        return {
            "type": "message",
            "ts": self.ts,
            "user": self.author,
            "text": self.text,
            "blocks": self.blocks,
        } | thread


@dataclass
class Ticket:
    """The right to answer one command or click: a `trigger_id` or a `response_url`."""

    user: str
    channel: str
    uses: int
    expires_at: float
    source: Message | None = None


@dataclass
class Workspace:
    people: dict[str, Person]
    groups: dict[str, list[str]]
    channels: dict[str, str]
    joined: set[str]
    commands: dict[str, tuple[str, str]] | None
    url: str = ""
    hints: list[str] = field(default_factory=list)
    messages: dict[str, Message] = field(default_factory=dict)
    modals: dict[str, Json] = field(default_factory=dict)
    homes: dict[str, Json] = field(default_factory=dict)
    triggers: dict[str, Ticket] = field(default_factory=dict)
    response_urls: dict[str, Ticket] = field(default_factory=dict)
    _last_microsecond: int = 0

    def person(self, user: str) -> Person:
        return self.people.get(user) or Person(user, user)

    def history(self) -> list[Message]:
        return list(self.messages.copy().values())

    def check_member(self, channel: str) -> None:
        if channel not in self.channels:
            raise Refused("channel_not_found")
        if channel not in self.joined:
            raise Refused("not_in_channel")

    def add(self, channel: str, text: str, **details: Any) -> Message:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        ts = "{}.{:06}".format(*divmod(self._last_microsecond, 10**6))
        self.messages[ts] = Message(ts, channel, text, time.time(), **details)
        return self.messages[ts]

    def post(self, channel: str, said: Json, only_for: str | None = None, files: tuple[File, ...] = ()) -> Message:
        text, blocks = said.get("text") or "", said.get("blocks") or []
        if text or not files:
            check_message(text, blocks, POST_TEXT_LIMIT)
        thread_ts = None
        if said.get("thread_ts"):
            parent = self.public_message(channel, said["thread_ts"], "thread_not_found")
            thread_ts = parent.thread_ts or parent.ts
        pings = mentioned(text, blocks, _is_on(said.get("link_names")))
        return self.add(
            channel,
            text,
            blocks=blocks,
            thread_ts=thread_ts,
            files=files,
            pings=pings,
            notified=frozenset(() if only_for else (user for ping in pings for user in self.groups.get(ping, [ping]))),
            only_for=only_for,
            broadcast=_is_on(said.get("reply_broadcast")),
        )

    def edit(self, message: Message, text: str, blocks: list[Json]) -> Message:
        check_message(text, blocks, EDIT_TEXT_LIMIT)
        pings = message.pings | mentioned(text, blocks)
        self.messages[message.ts] = replace(message, text=text, blocks=blocks, pings=pings, edited_at=time.time())
        return self.messages[message.ts]

    def public_message(self, channel: str, ts: str, error: str) -> Message:
        """Ephemerals can be neither edited nor replied to, so they count as missing."""
        message = self.messages.get(ts)
        if not message or message.channel != channel or message.only_for:
            raise Refused(error)
        return message

    def answer(self, ticket: Ticket, said: Json) -> None:
        """A reply through an acknowledgement or a `response_url`, which works where the bot is no member."""
        source = self.messages.get(ticket.source.ts) if ticket.source else None
        if source and said.get("delete_original"):
            del self.messages[source.ts]
        elif source and said.get("replace_original", True):
            self.edit(source, said.get("text") or "", said.get("blocks") or [])
        else:
            self.post(ticket.channel, said, None if said.get("response_type") == "in_channel" else ticket.user)

    def open_modal(self, user: str, view: Any) -> Json:
        check_modal(view)
        self.modals[user] = _stored(view, new_id("V"))
        return self.modals[user]

    def modal(self, user: str) -> Json:
        if view := self.modals.get(user):
            return view
        raise LookupError(f"{user} has no modal open")

    def publish_home(self, user: str, view: Any, expected_hash: str | None) -> Json:
        check_home(view)
        old = self.homes.get(user, {})
        if expected_hash and expected_hash != old.get("hash"):
            raise Refused("hash_conflict")
        self.homes[user] = _stored(view, old.get("id") or new_id("V"))
        return self.homes[user]


def _stored(view: Json, view_id: str) -> Json:
    added = {"id": view_id, "team_id": TEAM, "app_id": APP, "hash": secrets.token_hex(8), "state": {"values": {}}}
    return {"callback_id": "", "private_metadata": "", **view, **added}


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(5).upper()


def _is_on(flag: Any) -> bool:
    return flag in (True, "1", "true")
