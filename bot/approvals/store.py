"""The ledger's SQLite file: one connection, shared by the threads of a process."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from bot.approvals.migrations import migrations
from bot.model import Problem


class Store:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._db = Database(sqlite3.connect(path, check_same_thread=False, timeout=30), execute_plugins=False)
        self._db.enable_wal()
        self._db.execute("PRAGMA synchronous = FULL")  # a key that was acknowledged survives a power cut
        migrations.apply(self._db)
        if len(migrations.applied(self._db)) > len(migrations.pending(Database(memory=True))):
            raise Problem(f"{path} was written by a newer secondkey. Nothing was changed. Upgrade to open it.")
        self._lock = threading.RLock()
        self._watchers: list[threading.Event] = []

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        """Transactions nest, and run one at a time."""
        with self._lock:
            connection = self._db.conn
            if connection.in_transaction:
                with self._db.atomic():
                    yield self._db
                return
            before = connection.total_changes
            with connection:  # commits, or rolls back
                connection.execute("BEGIN IMMEDIATE")  # the terminal commands write too
                yield self._db
            if connection.total_changes != before:
                for watcher in self._watchers:
                    watcher.set()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, parameters).fetchall()

    def write(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        with self.transaction() as db:
            return db.execute(sql, parameters)

    def watch(self) -> threading.Event:
        """An event that is set whenever a change is committed."""
        self._watchers.append(watcher := threading.Event())
        return watcher
