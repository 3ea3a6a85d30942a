"""The stand-in as tests and the demo hold it: a server on its own thread behind a synchronous face."""

import asyncio
import math
import threading
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, Self, TypeVar

from aiohttp import web

from bot.sandbox.slack import forms
from bot.sandbox.slack.delivery import Courier, Delivery
from bot.sandbox.slack.interactions import QUERY_TOO_SHORT, Interactions, find_button
from bot.sandbox.slack.markup import Json, visible_text
from bot.sandbox.slack.page import Page, own_page_only
from bot.sandbox.slack.refusal import Refused
from bot.sandbox.slack.traffic import Call, Fault, Traffic
from bot.sandbox.slack.webapi import WebApi
from bot.sandbox.slack.workspace import BOT_USER, Message, Person, Workspace

T = TypeVar("T")


class Slack:
    """A workspace with one app in it. `scopes` and `commands` are the app's manifest; None allows any."""

    def __init__(
        self,
        people: Iterable[Person] = (),
        groups: Mapping[str, Iterable[str]] | None = None,
        channels: Mapping[str, str] | None = None,
        scopes: Iterable[str] | None = None,
        commands: Mapping[str, tuple[str, str]] | None = None,
        hints: Sequence[str] = (),
        port: int = 0,
    ) -> None:
        channels = channels or {"C0OPS": "ops"}
        self._workspace = Workspace(
            people={person.id: person for person in people},
            groups={group: list(members) for group, members in (groups or {}).items()},
            channels=dict(channels),
            joined=set(channels),
            hints=list(hints),
            commands=None if commands is None else dict(commands),
        )
        self._port = port
        self._offered: dict[str, list[Json]] = {}  # the last suggestions, by modal
        self._traffic = Traffic()
        self._courier = Courier(self._workspace)
        self._interactions = Interactions(self._workspace, self._courier)
        api = WebApi(self._workspace, self._traffic, scopes, self._courier.socket_url)
        page = Page(self._workspace, self._interactions)
        app = web.Application(middlewares=[own_page_only], client_max_size=2**30)
        app.add_routes([*api.routes(), *self._courier.routes(), *page.routes()])
        app.on_shutdown.append(lambda _: self._courier.drop_sockets())
        self._app = app
        self.bot_token, self.app_token, self.signing_secret = api.bot_token, api.app_token, self._courier.signing_secret

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="slack-stand-in", daemon=True)
        self._thread.start()
        try:
            self._run(self._listen())
        except OSError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> None:
        self._runner = web.AppRunner(self._app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        self._workspace.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/"

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    @property
    def url(self) -> str:
        return self._workspace.url

    @property
    def api_url(self) -> str:
        return f"{self.url}api/"

    @property
    def request_url(self) -> str | None:
        """Where to send signed HTTP. None means Socket Mode."""
        return self._courier.request_url

    @request_url.setter
    def request_url(self, url: str | None) -> None:
        self._courier.request_url = url

    @property
    def connected(self) -> bool:
        return bool(self._courier.sockets)

    @property
    def groups(self) -> dict[str, list[str]]:
        return self._workspace.groups

    @property
    def joined(self) -> set[str]:
        return self._workspace.joined

    @property
    def hints(self) -> list[str]:
        """The commands that the page suggests."""
        return self._workspace.hints

    @property
    def calls(self) -> list[Call]:
        return self._traffic.calls.copy()

    def command(self, user: str, text: str, channel: str | None = None) -> Delivery:
        return self._run(self._interactions.command(user, text, channel or next(iter(self._workspace.channels))))

    def click(self, user: str, message: Message, label: str) -> Delivery:
        """Press a button on the message as it was when it was read, however it has changed since."""
        return self._run(self._interactions.click(user, message, *find_button(message.blocks, label)))

    def suggest(self, user: str, typed: str) -> list[str]:
        """Type in the open modal's select. Raises `Refused` if the app is silent or its options break a limit."""
        view = self._workspace.modal(user)
        self._offered[view["id"]] = []
        delivery = self._run(self._interactions.suggest(user, forms.first_select(view), typed))
        if delivery.error not in ("", QUERY_TOO_SHORT):
            raise Refused(delivery.error)
        self._offered[view["id"]] = delivery.body.get("options", [])
        return [forms.label(option) for option in self._offered[view["id"]]]

    def submit(self, user: str, text: str = "", *more: str, choose: str | None = None) -> Delivery:
        """Fill the text inputs in order, and the select with a label from the last suggestions."""
        view = self._workspace.modal(user)
        answers = forms.answers(view, [text, *more], choose, self._offered.get(view["id"], []))
        return self._run(self._interactions.submit(user, answers))

    def open_home(self, user: str) -> Delivery:
        """Returns at the ack, which Bolt sends before its listener publishes anything."""
        return self._run(self._interactions.open_home(user))

    def home(self, user: str) -> str | None:
        view = self._workspace.homes.get(user)
        return visible_text(view["blocks"]) if view else None

    def click_home(self, user: str, label: str) -> Delivery:
        view = self._workspace.homes.get(user)
        if not view:
            raise LookupError(f"no Home tab has been published for {user}")
        return self._run(self._interactions.click_home(user, view, *find_button(view["blocks"], label)))

    def deliver(self, payload: Json, signing_secret: str | None = None, timestamp: float | None = None) -> Delivery:
        """Send a payload again. The secret and the timestamp matter only over HTTP."""
        return self._run(self._interactions.deliver(payload, signing_secret, timestamp))

    def modal(self, user: str) -> Json | None:
        return deepcopy(self._workspace.modals.get(user))

    def message(self, ts: str) -> Message:
        return deepcopy(self._workspace.messages[ts])

    def messages(self, channel: str | None = None) -> list[Message]:
        return [each for each in self._said(None) if not each.thread_ts and channel in (None, each.channel)]

    def thread(self, ts: str) -> list[Message]:
        return [each for each in self._said(None) if each.thread_ts == ts]

    def ephemerals(self, user: str) -> list[Message]:
        return self._said(user)

    def _said(self, only_for: str | None) -> list[Message]:
        return deepcopy(
            [each for each in self._workspace.history() if (each.author, each.only_for) == (BOT_USER, only_for)]
        )

    def fail(self, method: str = "*", status: int = 500, error: str | None = None, times: int | None = None) -> None:
        """Answer with an HTTP status, or with `ok: false` if `error` is given, `times` times or until `recover`."""
        self._traffic.faults.append(Fault(method, status, error, math.inf if times is None else times))

    def recover(self) -> None:
        self._traffic.faults.clear()

    def drop_sockets(self) -> None:
        self._run(self._courier.drop_sockets())
