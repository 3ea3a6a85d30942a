"""One resource's part in a plan."""

from collections.abc import Collection, Hashable
from enum import StrEnum
from functools import cached_property
from typing import Any

from msgspec import Raw
from msgspec.json import encode

from bot.terraform.addresses import KEY, without_keys
from bot.terraform.reading.differences import Difference
from bot.terraform.reading.document import Row, parse
from bot.terraform.reading.edits import Edit
from bot.terraform.reading.harvest import marked_in
from bot.terraform.reading.secrets import Secrets, has_mark
from bot.terraform.reading.suspects import names_a_secret
from bot.terraform.reading.values import Cleaner, Path, at, same


class Action(StrEnum):
    NOTHING = "no-op"
    READ = "read"
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    REPLACE = "replace"
    FORGET = "forget"
    UNKNOWN = "unknown"


_ACTIONS: dict[tuple[str, ...], Action] = {
    **{(str(action),): action for action in Action if action not in (Action.REPLACE, Action.UNKNOWN)},
    ("delete", "create"): Action.REPLACE,
    ("create", "delete"): Action.REPLACE,
    ("create", "forget"): Action.FORGET,
    ("forget", "create"): Action.FORGET,
}


class Change:
    """Every public attribute is free of secrets. Values are cleaned when first asked for, since most never are."""

    def __init__(self, row: Row, secrets: Secrets, edits: dict[Hashable, Edit]) -> None:
        self._edits = edits
        self._edit: Edit | None = None
        self._row = row
        self._secrets = secrets
        self.address = safe_address(row.address, secrets)
        self.block = without_keys(row.address)
        self.type = row.type or ["", *self.block.split(".")][-2]
        self.actions = row.change.actions or ()
        self.action = _ACTIONS.get(self.actions, Action.UNKNOWN)
        self.reason = row.action_reason or ""
        self.deposed = row.deposed
        self.importing = row.change.importing is not None
        moved = row.previous_address and row.previous_address != row.address
        self.moved_from = safe_address(row.previous_address or "", secrets) if moved else None

    def __repr__(self) -> str:
        return f"<{self.action} {self.address}>"

    @property
    def creates_first(self) -> bool:
        return self.actions[:1] == ("create",)

    @property
    def destroys(self) -> bool:
        return self.action in (Action.DELETE, Action.REPLACE)

    @property
    def import_id(self) -> str:
        return self._secrets.scrub(str((self._row.change.importing or {}).get("id", "")))

    @property
    def replace_paths(self) -> list[Path]:
        return [tuple(map(self._step, path)) for path in self._row.change.replace_paths or ()]

    @cached_property
    def before(self) -> dict[str, Any]:
        return _clean(self._cleaner, _attributes(self._row.change.before), self._row.change.before_sensitive, None)

    @cached_property
    def after(self) -> dict[str, Any]:
        delta = self._row.change
        return _clean(self._cleaner, _attributes(delta.after), delta.after_sensitive, _attributes(delta.after_unknown))

    def differs(self, *path: str | int) -> bool:
        """True also where the new value is not known yet."""
        old, new = (self.before, self.after) if self.action is Action.REPLACE else self.changed
        return not same(at(old, *path), at(new, *path))

    def is_forced_by(self, attributes: Collection[str]) -> bool:
        return any(path[0] in attributes for path in self.replace_paths if path)

    @property
    def changed(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`before` and `after`, cut down to the attributes that differ. Far cheaper than either."""
        return self.edit.old, self.edit.new

    @property
    def differences(self) -> list[Difference]:
        return self.edit.others

    @property
    def edit(self) -> Edit:
        self._edit = self._edit or self._find_edit()
        return self._edit

    def _find_edit(self) -> Edit:
        delta, replaces = self._row.change, self.action is Action.REPLACE
        old, new, unknown = _attributes(delta.before), _attributes(delta.after), _attributes(delta.after_unknown)
        keys = [
            key for key in old | new if old.get(key) != new.get(key) and not (replaces and unknown.get(key) is True)
        ]
        if not replaces:
            keys += [key for key, inner in unknown.items() if inner and has_mark(inner)]
        keys += [str(path[0]) for path in delta.replace_paths or () if path]
        if "value" in keys and any(names_a_secret(str(side.get("name", side.get("key")))) for side in (old, new)):
            keys += ["name", "key"]  # they say that it is a secret
        old = {key: old[key] for key in keys if key in old}
        new = {key: new[key] for key in keys if key in new}
        unknown = {key: unknown[key] for key in keys if key in unknown}
        own = frozenset(marked_in(delta))
        masks = (delta.before_sensitive, delta.after_sensitive)
        likeness = (self.type, replaces, own, encode((old, new, unknown, masks, delta.replace_paths)))
        if (edit := self._edits.get(likeness)) is None:
            cleaner = Cleaner(self._secrets, self.type, own)
            sides = _clean(cleaner, old, masks[0], None), _clean(cleaner, new, masks[1], unknown)
            edit = self._edits[likeness] = Edit(*sides, self.replace_paths, replaces)
        return edit

    def _step(self, step: Any) -> str | int:
        return step if isinstance(step, int) else self._secrets.scrub_name(step) if isinstance(step, str) else "*"

    @property
    def _cleaner(self) -> Cleaner:
        return Cleaner(self._secrets, self.type, frozenset(marked_in(self._row.change)))


def _clean(cleaner: Cleaner, value: dict[str, Any], raw_mask: Raw, unknown: dict[str, Any] | None) -> dict[str, Any]:
    mask = parse(raw_mask)
    cleaned = cleaner.clean(value, dict.fromkeys(value, True) if mask is True else mask, unknown)
    return cleaned if type(cleaned) is dict else {}


def safe_address(address: str, secrets: Secrets) -> str:
    """Names come from the source code, but a `for_each` key can be a copy of anything."""
    return (
        KEY.sub(lambda key: secrets.scrub(key[0]) if '"' in key[0] else key[0], address) if '"' in address else address
    )


def _attributes(raw: Raw) -> dict[str, Any]:
    value = parse(raw)
    return value if type(value) is dict else {}
