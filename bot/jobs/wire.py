"""What `serve` and a worker say to each other through DBOS.

Running jobs outlive an upgrade only while these names stay the same and new fields have defaults.
"""

from msgspec import Struct

from bot.model import Control, Preview, Progress, Receipt, Request

APPLICATION = "secondkey"
VERSION = "1"
WORKFLOW = "job"
STREAM = "events"
SCHEDULED_WORKFLOW = "scheduled-job"
POLL_SECONDS = 0.1
HEARTBEAT_SECONDS = 3


def pool_queue(pool: str) -> str:
    return f"pool-{pool}"


def worker_queue(worker: str) -> str:
    return f"worker-{worker}"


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


class MakeListing(Struct, frozen=True, tag="list"):
    request: Request


class Ping(Struct, frozen=True, tag="ping"):
    pass


class Press(Struct, frozen=True):
    """A workflow's attributes: the last control button, and how many have been pressed."""

    control: Control = Control.RUN
    presses: int = 0


class Alive(Struct, frozen=True, tag="alive"):
    worker: str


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


class Listing(Struct, frozen=True, tag="listing"):
    items: list[str]


Work = MakePreview | Execute | Discard | MakeListing
Order = Work | Ping
Event = Alive | Progress | Note | Held
Result = Previewed | Receipt | Lapsed | Listing
