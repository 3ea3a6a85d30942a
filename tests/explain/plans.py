"""Small plans, written by hand."""

import json
from pathlib import Path

from bot.terraform.addresses import without_keys
from bot.terraform.explain import explain

PLANS = Path(__file__).parent.parent / "plans"
FORMATS = ("text", "markdown", "json")
REPLACE, REPLACE_CREATING_FIRST = ["delete", "create"], ["create", "delete"]


def row(address, actions, before=None, after=None, reason=None, **change):
    outer = {key: change.pop(key) for key in ("previous_address", "deposed", "mode") if key in change}
    actions = [actions] if isinstance(actions, str) else actions
    if actions == ["no-op"]:
        after = before
    delta = {"actions": actions, "before": before, "after": after, **change}
    kind = without_keys(address).split(".")[-2]
    return {"address": address, "mode": "managed", "type": kind, "action_reason": reason, "change": delta, **outer}


def plan(*rows, **rest):
    return json.dumps({"format_version": "1.2", "resource_changes": rows, **rest}).encode()


def text(*rows, **rest):
    return explain(plan(*rows, **rest), "text").text


def analysis(*rows, **rest):
    return json.loads(explain(plan(*rows, **rest), "json").text)


def codes(*rows, **rest):
    return [finding["code"] for finding in analysis(*rows, **rest)["findings"]]


def every_format(data):
    return "\n".join(explain(data, format).text for format in FORMATS)
