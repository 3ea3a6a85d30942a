"""One interface to a group of instances that share a template, whichever cloud runs it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from msgspec import Struct

from bot.config import AwsAccount, GcpAccount
from bot.model import Section

Limits = tuple[int, int]


class Template(Struct, frozen=True, order=True):
    """What instances are launched from: a launch template's version, a launch configuration or an instance template."""

    name: str
    ref: str = ""
    """How its cloud finds it. Empty where the cloud no longer knows."""
    version: str = ""
    """Always a number."""
    image: str = ""
    """Only where the template leaves it to a parameter."""

    def __str__(self) -> str:
        return self.name + (f" v{self.version}" if self.version else "") + (f" ({self.image})" if self.image else "")


@dataclass(frozen=True)
class Member:
    id: str
    zone: str
    template: Template
    stale: bool
    trouble: str = ""
    """Why it is not serving, if it is not."""
    warm: bool = False
    pinned: str = ""
    """Why the cloud would not replace it."""
    weight: int = 1
    kind: str = ""


@dataclass(frozen=True)
class Owner:
    """The managed cluster's pool that a group belongs to, by its cloud's names where they are known."""

    cluster: str = ""
    pool: str = ""


@dataclass(frozen=True, kw_only=True)
class Group:
    name: str
    """As it is typed."""
    path: str
    """Its ARN or resource name."""
    size: int
    goal: tuple[Template, ...]
    """What its instances should run."""
    saved: tuple[Template, ...]
    """What it launches. This differs from `goal` only where another version was asked for."""
    members: tuple[Member, ...]
    """Less those that are on their way out."""
    going: frozenset[str] = frozenset()
    """Those on their way out. They may still run: a load balancer drains them, or a hook holds them."""
    limits: Limits | None = None
    weights: frozenset[int] = frozenset({1})
    """What an instance that it launches may count for."""
    autoscaled: bool = False
    """It cannot be resized but through its limits."""
    owner: Owner | None = None
    raw: Any = field(default=None, repr=False, compare=False)
    """For its adapter alone."""

    @property
    def stale(self) -> list[Member]:
        return [member for member in self.members if member.stale]

    @property
    def in_service(self) -> list[Member]:
        return [member for member in self.members if not member.warm]

    @property
    def weighted(self) -> bool:
        return any(member.weight != 1 for member in self.members)

    @property
    def may_overshoot(self) -> bool:
        """With several weights to launch, new instances may add up to more than was asked for."""
        return len(self.weights) > 1


def capacity(members: Iterable[Member]) -> int:
    """In the units of a group's size."""
    return sum(member.weight for member in members if not member.warm)


def serving(members: Iterable[Member]) -> int:
    return capacity(member for member in members if not member.trouble)


@dataclass(frozen=True, kw_only=True)
class Prospect:
    """What a refresh of a group would meet. None of it holds a secret."""

    differences: Mapping[Template, tuple[str, ...]]
    """From each stale template to the goal."""
    gone: frozenset[Template] = frozenset()
    """Stale templates that have been deleted."""
    no_way_back: str = ""
    blockers: tuple[Section, ...] = ()
    cautions: tuple[Section, ...] = ()
    by_hand: str = ""
    """Why the cloud's own rollout cannot be trusted with this group."""
    in_place: str = ""
    """Why it cannot have more instances for a while."""
    replaces_all: str = ""
    """Why the cloud's own rollout cannot leave current instances alone."""
    borrows: str = ""
    """The setting that the cloud's own rollout needs changed while it runs."""
    reversible: bool = False
    """The cloud could itself undo a change of version, and would restore what the instances run."""
    least_surge: int = 1
    unchecked: str = ""
    """Where nothing checks a new instance's health, the remedy."""
    warmup_seconds: int = 0
    hook_seconds: float = 0
    clustered: bool = False
    """It is marked as holding Kubernetes nodes."""


class Order(Struct, frozen=True, kw_only=True):
    """What the cloud's own rollout is asked to do."""

    size: int = 0
    surge: int = 1
    everything: bool = False
    version: str | None = None
    auto_rollback: bool = False
    warmup_seconds: int = 0
    checkpoints: tuple[int, ...] = ()
    checkpoint_seconds: int = 0
    bake_seconds: int = 0
    alarms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rollout:
    id: str
    state: Literal[
        "running", "baking", "cancelling", "rolling back", "done", "failed", "held", "cancelled", "rolled back"
    ]
    reason: str = ""
    rest_seconds: float = 0
    """How long it may stand still on purpose."""

    @property
    def active(self) -> bool:
        return self.state in ("running", "baking", "cancelling", "rolling back")


class Handle(Protocol):
    """One group. Calls return once the cloud has accepted them, and raise as `bot.clouds.failures` does."""

    def read(self, version: str | None = None, *, health: bool = True) -> Group:
        """With `version`, instances are judged against that version of the group's template."""

    def prospect(self, group: Group) -> Prospect: ...

    def failures(self) -> dict[str, str]:
        """The latest things that went wrong with instances, in the cloud's words, each under a key of its own."""

    def alarms(self, names: Sequence[str]) -> dict[str, str]:
        """The state of each that is not `OK`."""

    def rollouts(self) -> Iterator[Rollout]:
        """Anyone's, newest first."""

    def bookmark(self) -> Any:
        """JSON to store before `start`: what tells our rollout from others, and what to put back after it."""

    def started(self, order: Order, bookmark: Any) -> str | None:
        """The id of the rollout that `start` began, though its answer may have been lost."""

    def start(self, order: Order, bookmark: Any) -> str: ...

    def end(self, id: str, order: Order, bookmark: Any) -> None:
        """Halt that rollout if it still runs, and put back what it borrowed. Anyone else's is left alone."""

    def point_at(self, template: Template) -> None:
        """Make the group launch this, and replace nothing."""

    def set_limits(self, limits: Limits) -> None:
        """A group whose size is outside them is brought within."""

    def resize(self, size: int) -> None: ...

    def protect(self, members: Sequence[Member], on: bool) -> None:
        """From being chosen when the group scales in. Only groups that count in weights need it."""

    def retire(self, members: Sequence[Member]) -> None:
        """Terminate them, and shrink the group by as much."""

    def recreate(self, member: Member) -> None:
        """Terminate it, and then launch another."""


def handle(account: AwsAccount | GcpAccount, name: str) -> Handle:
    """Only that cloud's SDK is loaded."""
    if isinstance(account, AwsAccount):
        from bot.clouds.asg import Asg

        return Asg(account, name)
    from bot.clouds.mig import Mig

    return Mig(account, name)


def every_group(account: AwsAccount | GcpAccount) -> list[Group]:
    """With no word on health. A group that its cloud calls up to date may come without its members."""
    if isinstance(account, AwsAccount):
        from bot.clouds.asg_reading import AsgReader

        return AsgReader(account).every_group()
    from bot.clouds.mig_reading import MigReader

    return MigReader(account).every_group()
