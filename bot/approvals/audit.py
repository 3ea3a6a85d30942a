"""Who did what, in rows that each seal the one before."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from bot.approvals.store import Store
from bot.model import Problem

_PAGE = 5000


class Entry(NamedTuple):
    id: int
    at: float
    ticket: int | None
    target: str
    actor: str
    action: str
    detail: str
    hash: str = ""


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, at: float, ticket: int | None, target: str, actor: str, action: str, detail: str = "") -> None:
        with self._store.transaction():
            rows, previous = self._head()
            entry = Entry(rows + 1, float(at), ticket, target, actor, action, detail)
            seal = _seal(previous, entry)
            self._store.write("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *entry._replace(hash=seal))
            self._store.write("UPDATE audit_head SET rows = ?, hash = ?", entry.id, seal)

    def entries(self, since: float = 0, **equal: object) -> Iterator[Entry]:
        """Oldest first. `equal` names columns, and a target's kind may be left off."""
        tests = {"target": "? IN (target, substr(target, instr(target, ':') + 1))"}
        where = "".join(" AND " + tests.get(column, f"{column} = ?") for column in equal)
        sql = f"SELECT * FROM audit WHERE id > ? AND at >= ?{where} ORDER BY id LIMIT {_PAGE}"
        last = -(2**63)
        while page := self._store.rows(sql, last, since, *equal.values()):
            yield from map(Entry._make, page)
            last = page[-1][0]

    def verify(self, anchor: str | None = None) -> tuple[int, str]:
        """The number of rows and the last hash. `anchor` is a hash noted earlier, and kept elsewhere."""
        head = self._head()  # read first, since `serve` may be adding rows
        rows, previous, seen = 0, "", {(0, "")}
        for entry in self.entries(since=float("-inf")):
            if entry.id != rows + 1:
                raise Problem(f"The audit log has been tampered with: row {rows + 1} is missing.")
            if entry.hash != _seal(previous, entry):
                raise Problem(f"The audit log has been tampered with: row {entry.id} does not match its hash.")
            rows, previous = entry.id, entry.hash
            if rows == head[0] or previous == anchor:
                seen.add((rows, previous))
        if head not in seen or self._head()[0] < rows:
            raise Problem(f"The audit log has been tampered with: it should end at row {head[0]}, and ends at {rows}.")
        if anchor and all(found != anchor for _, found in seen):
            raise Problem("No row has that hash: the audit log has been rewritten or cut short since it was noted.")
        return rows, previous

    def _head(self) -> tuple[int, str]:
        return next(iter(self._store.rows("SELECT rows, hash FROM audit_head")), (0, ""))


def _seal(previous: str, entry: Entry) -> str:
    return hashlib.sha256(json.dumps([previous, *entry[:-1]], default=repr).encode()).hexdigest()
