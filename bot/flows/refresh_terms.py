"""What a refresh was asked to do, and what its keys approve."""

import re

from msgspec import Struct

from bot.clouds.groups import Order, Template
from bot.config import Config
from bot.model import Offer

COMMANDS = {"aws": "refresh-asg", "gcp": "refresh-mig"}
_PLAIN = r"[A-Za-z0-9]([\w./-]*[A-Za-z0-9])?"
"""A name that needs no quotes. A final full stop, or underscores round it, would be taken for typography."""


class Asked(Struct, frozen=True):
    """A request's arguments."""

    account: str
    group: str
    surge: str | None = None
    """A number of instances, or a percentage."""
    everything: bool = False
    version: str | None = None
    checkpoints: tuple[int, ...] = ()
    bake: int | None = None
    alarms: tuple[str, ...] = ()


class Terms(Struct, frozen=True, kw_only=True):
    """A preview's payload."""

    account: str
    group: str
    goal: tuple[Template, ...]
    patience: float
    """How long it may get nowhere before it pauses."""
    order: Order = Order()
    total: int = 0
    previous: Template | None = None
    """Where Roll back leads."""
    also: frozenset[str] = frozenset()
    """Instances to replace although they are not stale."""
    by_hand: bool = False
    in_place: bool = False
    blind: bool = False
    """Nothing says when a new instance serves, so its warm-up is waited out."""
    plain: Order = Order()
    """With no frills: for going back, and for warm instances."""
    cluster: str | None = None
    consent: tuple[str, ...] = ()


def typed(account: str, group: str) -> str:
    quoted = '"' + group.replace('"', '\\"') + '"'
    return f"{account} {group if re.fullmatch(_PLAIN, group) else quoted}"


def refresh_offer(config: Config, label: str, account: str, group: str, version: str | None = None) -> Offer:
    text = typed(account, group) + (f" version={version}" if version else "")
    return Offer(label, COMMANDS[config.accounts[account].provider], text)
