"""The record of every request. It stores; `gate` and `course` decide."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from bot.approvals.audit import Audit
from bot.approvals.freezes import Freezes
from bot.approvals.listings import Listings
from bot.approvals.mail import Inbox, Kind, Outbox
from bot.approvals.store import Store
from bot.approvals.tickets import State, Ticket
from bot.model import Preview, Problem, Request

Task = Literal["preview", "execute", "discard"]


class Errand(NamedTuple):
    """A job that a worker has yet to finish."""

    job: str
    ticket: int
    kind: Task
    presses: int | None
    """The last control press that was passed on. None until the job is enqueued."""
    events: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self.store = Store(path)
        self.transaction = self.store.transaction
        self.inbox = Inbox(self.store)
        self.outbox = Outbox(self.store)
        self.audit = Audit(self.store)
        self.freezes = Freezes(self.store)
        self.listings = Listings(self.store)
        self.preview = lru_cache(maxsize=64)(self._preview)  # a preview never changes, and may be megabytes

    # Tickets

    def add(self, ticket: Ticket, delivery: str | None) -> Ticket:
        with self.transaction() as db:
            row = {"uid": ticket.uid, "delivery": delivery, "state": ticket.state, "body": ""}
            row |= {
                "target": ticket.request.target,
                "command": ticket.request.command,
                "subject": ticket.request.subject,
            }
            id = db.table("tickets").insert(row).last_rowid
            assert id is not None
            self.outbox.add(id, Kind.CARD)
            return self.update(ticket, id=id)

    def update(self, ticket: Ticket, **changes: Any) -> Ticket:
        ticket = replace(ticket, **changes)
        self.store.write("UPDATE tickets SET state = ?, body = ? WHERE id = ?", ticket.state, _dump(ticket), ticket.id)
        return ticket

    def ticket(self, id: int) -> Ticket:
        return self._tickets("id = ?", id)[0]

    def numbered(self, id: int) -> Ticket | None:
        return next(iter(self._tickets("id = ?", id)), None)

    def latest(self, most: int, target: str | None = None) -> list[Ticket]:
        if target:
            return self._tickets("target = ? ORDER BY id DESC LIMIT ?", target, most)
        return self._tickets("true ORDER BY id DESC LIMIT ?", most)

    def find(self, uid: str) -> Ticket | None:
        return next(iter(self._tickets("uid = ?", uid)), None)

    def delivered(self, delivery: str) -> Ticket | None:
        return next(iter(self._tickets("delivery = ?", delivery)), None)

    def delivery(self, ticket: Ticket) -> str | None:
        return next(
            (found for (found,) in self.store.rows("SELECT delivery FROM tickets WHERE id = ?", ticket.id)), None
        )

    def in_state(self, *states: State) -> list[Ticket]:
        return self._tickets(f"state IN ({', '.join('?' * len(states))}) ORDER BY id", *states)

    def counts(self) -> dict[str, int]:
        return dict(self.store.rows("SELECT state, count(*) FROM tickets GROUP BY state"))

    def latest_like(self, request: Request) -> Ticket:
        return self._tickets("command = ? AND subject = ? ORDER BY id DESC LIMIT 1", request.command, request.subject)[
            0
        ]

    def _tickets(self, where: str, *parameters: Any) -> list[Ticket]:
        rows = self.store.rows(f"SELECT body FROM tickets WHERE {where}", *parameters)
        return [msgspec.json.decode(body, type=Ticket) for (body,) in rows]

    def add_preview(self, ticket: Ticket, preview: Preview) -> None:
        self.store.write("INSERT INTO previews VALUES (?, ?)", ticket.id, _dump(preview))

    def _preview(self, ticket: int) -> Preview:
        [(body,)] = self.store.rows("SELECT body FROM previews WHERE ticket = ?", ticket)
        return msgspec.json.decode(body, type=Preview)

    # Locks and targets

    def locks(self) -> dict[str, int]:
        return dict(self.store.rows("SELECT name, ticket FROM locks"))

    def lock(self, ticket: Ticket) -> None:
        for name in set(ticket.locks):
            self.store.write("INSERT INTO locks VALUES (?, ?)", name, ticket.id)

    def unlock(self, ticket: Ticket) -> None:
        self.store.write("DELETE FROM locks WHERE ticket = ?", ticket.id)

    def note_target(self, name: str, memo: dict[str, str], changed_at: float = 0) -> None:
        self.store.write(
            "INSERT INTO targets VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE"
            " SET changed_at = max(changed_at, excluded.changed_at), memo = excluded.memo",
            *(name, changed_at, json.dumps(self.memo(name) | memo)),
        )

    def changed_since(self, name: str, since: float) -> bool:
        return bool(self.store.rows("SELECT 1 FROM targets WHERE name = ? AND changed_at > ?", name, since))

    def memo(self, name: str) -> dict[str, str]:
        return next(
            (json.loads(memo) for (memo,) in self.store.rows("SELECT memo FROM targets WHERE name = ?", name)), {}
        )

    # Workers and errands

    def is_retired(self, worker: str) -> bool:
        return bool(self.store.rows("SELECT 1 FROM retired WHERE worker = ?", worker))

    def set_retired(self, worker: str, retired: bool) -> None:
        self.store.write(
            "REPLACE INTO retired VALUES (?)" if retired else "DELETE FROM retired WHERE worker = ?", worker
        )

    def add_errand(self, job: str, ticket: Ticket, kind: Task) -> None:
        self.store.write("INSERT INTO errands (job, ticket, kind) VALUES (?, ?, ?)", job, ticket.id, kind)

    def errands(self) -> list[Errand]:
        return [Errand(*row) for row in self.store.rows("SELECT * FROM errands ORDER BY rowid")]

    def save_errand(self, errand: Errand) -> None:
        self.store.write(
            "UPDATE errands SET presses = ?, events = ? WHERE job = ?", errand.presses, errand.events, errand.job
        )

    def drop_errand(self, job: str) -> None:
        self.store.write("DELETE FROM errands WHERE job = ?", job)


def existing_ledger(data: Path) -> Ledger:
    if not (data / "ledger.db").exists():
        raise Problem(f"There is no ledger in {data}. Run this where `serve` runs, with the same SECONDKEY_DATA.")
    return Ledger(data / "ledger.db")


def _dump(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()
