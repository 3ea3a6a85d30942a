"""Everything a person can ask for, authorised and recorded in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from bot.approvals import rules
from bot.approvals.course import Course
from bot.approvals.freezes import EVERYTHING, Freeze
from bot.approvals.rules import Policy, Roster
from bot.approvals.tickets import OPEN, Key, State, Ticket
from bot.model import Control, Problem, Receipt, Request
from bot.wording import code

MOST_OPEN_REQUESTS = 100

_WHY_CLOSED = {
    State.APPROVED: "It already has its keys.",
    State.RUNNING: "It already has its keys, and is running.",
    State.LAPSED: "It has lapsed. Run the command again for a fresh card.",
    State.SUPERSEDED: "A newer card has superseded it.",
    State.OUTDATED: "It is out of date, and a newer card has taken its place.",
    State.REJECTED: "It was rejected.",
}


class Refused(Problem):
    """`ask` names the users, groups or channels that would be allowed; they complete the last sentence."""

    def __init__(self, text: str, ask: Iterable[str] = ()) -> None:
        super().__init__(text)
        self.ask = tuple(ask)


class UserGroups(Protocol):
    def members(self, groups: set[str]) -> Roster: ...

    def any_has(self, groups: set[str], user: str) -> bool: ...


class Gate:
    def __init__(self, course: Course, groups: UserGroups) -> None:
        self._course = course
        self._ledger = course.ledger
        self._config = course.config
        self._groups = groups

    def policy(self, targets: Sequence[str]) -> Policy:
        """May ask Slack, so never call it inside a transaction."""
        return self._with_roster(Policy.of(self._config, targets))

    def _with_roster(self, policy: Policy) -> Policy:
        return replace(policy, roster=self._groups.members(policy.groups))

    def knows(self, user: str) -> bool:
        by_name = Policy.of(self._config, self._config.targets)
        return by_name.may_steer(user) or self._groups.any_has(by_name.groups, user)

    def admit(self, user: str) -> None:
        """Refuse someone whom no target names, before an error message tells them what the targets are."""
        if not self.knows(user):
            with self._deciding(None, user):
                shared = self._config.access
                raise _refusal("You are not on secondkey's `access` list.", "To be added, ask", shared.approvers)

    def submit(self, request: Request, command: str, text: str, user: str, channel: str, delivery: str) -> Ticket:
        policy = self.policy([request.target])
        with self._deciding(request.target, user, f"{command} {text}: "):
            if earlier := self._ledger.delivered(delivery):
                return earlier
            kind, _, name = request.target.partition(":")
            access, name = policy.asked[0], f"every {kind}" if name == "*" else code(name)
            if not policy.may_request(user):
                raise _refusal(f"You are not a requester for {name}.", "Those who are:", access.requesters)
            if not policy.allows_channel(channel):
                raise _refusal(f"Requests for {name} are not taken in this channel.", "Use", access.channels or ())
            if sum(ticket.requester == user for ticket in self._ledger.in_state(*OPEN)) >= MOST_OPEN_REQUESTS:
                raise Refused(f"You have {MOST_OPEN_REQUESTS} requests open, which is the limit. Close some first.")
            ticket = self._course.open(request, command, text, user, channel, delivery)
            self._course.supersede_others(ticket)
            return ticket

    def turn_key(self, uid: str, user: str) -> None:
        with self._on_card(uid, user) as (ticket, policy):
            self._check_keyholder(ticket, user, policy)
            if self._config.read_only:
                raise Refused("secondkey is read-only, so nothing can be approved. That is `read_only` in its config.")
            if all(key.user != user for key in ticket.keys):
                ticket = self._course.change(
                    ticket, keys=(*self._standing_keys(ticket, policy), Key(user, self._course.clock()))
                )
                assert ticket.terms
                self._course.record(ticket, user, "key", f"digest {ticket.terms.digest}")
            elif not rules.has_enough_keys(ticket, policy):  # enough after a thaw, which starts nothing by itself
                others = [id for id in policy.approvers if id != user]
                raise _refusal(
                    "Your key is already in. The next must come from someone else.", "Who can approve:", others
                )
            if rules.has_enough_keys(ticket, policy):
                self._course.change(ticket, state=State.APPROVED)
                self._course.record(ticket, user, "approved", " ".join(key.user for key in ticket.keys))

    def _standing_keys(self, ticket: Ticket, policy: Policy) -> list[Key]:
        """Less those whose holders have lost access. One that cannot be checked now is kept, but not counted."""
        certain = policy.groups <= policy.roster.keys()
        void = [key for key in ticket.keys if certain and not rules.holds_key(key.user, ticket, policy)]
        for key in void:
            self._course.record(ticket, key.user, "key_void", "no longer has access")
        return [key for key in ticket.keys if key not in void]

    def check_may_reject(self, uid: str, user: str) -> Ticket:
        with self._on_card(uid, user) as (ticket, policy):
            self._check_keyholder(ticket, user, policy)
            return ticket

    def reject(self, uid: str, user: str, reason: str) -> None:
        with self._on_card(uid, user) as (ticket, policy):
            # The last key may have turned while the reason was being typed.
            self._check_keyholder(ticket, user, policy, also=State.APPROVED)
            self._course.end(ticket, State.REJECTED, user, Receipt("stopped", reason))

    def steer(self, uid: str, user: str, control: Control) -> None:
        with self._on_card(uid, user) as (ticket, policy):
            if not policy.may_steer(user):
                raise _refusal("Only a requester or an approver can do that.", "Who can approve:", policy.approvers)
            if control not in rules.controls_offered(ticket):
                raise Refused("That button no longer applies. The card will show where the job stands.")
            if control is Control.STOP:
                self._course.halt(ticket, State.STOPPED, user)
            else:
                self._course.press(ticket, control, user)

    def freeze(self, targets: Sequence[str], user: str, reason: str) -> None:
        """No targets means everything."""
        policies = [self.policy([target]) for target in targets] or [self.policy(self._config.targets)]
        with self._deciding(None, user):
            for policy in (policy for policy in policies if not policy.may_steer(user)):
                raise _refusal("Only a requester or an approver can freeze that.", "Who can approve:", policy.approvers)
            for target in targets or [EVERYTHING]:
                self._ledger.freezes.add(Freeze(target, reason, user, self._course.clock()))
                self._course.record(target, user, "freeze", f"{target}: {reason}")

    def thaw(self, targets: Sequence[str], user: str, reason: str) -> None:
        """No targets lifts every freeze that this person may lift."""
        frozen = [freeze.target for freeze in self._ledger.freezes.all()]
        asked = {target: self._who_thaws(target) for target in frozen if not targets or target in targets}
        with self._deciding(None, user):
            if not asked:
                raise Problem(
                    "Everything is frozen as one, so thaw `all`." if EVERYTHING in frozen else "Nobody has frozen that."
                )
            lifted = [target for target, policy in asked.items() if policy.may_approve(user)]
            if not lifted:
                approvers = dict.fromkeys(id for policy in asked.values() for id in policy.approvers)
                raise _refusal("Only an approver can lift a freeze.", "Who can:", list(approvers))
            for target in lifted:
                self._ledger.freezes.remove(target)
                self._course.record(target, user, "thaw", f"{target}: {reason}")

    def _who_thaws(self, target: str) -> Policy:
        """Its own approvers, or else the shared ones, or else those of every target."""
        own = Policy.of(self._config, [target])
        shared = Policy((self._config.access,), ())
        everyone = Policy.of(self._config, self._config.targets)
        return self._with_roster(own if own.approvers else shared if shared.approvers else everyone)

    def _check_keyholder(self, ticket: Ticket, user: str, policy: Policy, also: State = State.WAITING) -> None:
        if not rules.holds_key(user, ticket, policy):
            raise _refusal(
                f"You hold no key for {code(ticket.request.subject)}: only its requester and approvers do.",
                "Who can approve:",
                policy.approvers,
            )
        if ticket.state not in (State.WAITING, also):
            why = _WHY_CLOSED.get(ticket.state, "It has ended.")
            raise Refused(f"This card is not waiting for a key. {why}")

    @contextmanager
    def _on_card(self, uid: str, user: str) -> Iterator[tuple[Ticket, Policy]]:
        found = self._ledger.find(uid)
        if found is None:
            raise Refused("I have no record of this card. Run the command again.")
        policy = self.policy(found.targets)
        with self._ledger.transaction():
            self._course.advance()  # so that an overdue card lapses first, even if this press is then refused
        with self._deciding(found, user):
            ticket = self._ledger.ticket(found.id)
            if not set(ticket.targets) <= set(found.targets):
                raise Refused("The card has just changed. Read it and press again.")
            yield ticket, policy

    @contextmanager
    def _deciding(self, about: Ticket | str | None, user: str, typed: str = "") -> Iterator[None]:
        try:
            with self._ledger.transaction():
                yield
                self._course.advance()
        except Refused as refusal:
            self._course.record(about, user, "refused", " ".join((typed + refusal.text, *refusal.ask)))
            raise


def _refusal(why: str, lead: str, ask: Sequence[str]) -> Refused:
    return Refused(f"{why} {lead}", ask) if ask else Refused(f"{why} The config names no other.")
