"""One interface to the node pools of a managed cluster, whichever cloud runs it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

State = Literal["creating", "ready", "changing", "deleting", "broken"]

# Tags on AWS, resource labels on Google Cloud. Those that name an owner would be false on a copy.
_OWNERS = {
    "Terraform": re.compile(r"terraform|opentofu|^tofu$"),
    "CloudFormation": re.compile(r"cloudformation|eksctl"),
    "Crossplane": re.compile(r"crossplane"),
    "Pulumi": re.compile(r"pulumi"),
    "Config Connector": re.compile(r"cnrm"),
    "Cluster API": re.compile(r"cluster-api|^capg-"),
}
_NAMES_AN_OWNER = re.compile(r"(managed|created|provisioned|owned).?by|provisioner|iac|tool|owner|automation")

OURS = "secondkey-"
"""Starts the key of every mark that secondkey puts on a pool."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    ca_pem: str
    """Empty where the certificate comes from a public authority."""
    token: Callable[[], str] = field(repr=False)
    """Issues a new token at each call. Keep one for a few minutes, and ask again when it is refused."""


@dataclass(frozen=True)
class Pool:
    name: str
    path: str
    """Its name in full, with its account and cluster: an ARN less its last part, or a Google resource name."""
    state: State
    size: int
    """How many machines the cloud means it to have now, over all zones."""
    most: int | None
    """The size that its limits allow, if it has any."""
    marks: Mapping[str, str]
    trouble: tuple[str, ...] = ()
    """What the cloud says is wrong with it."""

    @property
    def owner(self) -> tuple[str, str] | None:
        """The tool that has marked this pool as its own, and the mark."""
        for key, value in self.marks.items():
            if owner := owner_marked_by(key, value):
                return owner, f"{key}={value}"
        return None


@dataclass(frozen=True)
class Changes:
    """How a copy should differ. None keeps the original's setting."""

    type: str | None = None
    version: str | None = None
    disk: int | None = None
    spot: bool | None = None


@dataclass(frozen=True)
class Shape:
    """What one machine of a type has."""

    cores: int
    memory_mib: int
    architectures: tuple[str, ...]
    pods: int | None = None
    """How many the cloud lets it run by default, where that depends on the type."""


@dataclass(frozen=True)
class Blueprint:
    """A pool that does not exist yet."""

    name: str
    size: int
    diff: tuple[str, ...]
    """Each setting that differs from the original's, as a line to show."""
    cautions: tuple[str, ...]
    """What the copy loses or gains without having been asked to."""
    node_labels: Mapping[str, str | None]
    """How its nodes' labels will differ from the original's. None removes one."""
    fingerprint: str
    """Changes with any setting but its name, marks and size."""
    request: Any = field(repr=False)
    """For `Pools.create` alone. It may hold secrets."""


class Pools(Protocol):
    """Calls return as soon as the cloud has accepted them, and raise `Problem` or a kind from `bot.clouds.failures`."""

    @property
    def label(self) -> str:
        """The node label whose value is the name of the node's pool."""

    @property
    def longest_name(self) -> int: ...

    def endpoint(self) -> Endpoint: ...

    def names(self) -> list[str]: ...

    def get(self, name: str) -> Pool | None:
        """None only where the cloud says that the cluster has no such pool."""

    def balancers(self, name: str) -> set[str]:
        """The load balancers that were attached to this pool by hand, and that follow its pods to no other."""

    def shape(self, machine_type: str, zone: str) -> Shape: ...

    def node_labels(self, changes: Changes) -> Mapping[str, str | None]:
        """How the labels of the cloud's own change with these settings. None removes one."""

    def copy_of(self, original: str, name: str, changes: Changes) -> Blueprint:
        """Changes nothing. The copy has the original's live size, and its marks but for those that name an owner."""

    def create(self, blueprint: Blueprint, size: int, marks: Mapping[str, str]) -> None:
        """With at least `size` machines, and these marks besides its own."""

    def resize(self, name: str, size: int) -> None:
        """To at least `size` machines."""

    def delete(self, name: str) -> None:
        """The cloud terminates its machines whatever runs on them."""


def owner_marked_by(key: str, value: str) -> str | None:
    key, value = key.lower(), value.lower()
    if value in ("false", "no"):
        return None
    clues = [key, value] if _NAMES_AN_OWNER.search(key) else [key]
    return next((owner for owner, sign in _OWNERS.items() if any(map(sign.search, clues))), None)


def marks_for_copy(original: Mapping[str, str], reserved: str) -> dict[str, str]:
    """`reserved` starts the keys that only the cloud may set."""
    return {
        key: value
        for key, value in original.items()
        if not key.startswith((reserved, OURS)) and not owner_marked_by(key, value)
    }


def differences(settings: Mapping[str, tuple[object, object]]) -> Iterator[str]:
    """Lines in the manner of a Terraform plan, for those settings whose two values differ."""
    changed = {name: pair for name, pair in settings.items() if pair[0] != pair[1]}
    for name, (before, after) in changed.items():
        yield f"~ {name:<{max(map(len, changed))}} = {before} -> {after}"
