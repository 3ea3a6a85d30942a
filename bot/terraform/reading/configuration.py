"""What the plan says about the source code: which arguments are literals, and what the others refer to."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec import Raw, Struct, field, json

from bot.terraform.addresses import without_keys


class _Variable(Struct):
    default: Any = None
    sensitive: bool = False


class _Resource(Struct):
    address: str = ""
    expressions: Raw = Raw(b"null")
    provisioners: list[Any] | None = None


class _Module(Struct):
    resources: list[_Resource] | None = None
    variables: dict[str, _Variable] | None = None
    module_calls: "dict[str, _Call] | None" = None


class _Call(Struct):
    expressions: dict[str, Any] | None = None
    module: _Module = field(default_factory=_Module)


class _Root(Struct):
    root_module: _Module = field(default_factory=_Module)


class Configuration:
    def __init__(self, raw: Raw) -> None:
        root = json.decode(raw, type=_Root | None) or _Root()
        self._calls = dict(_walk("", _Call(module=root.root_module)))

    @property
    def variables(self) -> set[str]:
        return set(self._calls[""].module.variables or ())

    @property
    def has_provisioners(self) -> bool:
        return any(resource.provisioners for _, resource in self._resources.values())

    def sensitive_values(self, given: Mapping[str, Any]) -> Iterator[Any]:
        for prefix, call in self._calls.items():
            for name, variable in (call.module.variables or {}).items():
                if variable.sensitive:
                    yield variable.default
                    yield _constant((call.expressions or {}).get(name)) if prefix else given.get(name)

    def arguments(self, address: str) -> set[str]:
        """The top-level arguments and blocks that the code sets. A plan leaves out `dynamic` ones."""
        return set(self._expressions(address)[1])

    def arguments_using(self, address: str, reference: str) -> set[str]:
        """The top-level arguments that mention `reference`, directly or through a module's variables."""
        prefix, expressions = self._expressions(address)
        return {name for name, expression in expressions.items() if self._uses(prefix, expression, reference)}

    def is_literal(self, address: str, block: str, argument: str) -> bool:
        """Whether any such block spells the argument out, here or in the call to its module."""
        prefix, expressions = self._expressions(address)
        blocks = expressions.get(block)
        return isinstance(blocks, list) and any(
            self._literal(prefix, item.get(argument)) for item in blocks if isinstance(item, dict)
        )

    def _expressions(self, address: str) -> tuple[str, dict[str, Any]]:
        prefix, resource = self._resources.get(without_keys(address), ("", _Resource()))
        expressions = json.decode(resource.expressions)
        return prefix, expressions if isinstance(expressions, dict) else {}

    def _uses(self, prefix: str, expression: Any, reference: str) -> bool:
        return any(
            found == reference or (prefix and self._uses(*self._passed(prefix, found), reference))
            for found in _references(expression)
        )

    def _literal(self, prefix: str, expression: Any) -> bool:
        found = list(_references(expression))
        if prefix and len(found) == 1:
            return self._literal(*self._passed(prefix, found[0]))
        return _constant(expression) is not None

    def _passed(self, prefix: str, reference: str) -> tuple[str, Any]:
        """The caller of a module, and what it passes for `var.name`."""
        kind, _, name = reference.partition(".")
        caller = prefix[: prefix.rindex("module.", 0, prefix.rindex(".", 0, -1) + 1)]
        return caller, (self._calls[prefix].expressions or {}).get(name) if kind == "var" else None

    @cached_property
    def _resources(self) -> dict[str, tuple[str, _Resource]]:
        return {
            prefix + resource.address: (prefix, resource)
            for prefix, call in self._calls.items()
            for resource in call.module.resources or ()
        }


def _walk(prefix: str, call: _Call) -> Iterator[tuple[str, _Call]]:
    yield prefix, call
    for name, inner in (call.module.module_calls or {}).items():
        yield from _walk(f"{prefix}module.{name}.", inner)


def _constant(expression: Any) -> Any:
    return expression.get("constant_value") if isinstance(expression, dict) else None


def _references(expression: Any) -> Iterator[str]:
    if isinstance(expression, list):
        for item in expression:
            yield from _references(item)
    elif isinstance(expression, dict) and "constant_value" not in expression:
        for key, item in expression.items():
            yield from map(str, item) if key == "references" and isinstance(item, list) else _references(item)
