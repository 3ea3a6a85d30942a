"""Attribute values with the secrets taken out. Secrecy is a type of value, so no renderer can forget it."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, repeat, zip_longest
from typing import Any

import msgspec

from bot.terraform.reading.secrets import Secrets, embedded_json, has_mark
from bot.terraform.reading.suspects import LABELS, carries_secrets, follows_a_secret_flag, is_a_mode, names_a_secret

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Hidden:
    """A value that can be compared, and nothing else."""

    fingerprint: int = field(repr=False)


class _Unknown:
    def __repr__(self) -> str:
        return "(known after apply)"


UNKNOWN = _Unknown()


def is_empty(value: Any) -> bool:
    """Providers turn null into "", [] and {} and back, and it means nothing."""
    return value is None or (not value and isinstance(value, str | list | dict))


def at(value: Any, *path: str | int) -> Any:
    """The value down `path`. A block is a list of one, and may be entered without its index."""
    for step in path:
        if isinstance(value, list) and isinstance(step, str) and len(value) == 1:
            value = value[0]
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        elif not (value is UNKNOWN or isinstance(value, Hidden)):
            return None
    return value


def same(old: Any, new: Any) -> bool:
    if old == new:
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return all(same(old.get(key), new.get(key)) for key in old.keys() | new.keys())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    return is_empty(old) and is_empty(new)


class Cleaner:
    """Applies all three layers to the values of one resource."""

    def __init__(self, secrets: Secrets, resource_type: str, own: frozenset[str]) -> None:
        self._secrets = secrets
        self._type = resource_type
        self._own = own  # too short to hunt for elsewhere, but here an equal number is surely a copy

    def clean(self, value: Any, mask: Any, unknown: Any, parent: str = "", suspect: bool = False) -> Any:
        if unknown is True:
            return UNKNOWN
        kind = type(value)
        if mask and (type(mask) is not kind or mask is True) and has_mark(mask):
            return _hide(value)
        if kind is dict:
            return self._mapping(value, mask or {}, unknown or {}, parent, suspect)
        if kind is list:
            items = zip_longest(value, _listed(mask)[: len(value)], _listed(unknown))
            # In a list of blocks, the names inside say which parts are secret.
            hidden = ((suspect or follows_a_secret_flag(previous)) for previous in chain([None], value, repeat(None)))
            return [self.clean(*item, parent, next(hidden) and type(item[0]) is not dict) for item in items]
        if kind is str:
            if suspect or (self._secrets.found_in(value) and not self._safe_by_key(value)):
                return _hide(value)
            inner = embedded_json(value)
            return self.clean(inner, None, None, parent) if inner else value
        if value is None or kind is bool:
            return value
        return _hide(value) if suspect or str(value) in self._own or self._secrets.is_number(value) else value

    def _safe_by_key(self, text: str) -> bool:
        """JSON that only looks secret in places is opened, and each part is judged alone."""
        return embedded_json(text) is not None and not self._secrets.copied_in(text)

    def _mapping(self, value: dict[str, Any], mask: Any, unknown: Any, parent: str, suspect: bool) -> Any:
        mask, unknown = mask if type(mask) is dict else {}, unknown if type(unknown) is dict else {}
        label = value.get("name", value.get("key")) if "value" in value else None
        secret_pair = type(label) is str and (names_a_secret(label) or carries_secrets(self._type, parent, False))
        cleaned = {}
        for key in value | unknown:
            inner = value.get(key)
            if parent and self._secrets.found_in(key):
                return _hide(value)
            hidden = (
                suspect
                or (secret_pair and key == "value")
                or (_is_worth_a_look(self._type, key) and self._is_suspect(parent, key, inner))
            )
            cleaned[key] = self.clean(inner, mask.get(key), unknown.get(key), key, hidden)
        return cleaned

    def _is_suspect(self, parent: str, key: str, value: Any) -> bool:
        if names_a_secret(key) and not _is_a_setting(key, value):
            return True
        return parent not in LABELS and carries_secrets(self._type, key, _is_scalar(value))


@lru_cache(maxsize=8192)
def _is_worth_a_look(resource_type: str, key: str) -> bool:
    return names_a_secret(key) or carries_secrets(resource_type, key, False)


def _is_a_setting(name: str, value: Any) -> bool:
    return not name.lower().endswith("password") if type(value) is int else is_a_mode(name, value)


def _is_scalar(value: Any) -> bool:
    return embedded_json(value) is None if type(value) is str else type(value) not in (dict, list)


def _listed(side: Any) -> list[Any]:
    return side if type(side) is list else []


def _hide(value: Any) -> Any:
    return value if is_empty(value) else Hidden(hash(msgspec.json.encode(value, order="sorted")))
