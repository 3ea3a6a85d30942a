"""The ledger's schema. Released migrations are never edited: add another."""

from sqlite_utils import Database, Migrations

migrations = Migrations("ledger")


@migrations(name="001_first")
def first(db: Database) -> None:
    for statement in (
        # What Slack sent, committed before it is acknowledged. The body is cleared once it has been dealt with.
        "CREATE TABLE inbox (id INTEGER PRIMARY KEY, delivery TEXT NOT NULL UNIQUE, at REAL NOT NULL, body TEXT)",
        "CREATE INDEX inbox_unread ON inbox (id) WHERE body IS NOT NULL",
        """CREATE TABLE tickets (
            id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, delivery TEXT UNIQUE,
            target TEXT NOT NULL, command TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL,
            body TEXT NOT NULL)""",
        "CREATE INDEX tickets_state ON tickets (state)",
        "CREATE INDEX tickets_subject ON tickets (command, subject)",
        "CREATE INDEX tickets_target ON tickets (target)",
        "CREATE TABLE previews (ticket INTEGER PRIMARY KEY REFERENCES tickets, body TEXT NOT NULL)",
        "CREATE TABLE locks (name TEXT PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets)",
        "CREATE TABLE targets (name TEXT PRIMARY KEY, changed_at REAL NOT NULL, memo TEXT NOT NULL)",
        "CREATE TABLE freezes (target TEXT PRIMARY KEY, reason TEXT NOT NULL, actor TEXT NOT NULL, at REAL NOT NULL)",
        "CREATE TABLE retired (worker TEXT PRIMARY KEY)",
        # What a form offers. `job` is set while a worker is being asked for a fresh list.
        """CREATE TABLE listings (
            command TEXT NOT NULL, target TEXT NOT NULL, items TEXT NOT NULL DEFAULT '[]', asked_at REAL NOT NULL,
            job TEXT, PRIMARY KEY (command, target))""",
        # Work for the relay. `presses` is NULL until the job is enqueued; `events` counts those already stored.
        """CREATE TABLE errands (
            job TEXT PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets, kind TEXT NOT NULL,
            presses INTEGER, events INTEGER NOT NULL DEFAULT 0)""",
        # Every Slack message, and whether Slack has its latest revision.
        """CREATE TABLE messages (
            id INTEGER PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets, kind TEXT NOT NULL,
            text TEXT NOT NULL, ts TEXT, wanted INTEGER NOT NULL DEFAULT 1, drawn INTEGER NOT NULL DEFAULT 0,
            urgent INTEGER NOT NULL DEFAULT 1, drawn_at REAL NOT NULL DEFAULT 0)""",
        "CREATE INDEX messages_ticket ON messages (ticket, kind)",
        "CREATE INDEX messages_due ON messages (id) WHERE drawn < wanted",
        """CREATE TABLE audit (
            id INTEGER PRIMARY KEY, at REAL NOT NULL, ticket INTEGER, target TEXT NOT NULL, actor TEXT NOT NULL,
            action TEXT NOT NULL, detail TEXT NOT NULL, hash TEXT NOT NULL)""",
        # The last row's number and hash, since a chain cannot show that its end was cut off.
        "CREATE TABLE audit_head (rows INTEGER NOT NULL, hash TEXT NOT NULL)",
        "INSERT INTO audit_head VALUES (0, '')",
    ):
        db.execute(statement)
