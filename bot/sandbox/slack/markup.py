"""Slack's text: how it escapes what people type, what a message shows, and whom it mentions."""

import html
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_LINKABLE = re.compile(
    r"(?P<url>https?://\S+)"
    r"|(?P<mail>[\w.+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,})"
    r"|(?<![\w.@#-])(?P<host>(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|app|co|ai|cloud)(?:/\S*)?)(?![\w-]|\.\w)"
    r"|(?<!\S)(?P<name>[@#][\w-]+)",
    re.IGNORECASE,
)
_MENTION = re.compile(r"<(?:@|!subteam\^|!(?=channel|here|everyone))(\w+)(?:\|[^>]*)?>")
_BARE_MENTION = re.compile(r"(?<!\w)@(channel|here|everyone)\b")


def escape_typed(text: str, mentions: dict[str, str]) -> str:
    """A command's text as an app with `should_escape: true` receives it."""

    def link(match: re.Match[str]) -> str:
        if match["name"]:
            return mentions.get(match["name"].lower(), match["name"])
        if match["mail"]:
            return f"<mailto:{match['mail']}|{match['mail']}>"
        return f"<{match['url']}>" if match["url"] else f"<http://{match['host']}|{match['host']}>"

    return _LINKABLE.sub(link, html.escape(text, quote=False))


def unescape(text: str) -> str:
    # Slack knows only these three, so html.unescape would be too generous.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def parts(node: Any, *kinds: str) -> Iterator[Json]:
    """Every object of these types on the face of a message or modal, in order."""
    if isinstance(node, list):
        for child in node:
            yield from parts(child, *kinds)
    elif isinstance(node, dict):
        if node.get("type") in kinds:
            yield node
        yield from parts([child for key, child in node.items() if key != "confirm"], *kinds)


def visible_text(blocks: list[Json]) -> str:
    lines = []
    for part in parts(blocks, "mrkdwn", "plain_text", "rich_text_section", "rich_text_preformatted", "rich_text_quote"):
        if "elements" in part:
            lines.append("".join(run["text"] for run in part["elements"]))
        else:
            lines.append(unescape(part["text"]))
    return "\n".join(lines)


def mentioned(text: str, blocks: list[Json], link_names: bool = False) -> frozenset[str]:
    """User and group ids, and "channel", "here" or "everyone". A code fence is no protection."""
    texts = [(text, link_names), *((part["text"], not part.get("verbatim")) for part in parts(blocks, "mrkdwn"))]
    found: set[str] = set()
    for words, resolves_bare in texts:
        found.update(_MENTION.findall(words), _BARE_MENTION.findall(words) if resolves_bare else ())
    return frozenset(found)
