"""Label selectors, as objects hold them and as people type them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from msgspec import Struct

from bot.model import Problem
from bot.wording import code, shorten

_KEY, _VALUE = r"[A-Za-z0-9][\w./-]*", r"[\w.-]*"
_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_COMPARISON = re.compile(rf"({_KEY})\s*(!=|==?)\s*({_VALUE})", re.ASCII)
_MEMBERSHIP = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([\w.,\s-]+)\)", re.ASCII)
_PRESENCE = re.compile(rf"(!?)({_KEY})", re.ASCII)


class Requirement(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        try:
            number, bound = int(value or ""), int(self.values[0])
        except ValueError:
            return False
        return number > bound if self.operator == "Gt" else number < bound

    def __str__(self) -> str:
        if not self.values:
            return self.key if self.operator == "Exists" else f"!{self.key}"
        if len(self.values) == 1:
            sign = {"In": "=", "NotIn": "!=", "Gt": ">"}.get(self.operator, "<")
            return f"{self.key}{sign}{self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"


class Selector(Struct, frozen=True, rename="camel"):
    """An empty selector matches everything. Where Kubernetes means "nothing", the field holds None."""

    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(r.matches(labels) for r in self.match_expressions)

    def mentions(self, key: str) -> bool:
        return key in self.match_labels or any(r.key == key for r in self.match_expressions)


class Labelled(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> Mapping[str, str]: ...


L = TypeVar("L", bound=Labelled)


@dataclass(frozen=True)
class NodeSet:
    """Nodes by name, or by label, which takes in those that join later."""

    names: frozenset[str] = frozenset()
    selectors: tuple[tuple[Requirement, ...], ...] = ()

    @staticmethod
    def labelled(labels: Mapping[str, str]) -> NodeSet:
        if not labels:
            raise ValueError("no labels would mean every node")
        return NodeSet(selectors=(tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items())),))

    @staticmethod
    def parse(text: str) -> NodeSet:
        """`a,b` is two names. Anything else is a selector as kubectl reads it, and `;` joins sets."""
        nodes = NodeSet()
        for group in text.split(";"):
            parts = [part.strip() for part in re.split(r",(?![^(]*\))", group)]
            if all(_NAME.fullmatch(part.lower()) for part in parts):
                nodes |= NodeSet(frozenset(part.lower() for part in parts))
            else:
                nodes |= NodeSet(selectors=(tuple(sorted((_requirement(p, text) for p in parts), key=str)),))
        return nodes

    def __contains__(self, node: Labelled) -> bool:
        return node.name in self.names or any(all(r.matches(node.labels) for r in each) for each in self.selectors)

    def among(self, nodes: Iterable[L]) -> list[L]:
        return sorted((node for node in nodes if node in self), key=lambda node: node.name)

    def __or__(self, other: NodeSet) -> NodeSet:
        return NodeSet(self.names | other.names, self.selectors + other.selectors)

    def __str__(self) -> str:
        return ";".join(",".join(map(str, group)) for group in (sorted(self.names), *self.selectors) if group)


def _requirement(part: str, whole: str) -> Requirement:
    if found := _COMPARISON.fullmatch(part):
        return Requirement(found[1], "NotIn" if found[2] == "!=" else "In", (found[3],))
    if found := _MEMBERSHIP.fullmatch(part):
        values = tuple(sorted({value.strip() for value in found[3].split(",")}))
        return Requirement(found[1], "In" if found[2] == "in" else "NotIn", values)
    # Beside a selector, a plain word is more likely a node's name than a label, and would match nothing.
    if (found := _PRESENCE.fullmatch(part)) and (found[1] or "/" in part):
        return Requirement(found[2], "DoesNotExist" if found[1] else "Exists")
    raise Problem(
        f"{code(shorten(whole, 80))} is neither node names, like `node-1,node-2`, nor a selector, like `pool=old`."
    )
