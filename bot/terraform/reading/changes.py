"""One resource's part in a plan."""

from collections.abc import Collection
from enum import StrEnum
from functools import cached_property
from typing import Any

from bot.terraform.addresses import KEY, without_keys
from bot.terraform.reading.differences import Difference, difference, differences
from bot.terraform.reading.document import Row, parse
from bot.terraform.reading.harvest import marked_in
from bot.terraform.reading.secrets import Secrets, has_mark
from bot.terraform.reading.values import UNKNOWN, Cleaner, Path, at, same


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
# Computed attributes that repeat another, with the provider's defaults added.
_ECHOES = {"tags_all": "tags", "effective_labels": "labels", "terraform_labels": "labels"}


class Change:
    """Every public attribute is free of secrets. Values are cleaned when first asked for, since most never are."""

    def __init__(self, row: Row, secrets: Secrets) -> None:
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

    @cached_property
    def replace_paths(self) -> list[Path]:
        return [tuple(map(self._step, path)) for path in self._row.change.replace_paths or ()]

    @cached_property
    def before(self) -> dict[str, Any]:
        return self._clean(parse(self._row.change.before), parse(self._row.change.before_sensitive), None)

    @cached_property
    def after(self) -> dict[str, Any]:
        delta = self._row.change
        return self._clean(parse(delta.after), parse(delta.after_sensitive), parse(delta.after_unknown))

    def differs(self, *path: str | int) -> bool:
        """True also where the new value is not known yet."""
        old, new = self.changed
        return not same(at(old, *path), at(new, *path))

    def is_forced_by(self, attributes: Collection[str]) -> bool:
        return any(path[0] in attributes for path in self.replace_paths if path)

    @cached_property
    def changed(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`before` and `after`, cut down to the attributes that differ. Far cheaper than either."""
        delta = self._row.change
        old, new, unknown = (_mapping(parse(raw)) for raw in (delta.before, delta.after, delta.after_unknown))
        keys = [key for key in old | new if old.get(key) != new.get(key)]
        keys += [key for key, inner in unknown.items() if inner and has_mark(inner)]
        keys += [str(path[0]) for path in self.replace_paths if path]
        if "value" in keys:  # its neighbours say whether it is a secret
            keys += [key for key in ("name", "key") if key in old or key in new]
        old, new, unknown = ({key: side[key] for key in keys if key in side} for side in (old, new, unknown))
        return (
            self._clean(old, parse(delta.before_sensitive), None),
            self._clean(new, parse(delta.after_sensitive), unknown),
        )

    @property
    def causes(self) -> list[Difference]:
        """Each path that forces replacement, as Terraform gives it, with the values there."""
        return [difference(path, *(at(side, *path) for side in self.changed)) for path in self.replace_paths]

    @cached_property
    def forcing(self) -> list[Difference]:
        """At least one difference for each path that forces replacement."""
        found: list[Difference] = []
        for path in self.replace_paths:
            old, new = (at(side, *path) for side in self.changed)
            readable = self._readable(path)
            inside = list(differences(old, new, readable))
            # A replaced set of blocks has computed parts too, and they are not the cause.
            causes = [item for item in inside if item.new is not UNKNOWN] or inside or [difference(readable, old, new)]
            found += [item for item in causes if item not in found]
        return found

    @cached_property
    def differences(self) -> list[Difference]:
        """The other differences worth reading."""
        found = list(differences(*self.changed))
        if self.action is Action.REPLACE:  # the new object's computed attributes and unset defaults are no news
            forced = [self._readable(path) for path in self.replace_paths]
            found = [
                item
                for item in found
                if item.new is not UNKNOWN
                and (item.new is not None or item.old)
                and not any(item.path[: len(path)] == path[: len(item.path)] for path in forced)
            ]
        paths = {item.path for item in found}
        return [item for item in found if (_ECHOES.get(str(item.path[0])), *item.path[1:]) not in paths]

    def _readable(self, path: Path) -> Path:
        def lone(depth: int) -> bool:
            return all(len(items) <= 1 for side in self.changed if isinstance(items := at(side, *path[:depth]), list))

        return tuple(step for depth, step in enumerate(path) if step != 0 or not lone(depth))

    def _step(self, step: Any) -> str | int:
        return step if isinstance(step, int) else self._secrets.scrub(step) if isinstance(step, str) else "*"

    def _clean(self, value: Any, mask: Any, unknown: Any) -> dict[str, Any]:
        value = _mapping(value)
        mask = dict.fromkeys(value, True) if mask is True else mask
        return _mapping(self._cleaner.clean(value, mask, _mapping(unknown)))

    @cached_property
    def _cleaner(self) -> Cleaner:
        return Cleaner(self._secrets, self.type, frozenset(marked_in(self._row.change)))


def safe_address(address: str, secrets: Secrets) -> str:
    """Names come from the source code, but a `for_each` key can be a copy of anything."""
    return (
        KEY.sub(lambda key: secrets.scrub(key[0]) if '"' in key[0] else key[0], address) if '"' in address else address
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
