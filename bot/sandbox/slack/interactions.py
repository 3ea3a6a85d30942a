"""What people do (type a command, press a button, submit a modal), and what the app's ack does in return."""

import html
import secrets
import time
from dataclasses import replace

from bot.sandbox.slack.delivery import ACK_SECONDS, Courier, Delivery
from bot.sandbox.slack.markup import Json, escape_typed, parts
from bot.sandbox.slack.refusal import Refused
from bot.sandbox.slack.workspace import APP, TEAM, Message, Ticket, Workspace

RESPONSE_USES, RESPONSE_SECONDS = 5, 30 * 60


class Interactions:
    def __init__(self, workspace: Workspace, courier: Courier) -> None:
        self._workspace, self._courier = workspace, courier

    async def command(self, user: str, typed: str, channel: str) -> Delivery:
        workspace, person = self._workspace, self._workspace.person(user)
        name, text = [*typed.split(maxsplit=1), "", ""][:2]
        known = name.startswith("/") and (workspace.commands is None or name in workspace.commands)
        # People from another organisation can press an app's buttons, but do not get its commands.
        if not known or person.team != TEAM:
            return Delivery({}, error="invalid_command")
        workspace.add(channel, html.escape(typed, quote=False), author=user, only_for=user)
        mentions = {f"@{each.handle}": f"<@{each.id}|{each.handle}>" for each in workspace.people.values()}
        mentions |= {f"#{title}": f"<#{key}|{title}>" for key, title in workspace.channels.items()}
        payload = {
            "command": name,
            "text": escape_typed(text, mentions),
            "user_id": user,
            "user_name": person.handle,
            "channel_id": channel,
            "channel_name": workspace.channels.get(channel, "privategroup"),
            "team_id": TEAM,
            "team_domain": "acme",
            "api_app_id": APP,
            "is_enterprise_install": "false",
            "trigger_id": self._trigger(user),
            "response_url": self._response_url(user, channel),
        }
        return await self.deliver(payload)

    async def click(self, user: str, message: Message, block_index: int, button_index: int) -> Delivery:
        block = message.blocks[block_index]
        button = list(parts(block, "button"))[button_index]
        ids = {"block_id": block.get("block_id", f"b{block_index}"), "action_id": f"a{button_index}"}
        payload = self._interactive("block_actions", user) | {
            "channel": {"id": message.channel, "name": self._workspace.channels.get(message.channel, "privategroup")},
            "container": {
                "type": "message",
                "message_ts": message.ts,
                "channel_id": message.channel,
                "is_ephemeral": bool(message.only_for),
            },
            "response_url": self._response_url(user, message.channel, message),
            "actions": [ids | button | {"action_ts": f"{time.time():.6f}"}],
        }
        if not message.only_for:
            payload["message"] = message.as_json()
        return await self.deliver(payload)

    async def submit(self, user: str, texts: list[str]) -> Delivery:
        view = self._workspace.modals.get(user)
        if not view:
            raise LookupError(f"{user} has no modal open")
        values, errors = {}, {}
        for index, block in enumerate(parts(view["blocks"], "input")):
            block_id, element = block.get("block_id", f"b{index}"), block["element"]
            text = texts[index] if index < len(texts) else ""
            values[block_id] = {element.get("action_id", "a0"): {"type": element["type"], "value": text or None}}
            if complaint := _complaint(block, text):
                errors[block_id] = complaint
        if errors:  # Slack's own client stops these, so the app hears nothing.
            return Delivery({}, body={"errors": errors}, error="invalid_input")
        filled = {"view": view | {"state": {"values": values}}, "response_urls": []}
        return await self.deliver(self._interactive("view_submission", user) | filled)

    async def deliver(
        self, payload: Json, signing_secret: str | None = None, timestamp: float | None = None
    ) -> Delivery:
        delivery = await self._courier.deliver(payload, signing_secret, timestamp)
        try:
            if delivery.acked:
                self._obey(payload, delivery.body)
        except Refused as refused:
            return replace(delivery, error=refused.error)
        return delivery

    def _obey(self, payload: Json, ack: Json) -> None:
        if "command" in payload and (ack.get("text") or ack.get("blocks")):
            self._workspace.answer(Ticket(payload["user_id"], payload["channel_id"], 0, 0), ack)
        elif payload.get("type") == "view_submission":
            user, action = payload["user"]["id"], ack.get("response_action")
            if action in ("update", "push"):
                self._workspace.open_modal(user, ack.get("view"))
            elif action != "errors" and self._workspace.modals.get(user, {}).get("id") == payload["view"]["id"]:
                del self._workspace.modals[user]

    def _interactive(self, kind: str, user: str) -> Json:
        person = self._workspace.person(user)
        return {
            "type": kind,
            "user": {"id": user, "username": person.handle, "name": person.handle, "team_id": person.team},
            "team": {"id": TEAM, "domain": "acme"},
            "api_app_id": APP,
            "enterprise": None,
            "is_enterprise_install": False,
            "trigger_id": self._trigger(user),
        }

    def _trigger(self, user: str) -> str:
        key = secrets.token_hex(16)
        self._workspace.triggers[key] = Ticket(user, "", 1, time.time() + ACK_SECONDS)
        return key

    def _response_url(self, user: str, channel: str, source: Message | None = None) -> str:
        key = secrets.token_hex(16)
        self._workspace.response_urls[key] = Ticket(
            user, channel, RESPONSE_USES, time.time() + RESPONSE_SECONDS, source
        )
        return f"{self._workspace.url}respond/{key}"


def find_button(message: Message, label: str) -> tuple[int, int]:
    for block_index, block in enumerate(message.blocks):
        for button_index, button in enumerate(parts(block, "button")):
            if button["text"]["text"] == label:
                return block_index, button_index
    raise LookupError(f"no {label!r} button; the message has {message.buttons}")


def _complaint(block: Json, text: str) -> str:
    if not text.strip():
        return "" if block.get("optional") else "Please complete this required field."
    least, most = block["element"].get("min_length", 0), block["element"].get("max_length", 3000)
    return "" if least <= len(text) <= most else f"Please enter between {least} and {most} characters."
