"""What people do (type a command, press a button, fill in a modal, open the Home tab), and what the ack then does."""

import html
import secrets
import time
from dataclasses import replace

from bot.sandbox.slack.blockkit import MIN_QUERY_LENGTH, check_suggestions
from bot.sandbox.slack.delivery import ACK_SECONDS, Courier, Delivery
from bot.sandbox.slack.forms import Answer, fields
from bot.sandbox.slack.markup import Json, escape_typed, parts
from bot.sandbox.slack.refusal import Refused
from bot.sandbox.slack.workspace import APP, BOT_USER, TEAM, Message, Ticket, Workspace, new_id

RESPONSE_USES, RESPONSE_SECONDS = 5, 30 * 60
QUERY_TOO_SHORT = "query_too_short"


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
        payload = self._interactive("block_actions", user) | {
            "channel": {"id": message.channel, "name": self._workspace.channels.get(message.channel, "privategroup")},
            "container": {
                "type": "message",
                "message_ts": message.ts,
                "channel_id": message.channel,
                "is_ephemeral": bool(message.only_for),
            },
            "response_url": self._response_url(user, message.channel, message),
            "actions": [_action(message.blocks, block_index, button_index)],
        }
        if not message.only_for:
            payload["message"] = message.as_json()
        return await self.deliver(payload)

    async def open_home(self, user: str) -> Delivery:
        if self._workspace.person(user).team != TEAM:
            return Delivery({}, error="app_not_installed")
        now = time.time()
        event: Json = {"type": "app_home_opened", "user": user, "channel": f"D{user[1:]}", "tab": "home"}
        if view := self._workspace.homes.get(user):
            event["view"] = view
        installed = {"enterprise_id": None, "team_id": TEAM, "user_id": BOT_USER, "is_bot": True}
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": event | {"event_ts": f"{now:.6f}"},
            "event_id": new_id("Ev"),
            "event_time": int(now),
            "authorizations": [installed | {"is_enterprise_install": False}],
            "is_ext_shared_channel": False,
        }
        return await self.deliver(payload)

    async def click_home(self, user: str, view: Json, block_index: int, button_index: int) -> Delivery:
        actions = [_action(view["blocks"], block_index, button_index)]
        return await self.deliver(self._interactive("block_actions", user) | _inside(view) | {"actions": actions})

    async def suggest(self, user: str, field_index: int, typed: str) -> Delivery:
        view = self._workspace.modal(user)
        field = fields(view)[field_index]
        if len(typed) < field.element.get("min_query_length", MIN_QUERY_LENGTH):
            return Delivery({}, error=QUERY_TOO_SHORT)
        query = {"block_id": field.block_id, "action_id": field.action_id, "value": typed}
        return await self.deliver(self._from("block_suggestion", user) | _inside(view) | query)

    async def submit(self, user: str, answers: list[Answer]) -> Delivery:
        view = self._workspace.modal(user)
        values, errors = {}, {}
        for field, answer in zip(fields(view), answers, strict=True):
            values[field.block_id] = field.state(answer)
            if complaint := field.complaint(answer):
                errors[field.block_id] = complaint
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
        elif payload.get("type") == "block_suggestion":
            check_suggestions(ack)
        elif payload.get("type") == "view_submission":
            user, action = payload["user"]["id"], ack.get("response_action")
            if action in ("update", "push"):
                self._workspace.open_modal(user, ack.get("view"))
            elif action != "errors" and self._workspace.modals.get(user, {}).get("id") == payload["view"]["id"]:
                del self._workspace.modals[user]

    def _interactive(self, kind: str, user: str) -> Json:
        return self._from(kind, user) | {"trigger_id": self._trigger(user)}

    def _from(self, kind: str, user: str) -> Json:
        person = self._workspace.person(user)
        return {
            "type": kind,
            "user": {"id": user, "username": person.handle, "name": person.handle, "team_id": person.team},
            "team": {"id": TEAM, "domain": "acme"},
            "api_app_id": APP,
            "enterprise": None,
            "is_enterprise_install": False,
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


def find_button(blocks: list[Json], label: str) -> tuple[int, int]:
    labels = []
    for block_index, block in enumerate(blocks):
        for button_index, button in enumerate(parts(block, "button")):
            if button["text"]["text"] == label:
                return block_index, button_index
            labels.append(button["text"]["text"])
    raise LookupError(f"no {label!r} button among {labels}")


def _action(blocks: list[Json], block_index: int, button_index: int) -> Json:
    block = blocks[block_index]
    button = list(parts(block, "button"))[button_index]
    ids = {"block_id": block.get("block_id", f"b{block_index}"), "action_id": f"a{button_index}"}
    return ids | button | {"action_ts": f"{time.time():.6f}"}


def _inside(view: Json) -> Json:
    return {"container": {"type": "view", "view_id": view["id"]}, "view": view}
