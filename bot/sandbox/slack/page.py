"""The routes behind the page that looks like a Slack channel."""

from dataclasses import asdict, replace
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.sandbox.slack.delivery import Delivery
from bot.sandbox.slack.interactions import Interactions
from bot.sandbox.slack.markup import Json
from bot.sandbox.slack.workspace import BOT_USER, Message, Workspace

STATIC = Path(__file__).parent / "static"


@web.middleware
async def own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The page can act as anyone, so no other site may reach it: not directly, by DNS rebinding, or in a frame."""
    origin = f"http://{request.host}"
    foreign_host = request.host.partition(":")[0] not in ("127.0.0.1", "localhost")
    foreign_site = request.path != "/" and request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign_host or foreign_site or request.headers.get("Origin", origin) != origin:
        raise web.HTTPForbidden(text="This stand-in answers only its own page, on loopback.")
    response = await handler(request)
    if not response.prepared:
        response.headers["Content-Security-Policy"] = "default-src 'self'; img-src data:; frame-ancestors 'none'"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-cache"
    return response


class Page:
    def __init__(self, workspace: Workspace, interactions: Interactions) -> None:
        self._workspace, self._interactions = workspace, interactions

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get(r"/archives/{channel}/{message:p\d+}", self._index),
            web.static("/static", STATIC),
            web.get("/page/workspace", self._describe),
            web.get("/page/view", self._view),
            web.get(r"/page/file/{ts}/{index:\d+}", self._file),
            web.post("/page/{deed:command|click|open_home|click_home|suggest|submit|dismiss}", self._act),
        ]

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _describe(self, _: web.Request) -> web.Response:
        workspace = self._workspace
        people = {user: asdict(person) for user, person in workspace.people.items()}
        commands = workspace.commands or {}
        return web.json_response(
            {
                "url": workspace.url,
                "people": people,
                "bot": BOT_USER,
                "channels": workspace.channels,
                "commands": commands,
            }
        )

    async def _view(self, request: web.Request) -> web.Response:
        user = request.query.get("user", "")
        messages = [_shown(message) for message in self._workspace.history() if message.only_for in (None, user)]
        modal, home = self._workspace.modals.get(user), self._workspace.homes.get(user)
        return web.json_response({"messages": messages, "modal": modal, "home": home, "hints": self._workspace.hints})

    async def _file(self, request: web.Request) -> web.Response:
        try:
            file = self._workspace.messages[request.match_info["ts"]].files[int(request.match_info["index"])]
        except LookupError:
            raise web.HTTPNotFound from None
        return web.Response(text=file.content)

    async def _act(self, request: web.Request) -> web.Response:
        # A plain form on another site cannot send this type.
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType
        try:
            delivery = await self._perform(request.match_info["deed"], await request.json())
        except (LookupError, ValueError):
            return web.json_response({"error": "no_longer_there"}, status=400)
        options = None if delivery.error else delivery.body.get("options")
        return web.json_response({"error": delivery.error, "errors": delivery.body.get("errors"), "options": options})

    async def _perform(self, deed: str, said: Json) -> Delivery:
        user = self._workspace.people[said["user"]].id
        match deed:
            case "command":
                return await self._interactions.command(user, said["text"], said["channel"])
            case "click":
                # The blocks as the page drew them: a click must never land on a button that has since replaced it.
                seen = replace(self._workspace.messages[said["ts"]], blocks=said["blocks"])
                return await self._interactions.click(user, seen, said["block"], said["button"])
            case "open_home":
                return await self._interactions.open_home(user)
            case "click_home":
                view = self._workspace.homes[user] | {"blocks": said["blocks"]}
                return await self._interactions.click_home(user, view, said["block"], said["button"])
            case "suggest":
                return await self._interactions.suggest(user, said["field"], said["typed"])
            case "submit":
                return await self._interactions.submit(user, said["answers"])
            case _:
                self._workspace.modals.pop(user, None)
                return Delivery({})


def _shown(message: Message) -> Json:
    return message.as_json() | {
        "channel": message.channel,
        "private": bool(message.only_for),
        "broadcast": message.broadcast,
        "files": [
            {"name": each.name, "title": each.title, "lines": len(each.content.splitlines())} for each in message.files
        ],
    }
