"""Who did what, in rows that each seal the one before."""

import hashlib
import json

from bot.approvals.store import Store


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, at: float, ticket: int | None, actor: str, action: str, detail: str = "") -> None:
        with self._store.transaction():
            id, previous = next(iter(self._store.rows("SELECT id, hash FROM audit ORDER BY id DESC LIMIT 1")), (0, ""))
            row = (id + 1, float(at), ticket, actor, action, detail)
            self._store.write("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)", *row, _seal(previous, row))


def _seal(previous: str, row: tuple[object, ...]) -> str:
    return hashlib.sha256(json.dumps([previous, *row]).encode()).hexdigest()
