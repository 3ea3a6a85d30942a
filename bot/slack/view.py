"""What a card or thread message is drawn from, and what drawing it gives."""

from dataclasses import dataclass

from bot.approvals.rules import Policy, keys_needed
from bot.approvals.tickets import OPEN, State, Ticket
from bot.config import Config
from bot.model import Offer, Preview
from bot.slack.blocks import Block

_WORTH_REPEATING = (State.LAPSED, State.FAILED, State.STOPPED, State.INTERRUPTED)


@dataclass(frozen=True)
class Workspace:
    team: str
    enterprise: str | None
    url: str

    def is_outsider(self, user: dict[str, str]) -> bool:
        """Someone from another company, in a shared channel. Across an Enterprise Grid, team ids prove nothing."""
        return not self.enterprise and user.get("team_id", self.team) != self.team

    def link(self, channel: str, ts: str) -> str:
        return f"{self.url}archives/{channel}/p{ts.replace('.', '')}"


@dataclass(frozen=True)
class Drawing:
    text: str
    """What a notification shows, and all that is posted if Slack refuses the blocks."""
    blocks: list[Block]
    overflows: bool = False


@dataclass(frozen=True)
class View:
    ticket: Ticket
    preview: Preview | None
    config: Config
    now: float
    blocker: Ticket | None = None

    @property
    def policy(self) -> Policy:
        return Policy.of(self.config, self.ticket.targets)

    @property
    def keys_needed(self) -> int:
        return keys_needed(self.ticket, self.policy)

    @property
    def other_approvers(self) -> list[str]:
        """Those whose key would be a new, independent one."""
        spent = {self.ticket.requester, *(key.user for key in self.ticket.keys)}
        return [id for id in self.policy.approvers if id not in spent]

    @property
    def elapsed(self) -> float:
        return (self.ticket.ended_at or self.now) - (self.ticket.started_at or self.ticket.created_at)

    @property
    def offers(self) -> tuple[Offer, ...]:
        ticket = self.ticket
        if self.preview and ticket.state in (State.WAITING, State.SHOWN):
            return self.preview.offers
        if ticket.state in OPEN:
            return ()
        offers = ticket.receipt.offers if ticket.receipt else ()
        if ticket.state in _WORTH_REPEATING and all(offer.label != ticket.request.again for offer in offers):
            return (*offers, Offer(ticket.request.again, ticket.request.command, ticket.text))
        return offers
