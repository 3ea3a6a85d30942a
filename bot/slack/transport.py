"""The connection to Slack: Socket Mode, or signed HTTP."""

import logging
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import proxy_bypass
from wsgiref.types import WSGIApplication

from slack_bolt import App
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from bot.model import Problem
from bot.slack.view import Workspace

log = logging.getLogger(__name__)

_BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}


@dataclass(frozen=True)
class Transport:
    bot_token: str = field(repr=False)
    app_token: str | None = field(repr=False)
    signing_secret: str | None = field(repr=False)
    api_url: str
    listen: str | None
    """None in Socket Mode with no `PORT`."""

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Transport":
        given = {name: value.strip() for name, value in environment.items() if value.strip()}
        if "SLACK_BOT_TOKEN" not in given:
            raise Problem("SLACK_BOT_TOKEN is not set. It is the xoxb- token on the app's OAuth & Permissions page.")
        for name, prefix in (("SLACK_BOT_TOKEN", "xoxb-"), ("SLACK_APP_TOKEN", "xapp-")):
            if name in given and not re.fullmatch(rf"(xoxe\.)?{prefix}[\w.-]+", given[name], re.ASCII):
                raise Problem(f"{name} is not a whole {prefix} token. Copy it again from the app's settings.")
        app_token = given.get("SLACK_APP_TOKEN")
        if not app_token and "SLACK_SIGNING_SECRET" not in given:
            raise Problem("Set SLACK_APP_TOKEN (xapp-) for Socket Mode, or SLACK_SIGNING_SECRET and PORT for HTTP.")
        return cls(
            given["SLACK_BOT_TOKEN"],
            app_token,
            None if app_token else given["SLACK_SIGNING_SECRET"],
            given.get("SLACK_API_URL", WebClient.BASE_URL).rstrip("/") + "/",
            f"{given.get('SECONDKEY_HOST', '0.0.0.0')}:{given.get('PORT', '3000')}"
            if "PORT" in given or not app_token
            else None,
        )

    def client(self, timeout: int = 15) -> WebClient:
        # The SDK would repeat a post whose connection dropped. Whether to try again is the caller's decision.
        return WebClient(self.bot_token, self.api_url, timeout, retry_handlers=[])

    def workspace(self) -> Workspace:
        """Waits for as long as Slack is down."""
        while True:
            try:
                identity = self.client().auth_test()
                return Workspace(str(identity["team_id"]), identity.get("enterprise_id"), str(identity["url"]))
            except (OSError, SlackClientError) as error:
                _wait_unless_refused(error, "SLACK_BOT_TOKEN")

    def open(self, app: App, in_front: Callable[[WSGIApplication | None], WSGIApplication]) -> None:
        """`in_front` adds the routes that are not Slack's."""
        if self.listen:
            self._serve(in_front(None if self.app_token else SlackRequestHandler(app)), self.listen)
        if self.app_token:
            self._connect(app, self.app_token)
        else:
            log.info("listening for Slack on %s at /slack/events", self.listen)

    def _connect(self, app: App, token: str) -> None:
        from slack_bolt.adapter.socket_mode import SocketModeHandler

        handler = SocketModeHandler(app, token)
        if proxy_bypass(urlsplit(self.api_url).netloc):  # the SDK's socket reads HTTPS_PROXY but not NO_PROXY
            handler.client.proxy = None
        while True:
            try:
                handler.client.connect()
                if handler.client.is_connected():  # if not, it logs why and keeps trying
                    log.info("connected to Slack by Socket Mode")
                return
            except (OSError, SlackClientError) as error:
                _wait_unless_refused(error, "SLACK_APP_TOKEN")

    def _serve(self, routes: WSGIApplication, address: str) -> None:
        from waitress.server import create_server

        try:
            server = create_server(routes, listen=address, threads=32, max_request_body_size=2**20)
        except (OSError, ValueError) as error:
            raise Problem(f"Cannot listen on {address}: {error}. Check PORT.") from None
        threading.Thread(target=server.run, name="http", daemon=True).start()


def _wait_unless_refused(error: Exception, variable: str) -> None:
    if isinstance(error, SlackApiError) and error.response.status_code == 200:
        name = error.response.get("error")
        if name in _BAD_TOKEN:
            raise Problem(f"Slack refused {variable}: {name}. Copy it again from the app's settings.") from None
        if name == "missing_scope":
            raise Problem(f"{variable} lacks the scope connections:write. Make a new one that has it.") from None
    log.warning("Slack is out of reach (%s); trying again", type(error).__name__)
    time.sleep(2)
