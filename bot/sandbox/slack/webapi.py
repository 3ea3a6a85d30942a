"""The calls that an app makes: the Web API, file uploads and `response_url`."""

import json
import secrets
import time
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from bot.sandbox.slack.markup import Json
from bot.sandbox.slack.refusal import Refused
from bot.sandbox.slack.traffic import Call, Traffic
from bot.sandbox.slack.workspace import BOT, BOT_USER, TEAM, File, Ticket, Workspace, new_id


class WebApi:
    def __init__(
        self, workspace: Workspace, traffic: Traffic, scopes: Iterable[str] | None, socket_url: Callable[[], str]
    ) -> None:
        self.bot_token = f"xoxb-{secrets.token_hex(16)}"
        self.app_token = f"xapp-{secrets.token_hex(16)}"
        self._workspace, self._traffic = workspace, traffic
        self._file_names: dict[str, str] = {}
        self._uploads: dict[str, str] = {}
        self._methods: dict[str, tuple[str | None, Callable[[Json], Json]]] = {
            "auth.test": (None, self._identify),
            "apps.connections.open": (None, lambda _: {"url": socket_url()}),
            "chat.postMessage": ("chat:write", self._post),
            "chat.update": ("chat:write", self._update),
            "chat.postEphemeral": ("chat:write", self._post_ephemeral),
            "views.open": (None, self._open_view),
            "views.publish": (None, self._publish_view),
            "usergroups.users.list": ("usergroups:read", self._list_group),
            "files.getUploadURLExternal": ("files:write", self._begin_upload),
            "files.completeUploadExternal": ("files:write", self._complete_upload),
        }
        every_scope = {"commands", *(scope for scope, _ in self._methods.values() if scope)}
        self._scopes = every_scope if scopes is None else set(scopes)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._on_method),
            web.post("/upload/{file}", self._on_upload),
            web.post("/respond/{ticket}", self._on_response),
        ]

    async def _serve(self, request: web.Request, method: str, handle: Callable[[str], Json]) -> web.Response:
        body = (await request.read()).decode(errors="replace")
        error = ""
        try:
            self._traffic.raise_fault(method)
            return web.json_response({"ok": True, **handle(body)})
        except Refused as refused:
            error = refused.error
            return web.json_response(
                {"ok": False, "error": error, "response_metadata": {"messages": refused.details}},
                status=refused.status,
                headers={"Retry-After": str(refused.retry_after)} if refused.status == 429 else None,
            )
        finally:
            self._traffic.calls.append(Call(method, time.time(), request.query_string + body, error))

    async def _on_method(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]

        def handle(body: str) -> Json:
            if method not in self._methods:
                raise Refused("unknown_method")
            scope, act = self._methods[method]
            arguments = _arguments(request, body)
            token = request.headers.get("Authorization", "").removeprefix("Bearer ") or arguments.get("token")
            self._authorise(method, token, scope)
            self._traffic.admit(method, arguments.get("channel", ""))
            try:
                return act(arguments)
            except KeyError as missing:
                raise Refused("invalid_arguments", f"[ERROR] missing required field: {missing}") from None

        response = await self._serve(request, method, handle)
        if method == "auth.test":
            response.headers["x-oauth-scopes"] = ",".join(sorted(self._scopes))
        return response

    async def _on_upload(self, request: web.Request) -> web.Response:
        def handle(body: str) -> Json:
            if request.match_info["file"] not in self._file_names:
                raise Refused("file_not_found", status=404)
            self._uploads[request.match_info["file"]] = body
            return {}

        return await self._serve(request, "upload", handle)

    async def _on_response(self, request: web.Request) -> web.Response:
        def handle(body: str) -> Json:
            try:
                ticket = _spend(self._workspace.response_urls, request.match_info["ticket"], "used_url", "expired_url")
                self._workspace.answer(ticket, _decode(body))
            except Refused as refused:
                # Unlike the Web API, webhooks fail with an HTTP status.
                refused.status = 404 if refused.error.endswith("_url") else 400
                raise
            return {}

        return await self._serve(request, "response_url", handle)

    def _authorise(self, method: str, token: str | None, scope: str | None) -> None:
        if token not in (self.bot_token, self.app_token):
            raise Refused("invalid_auth" if token else "not_authed")
        if (token == self.app_token) != (method == "apps.connections.open"):
            raise Refused("not_allowed_token_type")
        if scope and scope not in self._scopes:
            raise Refused("missing_scope", f"needed: {scope}")

    def _identify(self, _: Json) -> Json:
        team = {"url": self._workspace.url, "team": "Acme", "team_id": TEAM}
        return team | {"user": "secondkey", "user_id": BOT_USER, "bot_id": BOT}

    def _post(self, arguments: Json) -> Json:
        self._workspace.check_member(arguments["channel"])
        message = self._workspace.post(arguments["channel"], arguments)
        return {"channel": message.channel, "ts": message.ts, "message": message.as_json()}

    def _update(self, arguments: Json) -> Json:
        self._workspace.check_member(arguments["channel"])
        old = self._workspace.public_message(arguments["channel"], arguments["ts"], "message_not_found")
        # Leaving `blocks` out keeps the old ones, buttons and all.
        message = self._workspace.edit(old, arguments.get("text", ""), arguments.get("blocks", old.blocks))
        return {"channel": message.channel, "ts": message.ts, "message": message.as_json()}

    def _post_ephemeral(self, arguments: Json) -> Json:
        self._workspace.check_member(arguments["channel"])
        return {"message_ts": self._workspace.post(arguments["channel"], arguments, arguments["user"]).ts}

    def _open_view(self, arguments: Json) -> Json:
        ticket = _spend(self._workspace.triggers, arguments["trigger_id"], "exchanged_trigger_id", "expired_trigger_id")
        return {"view": self._workspace.open_modal(ticket.user, arguments["view"])}

    def _publish_view(self, arguments: Json) -> Json:
        return {"view": self._workspace.publish_home(arguments["user_id"], arguments["view"], arguments.get("hash"))}

    def _list_group(self, arguments: Json) -> Json:
        if arguments["usergroup"] not in self._workspace.groups:
            raise Refused("no_such_subteam")
        return {"users": list(self._workspace.groups[arguments["usergroup"]])}

    def _begin_upload(self, arguments: Json) -> Json:
        if str(arguments["length"]) == "0":
            raise Refused("invalid_arguments", "[ERROR] length must be greater than 0")
        file_id = new_id("F")
        self._file_names[file_id] = arguments["filename"]
        return {"file_id": file_id, "upload_url": f"{self._workspace.url}upload/{file_id}"}

    def _complete_upload(self, arguments: Json) -> Json:
        files = []
        for entry in arguments["files"]:
            if entry["id"] not in self._uploads:
                raise Refused("file_not_found")
            name = self._file_names.pop(entry["id"])
            files.append(File(name, entry.get("title") or name, self._uploads.pop(entry["id"])))
        if channel := arguments.get("channel_id"):
            self._workspace.check_member(channel)
            said = {"text": arguments.get("initial_comment"), "thread_ts": arguments.get("thread_ts")}
            self._workspace.post(channel, said, files=tuple(files))
        return {"files": arguments["files"]}


def _spend(tickets: dict[str, Ticket], key: str, used: str, expired: str) -> Ticket:
    ticket = tickets.get(key)
    if not ticket or time.time() > ticket.expires_at:
        raise Refused(expired)
    if not ticket.uses:
        raise Refused(used)
    ticket.uses -= 1
    return ticket


def _arguments(request: web.Request, body: str) -> Json:
    sent = _decode(body or "{}") if request.content_type == "application/json" else dict(parse_qsl(body))
    return {
        name: _decode(value) if name in ("blocks", "view", "files") and isinstance(value, str) else value
        for name, value in {**request.query, **sent}.items()
        if value is not None
    }


def _decode(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise Refused("invalid_json") from None
