"""Collecting the secret values in a plan or a state."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw

from bot.terraform.reading.configuration import Configuration
from bot.terraform.reading.document import Delta, Document, Row, State, parse
from bot.terraform.reading.secrets import DISTINCT, embedded_json, leaves, marked
from bot.terraform.reading.suspects import carries_secrets, is_a_mode, names_a_secret


def plan_secrets(document: Document, configuration: Configuration) -> Iterator[str]:
    """Everything marked anywhere, and whatever has a secret's name in the resources that change."""
    for row in _rows(document):
        yield from marked_in(row.change)
        if row.change.actions != ("no-op",):
            yield from _suspects_in(row, settings=False)
    for name, delta in (document.output_changes or {}).items():
        yield from marked_in(delta)
        yield from _suspects({name: [parse(delta.before), parse(delta.after)]}, "", False)
    for invocation in document.action_invocations or ():
        yield from _marked(invocation.config_values, invocation.config_sensitive)
    given = {name: item.get("value") for name, item in (document.variables or {}).items() if isinstance(item, dict)}
    yield from leaves(list(configuration.sensitive_values(given)))
    yield from _suspects(given, "", False)
    if document.prior_state:
        yield from _marked_in_state(document.prior_state)


def plan_suspects(document: Document) -> Iterator[str]:
    """The wider net for error messages, which may quote any value: environment variables and user data too."""
    for row in _rows(document):
        yield from _suspects_in(row, settings=True)


def state_secrets(state: State) -> Iterator[str]:
    yield from _marked_in_state(state)
    for resource in state.values.root_module.walk():
        yield from _suspects(parse(resource.values), resource.type, True)


def marked_in(delta: Delta) -> list[str]:
    return _marked(delta.before, delta.before_sensitive) + _marked(delta.after, delta.after_sensitive)


def _marked(value: Raw, mask: Raw) -> list[str]:
    return list(marked(parse(value), parse(mask))) if b"true" in bytes(mask) else []


def _marked_in_state(state: State) -> Iterator[str]:
    yield from leaves([output.value for output in (state.values.outputs or {}).values() if output.sensitive])
    for resource in state.values.root_module.walk():
        yield from _marked(resource.values, resource.sensitive_values)


def _rows(document: Document) -> Iterator[Row]:
    yield from document.resource_changes or ()
    yield from document.resource_drift or ()
    yield from (deferral.resource_change for deferral in document.deferred_changes or ())


def _suspects_in(row: Row, settings: bool) -> list[str]:
    return _suspects([parse(row.change.before), parse(row.change.after)], row.type, settings)


def _suspects(value: Any, resource_type: str, settings: bool) -> list[str]:
    found: list[str] = []
    pending = [value]
    while pending:
        item = pending.pop()
        if type(item) is list:
            pending += item
        elif type(item) is dict:
            if "value" in item and type(item.get("name")) is str and names_a_secret(item["name"]):
                found += leaves(item["value"])
            for key, inner in item.items():
                kind = type(inner)
                if not inner or kind is bool or kind is int:
                    continue
                if (named := names_a_secret(key)) and is_a_mode(key, inner):
                    continue
                if (settings and carries_secrets(resource_type, key, kind is str)) or (
                    named and kind is not dict and not (kind is list and type(inner[0]) is dict)
                ):
                    found += leaves(inner)
                elif kind is not str or inner[0] in "{[":
                    pending.append(embedded_json(inner) if kind is str else inner)
    # A reference to a secret is not one, and hiding it would hide every policy that grants it.
    return [text for text in found if len(text) >= DISTINCT and not text.startswith(("arn:", "projects/"))]
