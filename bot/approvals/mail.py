"""What came from Slack and what is owed to it. Both outlive a crash or an outage."""

import json
import threading
import time
from enum import StrEnum
from typing import Any, NamedTuple

from bot.approvals.store import Store


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._arrived: dict[object, tuple[str, float, str]] = {}
        self._turns = threading.Condition()
        self._committing = False

    def add(self, delivery: str, body: dict[str, Any]) -> None:
        """Returns once it is on disk. A delivery that was seen before is dropped.

        Those that arrive together share a commit, since Slack waits for its answer while each waits for the disk.
        """
        with self._turns:
            self._arrived[mine := object()] = (delivery, time.time(), json.dumps(body))
            self._turns.wait_for(lambda: mine not in self._arrived or not self._committing)
            if mine not in self._arrived:
                return
            self._committing = True
        settled = {mine}  # if this fails, Slack says so, and no later commit may carry it out
        try:
            with self._store.transaction() as db:
                together = self._arrived.copy()
                insert = "INSERT OR IGNORE INTO inbox (delivery, at, body) VALUES (?, ?, ?)"
                db.conn.executemany(insert, together.values())
            settled = set(together)
        finally:
            with self._turns:
                self._arrived = {key: row for key, row in self._arrived.items() if key not in settled}
                self._committing = False
                self._turns.notify_all()

    def unread(self) -> list[tuple[str, dict[str, Any]]]:
        rows = self._store.rows("SELECT delivery, body FROM inbox WHERE body IS NOT NULL ORDER BY id")
        return [(delivery, json.loads(body)) for delivery, body in rows]

    def done(self, delivery: str) -> None:
        self._store.write("UPDATE inbox SET body = NULL WHERE delivery = ?", delivery)

    def forget(self, before: float) -> None:
        self._store.write("DELETE FROM inbox WHERE body IS NULL AND at < ?", before)


class Kind(StrEnum):
    CARD = "card"
    KEYS_WANTED = "keys_wanted"
    REMINDER = "reminder"
    PROGRESS = "progress"
    NOTE = "note"
    PAUSED = "paused"
    RECEIPT = "receipt"
    ATTACHMENT = "attachment"
    """The full text of the message whose kind is in `text`."""


class Message(NamedTuple):
    id: int
    ticket: int
    kind: Kind
    text: str
    ts: str | None
    wanted: int
    urgent: bool
    drawn_at: float
    channel: str


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, ticket: int, kind: Kind, text: str = "") -> None:
        self._store.write("INSERT INTO messages (ticket, kind, text) VALUES (?, ?, ?)", ticket, kind, text)

    def add_once(self, ticket: int, kind: Kind, text: str = "") -> None:
        if not self._store.rows(
            "SELECT 1 FROM messages WHERE ticket = ? AND kind = ? AND text = ?", ticket, kind, text
        ):
            self.add(ticket, kind, text)

    def redraw(self, ticket: int, kind: Kind, urgent: bool = True) -> None:
        self._store.write(
            "UPDATE messages SET wanted = wanted + 1, urgent = ? OR (urgent AND drawn < wanted)"
            " WHERE ticket = ? AND kind = ?",
            *(urgent, ticket, kind),
        )

    def due(self) -> list[Message]:
        rows = self._store.rows(
            "SELECT messages.id, ticket, kind, text, ts, wanted, urgent, drawn_at, json_extract(body, '$.channel')"
            " FROM messages JOIN tickets ON tickets.id = ticket WHERE drawn < wanted ORDER BY messages.id"
        )
        return [Message(id, ticket, Kind(kind), *rest) for id, ticket, kind, *rest in rows]

    def drawn(self, message: Message, ts: str | None) -> None:
        self._store.write(
            "UPDATE messages SET drawn = ?, ts = ?, drawn_at = ? WHERE id = ?",
            *(message.wanted, ts, time.time(), message.id),
        )

    def card_ts(self, ticket: int) -> str | None:
        rows = self._store.rows("SELECT ts FROM messages WHERE ticket = ? AND kind = ?", ticket, Kind.CARD)
        return next((ts for (ts,) in rows), None)
