"""What each command's form offers, as a worker last listed it."""

import json
import secrets

from bot.approvals.store import Store

_FRESH_SECONDS = 120


class Listings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def items(self, command: str, target: str) -> list[str]:
        rows = self._store.rows("SELECT items FROM listings WHERE command = ? AND target = ?", command, target)
        return [item for (items,) in rows for item in json.loads(items)]

    def want(self, command: str, target: str, now: float) -> None:
        """Have a worker list this again, unless one was asked lately."""
        self._store.write(
            "INSERT INTO listings (command, target, asked_at, job) VALUES (?, ?, ?, ?) ON CONFLICT (command, target)"
            " DO UPDATE SET asked_at = excluded.asked_at, job = excluded.job WHERE job IS NULL AND asked_at < ?",
            *(command, target, now, f"{secrets.token_hex(8)}-list", now - _FRESH_SECONDS),
        )

    def wanted(self) -> list[tuple[str, str, str]]:
        return self._store.rows("SELECT job, command, target FROM listings WHERE job IS NOT NULL")

    def store(self, job: str, items: list[str] | None) -> None:
        """None, for a listing that failed, keeps the last one."""
        text = None if items is None else json.dumps(items)
        self._store.write("UPDATE listings SET items = coalesce(?, items), job = NULL WHERE job = ?", text, job)
