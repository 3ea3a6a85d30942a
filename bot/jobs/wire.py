"""What `serve` and a worker say to each other through DBOS.

Running jobs outlive an upgrade only while these names stay the same and new fields have defaults.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from bot.model import Control, Preview, Progress, Receipt, Request

APPLICATION = "secondkey"
VERSION = "1"
WORKFLOW = "job"
STREAM = "events"
POOL_QUEUE = "pool-default"
POLL_SECONDS = 0.1


def worker_queue(worker: str) -> str:
    return f"worker-{worker}"


def local_job_store(data: Path) -> str:
    """The URL of the SQLite job store, in WAL mode so that polling never blocks a writer."""
    path = data / "jobs.db"
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=30)) as db:
        db.execute("PRAGMA journal_mode = WAL")
    return f"sqlite:///{path}"


class MakePreview(Struct, frozen=True, tag="preview"):
    request: Request
    memo: dict[str, str]


class Execute(Struct, frozen=True, tag="execute"):
    request: Request
    memo: dict[str, str]
    preview: Preview
    target_changed: bool
    lapses_at: float


class Discard(Struct, frozen=True, tag="discard"):
    request: Request
    preview: Preview


class Press(Struct, frozen=True):
    """A workflow's attributes: the last control button, and how many have been pressed."""

    control: Control = Control.RUN
    presses: int = 0


class Note(Struct, frozen=True, tag="note"):
    text: str


class Held(Struct, frozen=True, tag="held"):
    reason: str
    presses: int


class Previewed(Struct, frozen=True, tag="previewed"):
    """From an execution, this means that the approved preview was out of date and nothing was done."""

    preview: Preview
    worker: str


class Lapsed(Struct, frozen=True, tag="lapsed"):
    """The keys ran out before a worker took the job."""


Order = MakePreview | Execute | Discard
Event = Progress | Note | Held
Result = Previewed | Receipt | Lapsed
