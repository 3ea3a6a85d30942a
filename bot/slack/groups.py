"""Who is in each user group."""

import logging
import time

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bot.approvals.rules import Roster

log = logging.getLogger(__name__)

_FRESH_SECONDS = 60
_RETRY_SECONDS = 3


class Groups:
    def __init__(self, client: WebClient) -> None:
        self._client = client
        self._known: dict[str, tuple[float, frozenset[str]]] = {}
        self.unreadable: set[str] = set()
        """Groups that Slack would not list. They count as empty: an outage must not keep a leaver in."""

    def members(self, groups: set[str]) -> Roster:
        for group in groups:
            if group not in self._known or self._known[group][0] <= time.monotonic():
                self._fetch(group)
        return self.last_known(groups - self.unreadable)

    def any_has(self, groups: set[str], user: str) -> bool:
        """Slack lists only 20 groups a minute, so ask first where they last were, then what has not been listed."""
        known = self.last_known(groups)
        likeliest = sorted(groups, key=lambda group: (user not in known.get(group, ()), bool(known.get(group)), group))
        return any(user in self.members({group}).get(group, ()) for group in likeliest)

    def last_known(self, groups: set[str]) -> Roster:
        return {group: self._known[group][1] for group in groups if group in self._known}

    def _fetch(self, group: str) -> None:
        asked = time.monotonic()
        try:
            users = self._client.usergroups_users_list(usergroup=group)["users"]
        except (OSError, SlackClientError) as error:
            log.warning("cannot list user group %s: %s", group, " ".join(str(error).split()))
            self._known[group] = (time.monotonic() + _RETRY_SECONDS, frozenset())
            self.unreadable.add(group)
        else:
            self._known[group] = (asked + _FRESH_SECONDS, frozenset(users or ()))
            self.unreadable.discard(group)
