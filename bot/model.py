"""The plain data that passes between commands and people, and the two protocols that join them.

All of it is stored and shown, so none of it may hold a secret. In prose fields `backticks` are the only markup:
wrap names from outside in `bot.wording.code`. Fields called `lines` are shown verbatim, in a fixed-width font.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    from bot.arguments import Arguments, Syntax
    from bot.config import Config

Tone = Literal["danger", "warning", "advice", "plain"]
Outcome = Literal["done", "failed", "stopped", "interrupted", "rolled_back"]


class Problem(Exception):
    """Something a person must hear: what happened, what state things are in, and what to do.

    The text of any other exception is never shown or stored, since it may hold a secret.
    """

    def __init__(self, text: str, lines: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.text = text
        self.lines = tuple(lines)

    def receipt(self) -> Receipt:
        sections = (Section(lines=self.lines),) if self.lines else ()
        return Receipt("stopped" if isinstance(self, Stopped) else "failed", self.text, sections)


class Stopped(Problem):
    """The job ended early because someone pressed Stop."""


class Control(StrEnum):
    RUN = "run"
    PAUSE = "pause"
    STOP = "stop"
    ROLL_BACK = "roll_back"


class Request(Struct, frozen=True):
    """A command, parsed and checked against the config."""

    command: str
    target: str
    """Whose `access` applies: `project:web`, `cluster:prod` or `account:prod`. `account:*` is every account."""
    subject: str
    """The object acted on, as the card names it. A new request for the same command and subject supersedes the old."""
    arguments: dict[str, Any] = {}
    locks: tuple[str, ...] = ()
    """Held while previewing."""
    again: str = "Preview again"
    """The button that repeats this request once it has lapsed or failed."""


class Section(Struct, frozen=True, omit_defaults=True):
    """One piece of news: a heading, verbatim lines under it, then what they mean. Any part may be empty."""

    heading: str = ""
    lines: tuple[str, ...] = ()
    text: str = ""
    tone: Tone = "plain"
    label: str = ""
    """A code to look up in the docs, shown after the heading."""


class Offer(Struct, frozen=True):
    """A button that starts another request, as if whoever presses it had typed `/command text`."""

    label: str
    command: str
    text: str


class Preview(Struct, frozen=True, kw_only=True):
    """What a request would do. Keys are given to its digest."""

    facts: tuple[str, ...]
    """The card's first line, after the subject: `("main@4f2a9c1", "1 to add, 0 to change, 1 to destroy")`."""
    sections: tuple[Section, ...] = ()
    """Worst news first. What does not fit on the card is counted there and attached in full."""
    steps: tuple[str, ...] = ()
    point_of_no_return: str = ""
    footnotes: tuple[Section, ...] = ()
    """Short background that keeps its place on the card however long `sections` is."""
    destructive: bool = True
    digest: str = ""
    locks: tuple[str, ...] = ()
    """Held while executing: a target, or a part of one such as `account:prod/web-asg`. Its approvers apply."""
    blocked: str = ""
    """Why this cannot be approved, if it cannot."""
    nothing_to_do: bool = False
    verdict: str = ""
    """With nothing to do, what the card says in place of "Nothing to do"."""
    controls: tuple[Control, ...] = (Control.STOP,)
    offers: tuple[Offer, ...] = ()
    payload: dict[str, Any] = {}
    """JSON for `execute`. Never shown."""


class Progress(Struct, frozen=True, tag="progress"):
    """Where a job stands. Each replaces the last, so report as often as you like."""

    phase: str
    done: int = 0
    total: int = 0
    in_flight: tuple[str, ...] = ()
    controls: tuple[Control, ...] | None = None
    """The buttons that work now, where they differ from the preview's."""
    news: bool = False
    """Worth an edit of its own, ahead of other jobs' progress."""


class Receipt(Struct, frozen=True, tag="receipt"):
    outcome: Outcome
    text: str
    sections: tuple[Section, ...] = ()
    offers: tuple[Offer, ...] = ()
    memo: dict[str, str] = {}
    """Kept for the request's target, and handed to its later jobs."""


class Job(Protocol):
    """A command's whole view of the bot. Every method may be called from any thread."""

    @property
    def id(self) -> str:
        """Safe in a file name, and the same when the job runs again after a crash."""

    @property
    def config(self) -> Config: ...

    @property
    def home(self) -> Path:
        """This worker's private directory."""

    @property
    def data(self) -> Path:
        """The directory that the workers on this machine share, for what must be kept."""

    @property
    def memo(self) -> Mapping[str, str]:
        """What earlier receipts left for this target."""

    def report(self, progress: Progress) -> None: ...

    def say(self, text: str) -> None:
        """Add a lasting line to the thread. Slack takes about one a second, so keep it for milestones."""

    def control(self) -> Control:
        """The last button pressed. Cheap enough for any loop."""

    def hold(self, reason: str) -> Control:
        """Show the job as paused, and wait for Resume (`RUN`), Stop or Roll back."""

    def uninterrupted(self) -> AbstractContextManager[None]:
        """Work that cannot be picked up again after a restart: a worker that is shutting down waits for it."""

    def remember(self, key: str, value: Any) -> None:
        """Store a JSON value durably, for `recall` when the job runs again after a crash."""

    def recall(self, key: str) -> Any:
        """The value remembered under `key`, or None."""


@dataclass(frozen=True)
class Check:
    """`run` changes nothing. It returns what it found, or raises a `Problem` that gives the fix."""

    target: str
    what: str
    run: Callable[[], str]


@dataclass(frozen=True)
class Command:
    """One slash command. `parse` runs beside Slack and imports no cloud SDK; the rest run on a worker."""

    name: str
    description: str
    syntax: Syntax
    parse: Callable[[Arguments, Config], Request]
    preview: Callable[[Request, Job], Preview]
    """Changes nothing."""
    execute: Callable[[Request, Preview, Job], Receipt] | None = None
    """Runs again from the top after a crash, so it works from what it observes and recalls. None if it only looks."""
    still_current: Callable[[Request, Preview, Job], bool] = lambda request, preview, job: False
    """Unless this is true when execution is about to start, `preview` runs again and the digests must be equal."""
    has_begun: Callable[[Preview, Job], bool] = lambda preview, job: True
    """After a crash: whether `execute` may have changed something. If not, the keys are checked afresh."""
    discard: Callable[[Preview, Path], None] = lambda preview, home: None
    """Remove what a spent or lapsed preview left in the worker's directory."""
    tidy: Callable[[Path], None] = lambda home: None
    """Remove what has lain unused in the worker's directory. Called every hour."""
    listing: Callable[[str, Job], list[str]] | None = None
    """For the command's form: given a configured name for its first argument, all the arguments that could be typed."""
    checks: Callable[[Job], Iterable[Check]] = lambda job: ()
    """What `secondkey check` should try for this command."""
    listed: bool = True
    """False for a command with no slash command of its own."""
    home_verb: bool = False
    """Typed as `/secondkey <name>`."""

    def typed_as(self, config: Config) -> str:
        return config.slash(self.name) if self.listed else f"{config.home_slash} {self.name}"
