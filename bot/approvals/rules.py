"""Who may do what, how many keys it takes, and whose turn it is. Pure functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.approvals.tickets import State, Ticket
from bot.config import Access, Config
from bot.model import Control

Roster = Mapping[str, frozenset[str]]
"""The members of each user group. One that could not be read is left out."""


@dataclass(frozen=True)
class Policy:
    """The access rules of every target that a request touches. A person must satisfy them all."""

    accesses: tuple[Access, ...]
    asked: tuple[Access, ...]
    """Those of the request's own target, which decide who may ask, and where."""
    roster: Roster = field(default_factory=dict)

    @classmethod
    def of(cls, config: Config, targets: Sequence[str]) -> "Policy":
        def accesses(names: Sequence[str]) -> tuple[Access, ...]:
            return tuple(dict.fromkeys(config.access_to(one) for name in names for one in config.matching(name)))

        return cls(accesses(targets), accesses(targets[:1]))

    @property
    def groups(self) -> set[str]:
        return {id for access in self.accesses for id in access.requesters + access.approvers if id.startswith("S")}

    @property
    def approvers(self) -> list[str]:
        """Users and groups, as the config names them."""
        return list(dict.fromkeys(id for access in self.accesses for id in access.approvers))

    def may_request(self, user: str) -> bool:
        return all(self._among(user, access.requesters) for access in self.asked)

    def may_approve(self, user: str) -> bool:
        return all(self._among(user, access.approvers) for access in self.accesses)

    def may_steer(self, user: str) -> bool:
        """Stopping is the safe direction, so anyone trusted with any of the targets may."""
        return any(self._among(user, access.requesters + access.approvers) for access in self.accesses)

    def allows_channel(self, channel: str) -> bool:
        return all(access.channels is None or channel in access.channels for access in self.asked)

    def _among(self, user: str, ids: Sequence[str]) -> bool:
        return any(user == id or user in self.roster.get(id, ()) for id in ids)


def keys_needed(ticket: Ticket, policy: Policy) -> int:
    destructive = ticket.terms is None or ticket.terms.destructive
    usual = max(max(access.keys, access.destructive_keys if destructive else 1) for access in policy.accesses)
    return usual + bool(ticket.frozen)


def holds_key(user: str, ticket: Ticket, policy: Policy) -> bool:
    return policy.may_approve(user) or (user == ticket.requester and policy.may_request(user))


def has_enough_keys(ticket: Ticket, policy: Policy) -> bool:
    """Only the requester and approvers hold keys, so any two different holders include an independent approver.

    A key stops counting when its holder loses access.
    """
    holders = {key.user for key in ticket.keys if holds_key(key.user, ticket, policy)}
    return len(holders) >= keys_needed(ticket, policy)


def controls_offered(ticket: Ticket) -> tuple[Control, ...]:
    """The control buttons that work now. `RUN` is Resume."""
    if ticket.state in (State.QUEUED, State.PREVIEWING, State.APPROVED):
        return () if ticket.control is Control.STOP else (Control.STOP,)
    if ticket.state is not State.RUNNING or ticket.terms is None:
        return ()
    supported = ticket.terms.controls
    if ticket.progress and ticket.progress.controls is not None:
        supported = ticket.progress.controls
    ways_out = tuple(control for control in (Control.STOP, Control.ROLL_BACK) if control in supported)
    if ticket.held or ticket.control is Control.PAUSE:
        return (Control.RUN, *ways_out)
    if ticket.control is Control.RUN:
        return ((Control.PAUSE,) if Control.PAUSE in supported else ()) + ways_out
    return (Control.STOP,) if ticket.control is Control.ROLL_BACK and Control.STOP in supported else ()


def blockers(line: Sequence[Ticket], held: Mapping[str, int]) -> dict[int, int | None]:
    """For each ticket in line, oldest first, the ticket it must wait for, or None if it may start.

    A waiting ticket reserves its locks, so that one wanting several is not overtaken for ever.
    """
    taken = dict(held)
    result: dict[int, int | None] = {}
    for ticket in sorted(line, key=lambda ticket: ticket.id):
        result[ticket.id] = next((taken[lock] for lock in ticket.locks if lock in taken), None)
        for lock in ticket.locks:
            taken.setdefault(lock, ticket.id)
    return result
