"""The Bolt app. A listener commits what arrived and acknowledges it, or answers from the ledger."""

import logging
import re
from collections.abc import Callable
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot.approvals.mail import Inbox
from bot.slack.blocks import Block

_ANY = re.compile("")
# What the desk reads. A click also carries the whole card, and every payload a verification token.
_KEPT = ("type", "command", "text", "user_id", "channel_id", "trigger_id", "response_url", "user", "actions", "view")


def make_app(
    inbox: Inbox, client: WebClient, signing_secret: str | None, options: Callable[[dict[str, Any]], list[Block]]
) -> App:
    """Without a signing secret the app serves Socket Mode only, where the connection itself is the proof."""
    quiet = logging.getLogger("slack_bolt")
    quiet.setLevel(logging.ERROR)
    app = App(
        client=client,
        logger=quiet,
        signing_secret=signing_secret,
        request_verification_enabled=signing_secret is not None,
        token_verification_enabled=False,
        # Bolt's own would call Slack before the first acknowledgement.
        authorize=lambda enterprise_id, team_id: AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id),
        ignoring_self_events_enabled=False,
        process_before_response=True,
    )

    def receive(body: dict[str, Any], ack: Ack) -> None:
        clicked_in = {"channel_id": body["channel"]["id"]} if body.get("channel") else {}
        inbox.add(body["trigger_id"], {key: body[key] for key in _KEPT if key in body} | clicked_in)
        ack()

    def home_opened(body: dict[str, Any]) -> None:
        if body["event"].get("tab") == "home":
            inbox.add(body["event_id"], {"event": {"user": body["event"]["user"]}})

    app.event("app_home_opened")(home_opened)
    app.options(_ANY)(lambda ack, body: ack(options=options(body)))
    app.command(_ANY)(receive)
    app.action(_ANY)(receive)
    app.view(_ANY)(receive)
    return app
