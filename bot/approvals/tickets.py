"""A request's life, as the ledger records it."""

from enum import StrEnum

from msgspec import Struct

from bot.model import Control, Progress, Receipt, Request


class State(StrEnum):
    QUEUED = "queued"
    PREVIEWING = "previewing"
    WAITING = "waiting"
    APPROVED = "approved"
    RUNNING = "running"
    # The rest are final.
    SHOWN = "shown"
    REJECTED = "rejected"
    LAPSED = "lapsed"
    SUPERSEDED = "superseded"
    OUTDATED = "outdated"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    ROLLED_BACK = "rolled_back"


IN_LINE = (State.QUEUED, State.APPROVED)
AT_WORK = (State.PREVIEWING, State.RUNNING)
OPEN = (*IN_LINE, *AT_WORK, State.WAITING)


class Key(Struct, frozen=True):
    user: str
    at: float


class Terms(Struct, frozen=True):
    """As much of a preview as the gate needs. A ticket's terms never change: another preview is another ticket."""

    digest: str
    destructive: bool
    locks: tuple[str, ...]
    controls: tuple[Control, ...]
    worker: str
    as_of: float
    """When the preview began: a job that ended later may have changed what it saw."""
    lapses_at: float


class Ticket(Struct, frozen=True, kw_only=True):
    id: int = 0
    uid: str
    """Names the ticket in buttons and workflows, where an id from a lost or restored ledger could mean another."""
    request: Request
    command: str
    """As it is typed: `/plan`, or `/secondkey unlock`."""
    text: str
    requester: str
    channel: str
    created_at: float
    state: State = State.QUEUED
    terms: Terms | None = None
    keys: tuple[Key, ...] = ()
    frozen: str = ""
    """Why one more key is needed, while a freeze is on."""
    reminded: bool = False
    behind: int | None = None
    started_at: float | None = None
    """When the latest job, preview or execution, was handed to a worker."""
    executed: bool = False
    worker: str = ""
    trouble: str = ""
    """Why nothing is being heard of the job."""
    progress: Progress | None = None
    held: str = ""
    """Why the job is paused, once it is."""
    control: Control = Control.RUN
    presses: int = 0
    """Counts control buttons, so that a worker can tell a new Resume from an old one."""
    pressed_by: str = ""
    ended_at: float | None = None
    ended_by: str = ""
    receipt: Receipt | None = None
    replaces: int | None = None

    @property
    def typed(self) -> str:
        return f"{self.command} {self.text}".strip()

    @property
    def locks(self) -> tuple[str, ...]:
        """What its next or present job holds."""
        return self.terms.locks if self.terms else self.request.locks

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.request.target, *self.locks)

    @property
    def job(self) -> str:
        return f"{self.uid}-{'execute' if self.executed else 'preview'}"
