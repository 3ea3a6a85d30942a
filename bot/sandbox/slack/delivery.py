"""Carries a payload to the app, over Socket Mode or signed HTTP, and waits three seconds for the ack."""

import asyncio
import json
import random
import secrets
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from bot.sandbox.slack.markup import Json
from bot.sandbox.slack.workspace import APP, Workspace

ACK_SECONDS = 3
MOST_SOCKETS = 10


@dataclass(frozen=True)
class Delivery:
    payload: Json
    status: int = 0  # 200 for a Socket Mode ack, 0 when nothing answered
    body: Json = field(default_factory=dict)  # a plain-text reply is under "text"
    seconds: float = 0
    error: str = ""  # what Slack would tell the person

    @property
    def acked(self) -> bool:
        return self.status == 200


class Courier:
    def __init__(self, workspace: Workspace) -> None:
        self.signing_secret = secrets.token_hex(16)
        self.request_url: str | None = None
        self.sockets: list[web.WebSocketResponse] = []
        self._workspace = workspace
        self._socket_tickets: set[str] = set()
        self._acks: dict[str, asyncio.Future[Json]] = {}
        self._attempts: Counter[str] = Counter()

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/link/{ticket}", self._on_socket)]

    def socket_url(self) -> str:
        ticket = secrets.token_hex(16)
        self._socket_tickets.add(ticket)
        return f"{self._workspace.url.replace('http', 'ws', 1)}link/{ticket}"

    async def deliver(
        self, payload: Json, signing_secret: str | None = None, timestamp: float | None = None
    ) -> Delivery:
        started = time.monotonic()
        name = payload.get("event_id") or payload.get("trigger_id") or uuid.uuid4().hex
        retry = self._attempts[name]
        self._attempts[name] += 1
        try:
            async with asyncio.timeout(ACK_SECONDS):
                if self.request_url:
                    status, body = await self._post(
                        self.request_url,
                        payload,
                        self.signing_secret if signing_secret is None else signing_secret,
                        str(int(time.time() if timestamp is None else timestamp)),
                        retry,
                    )
                else:
                    status, body = 200, await self._send_envelope(payload, retry)
            error = "" if status == 200 else "dispatch_failed"
        except TimeoutError:
            status, body, error = 0, {}, "operation_timeout"
        except (aiohttp.ClientError, ConnectionError):
            status, body, error = 0, {}, "dispatch_failed"
        return Delivery(payload, status, body, time.monotonic() - started, error)

    async def drop_sockets(self) -> None:
        dropped, self.sockets = self.sockets, []
        for socket in dropped:
            with suppress(ConnectionError):
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            await socket.close()

    async def _post(self, url: str, payload: Json, secret: str, timestamp: str, retry: int) -> tuple[int, Json]:
        if _kind(payload) == "events_api":
            content_type, body = "application/json", json.dumps(payload)
        else:
            content_type = "application/x-www-form-urlencoded"
            body = urlencode(payload if "command" in payload else {"payload": json.dumps(payload)})
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body) or "",
        }
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        async with aiohttp.request("POST", url, data=body, headers=headers, allow_redirects=False) as reply:
            text = await reply.text()
        if not text:
            return reply.status, {}
        return reply.status, json.loads(text) if reply.content_type == "application/json" else {"text": text}

    async def _send_envelope(self, payload: Json, retry: int) -> Json:
        if not self.sockets:
            raise ConnectionError("no Socket Mode client is attached")
        envelope_id = str(uuid.uuid4())
        self._acks[envelope_id] = asyncio.get_running_loop().create_future()
        kind = _kind(payload)
        envelope = {"envelope_id": envelope_id, "type": kind, "payload": payload, "accepts_response_payload": True}
        if kind == "events_api":
            envelope |= {"accepts_response_payload": False, "retry_attempt": 0, "retry_reason": ""}
        if retry:
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout"}
        try:
            # Slack picks any one connection, so a second replica steals clicks.
            await random.choice(self.sockets).send_json(envelope)
            return await self._acks[envelope_id]
        finally:
            del self._acks[envelope_id]

    async def _on_socket(self, request: web.Request) -> web.WebSocketResponse:
        if request.match_info["ticket"] not in self._socket_tickets:
            raise web.HTTPUnauthorized
        self._socket_tickets.remove(request.match_info["ticket"])
        if len(self.sockets) >= MOST_SOCKETS:
            raise web.HTTPTooManyRequests
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        self.sockets.append(socket)
        try:
            hello = {"type": "hello", "num_connections": len(self.sockets), "connection_info": {"app_id": APP}}
            await socket.send_json(hello)
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    self._take_ack(frame.json())
        finally:
            self.sockets = [other for other in self.sockets if other is not socket]
        return socket

    def _take_ack(self, reply: Json) -> None:
        ack = self._acks.get(reply.get("envelope_id", ""))
        if ack and not ack.done():
            ack.set_result(reply.get("payload") or {})


def _kind(payload: Json) -> str:
    if "command" in payload:
        return "slash_commands"
    return "events_api" if payload.get("type") == "event_callback" else "interactive"
