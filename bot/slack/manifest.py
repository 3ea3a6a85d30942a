"""The Slack app's manifest."""

from collections.abc import Mapping
from typing import Any

from bot.config import HOME_COMMAND, Config
from bot.model import Command
from bot.slack.overview import VERBS

SCOPES = [
    "chat:write",  # cards and threads
    "commands",
    "files:write",  # what does not fit on a card
    "usergroups:read",  # groups in `access`
]


def manifest(config: Config, commands: Mapping[str, Command], url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, unless `url` says where Slack should send requests."""
    listed = [(c.name, c.description, str(c.syntax)) for c in commands.values() if c.listed]
    listed.append(
        (
            HOME_COMMAND,
            "Get help, and see what secondkey is doing",
            " | ".join([*VERBS, *(c.name for c in commands.values() if c.home_verb)]),
        )
    )
    return {
        "display_information": {"name": "secondkey", "description": "Changes infrastructure with two keys"},
        "features": {
            "app_home": {"home_tab_enabled": True, "messages_tab_enabled": False},
            "bot_user": {"display_name": "secondkey", "always_online": True},
            "slash_commands": [
                {"command": config.slash(name), "description": description, "usage_hint": hint, "should_escape": True}
                | ({"url": url} if url else {})
                for name, description, hint in listed
            ],
        },
        "oauth_config": {"scopes": {"bot": SCOPES}},
        "settings": {
            "interactivity": {"is_enabled": True}
            | ({"request_url": url, "message_menu_options_url": url} if url else {}),
            "event_subscriptions": {"bot_events": ["app_home_opened"]} | ({"request_url": url} if url else {}),
            "socket_mode_enabled": url is None,
        },
    }
