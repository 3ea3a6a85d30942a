"""Answers that only one person sees. They go out on their own threads, so that a slow Slack holds up no click."""

import logging
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.webhook import WebhookClient

from bot.slack.blocks import Block, section
from bot.wording import code

log = logging.getLogger(__name__)


class Replies:
    def __init__(self, client: WebClient) -> None:
        self._client = client
        self._threads = ThreadPoolExecutor(8, "reply")
        self._askers: OrderedDict[str, dict[str, Any]] = OrderedDict()

    def whisper(self, to: dict[str, Any], blocks: list[Block], aloud: bool = False) -> None:
        text, audience = blocks[0]["text"]["text"], "in_channel" if aloud else "ephemeral"

        def attempt() -> None:
            if url := to.get("response_url"):  # works even where the bot is not in the channel, but only for a while
                hook = WebhookClient(url, ssl=self._client.ssl, retry_handlers=[RateLimitErrorRetryHandler()])
                reply = hook.send(text=text, blocks=blocks, response_type=audience, replace_original=False)
                if reply.status_code == 200:
                    return
                log.warning("Slack refused a reply: HTTP %d", reply.status_code)
            if channel := to.get("channel_id"):
                user = to.get("user_id") or to["user"]["id"]
                self._client.chat_postEphemeral(channel=channel, user=user, text=text, blocks=blocks)

        self._later(attempt)

    def open_form(self, to: dict[str, Any], form: Block) -> None:
        def attempt() -> None:
            try:
                self._client.views_open(trigger_id=to["trigger_id"], view=form)
            except (OSError, SlackClientError):
                self.whisper(to, [section("Slack would not open the form, so nothing has happened. Try again.")])
                raise

        self._later(attempt)

    def publish_home(self, user: str, view: Block) -> None:
        self._later(lambda: self._client.views_publish(user_id=user, view=view))

    def expect_card(self, delivery: str, asker: dict[str, Any]) -> None:
        self._askers[delivery] = asker
        if len(self._askers) > 1000:
            self._askers.popitem(last=False)

    def cannot_post(self, delivery: str | None, error: str) -> None:
        if delivery and (asker := self._askers.get(delivery)):
            why = f"I cannot post in this channel ({code(error)}), so nothing was changed."
            self.whisper(asker, [section(f"{why} Add me with `/invite @secondkey`, then run the command again.")])

    def _later(self, call: Callable[[], object]) -> None:
        def attempt() -> None:
            try:
                call()
            except Exception as error:
                log.warning("a private reply did not reach Slack: %s", " ".join(str(error).split()))

        self._threads.submit(attempt)
