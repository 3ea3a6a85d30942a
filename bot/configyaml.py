"""The config's YAML as maps, lists and strings, so that a branch called `1.10` or `no` is what was written."""

from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from bot.model import Problem

MOST_BYTES = 2**20
MOST_VALUES = 100_000

Keys = tuple[str, ...]

_NOTHING = {"~", "null", "Null", "NULL"}


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise Problem(f"{path} is over the limit of 1 MB. Share settings through globs and anchors.")
        root = YAML(typ="base").compose(text.replace("\N{NO-BREAK SPACE}".encode(), b" "))
        return _Reader(path).value(root, ()) if isinstance(root, MappingNode) else None
    except OSError as error:
        raise Problem(
            f"Cannot read {path}: {error.strerror}. Set SECONDKEY_CONFIG, or start from config/secondkey.example.yaml."
        ) from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = str(getattr(error, "problem", None) or getattr(error, "reason", ""))
        raise Problem(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {cause}. {_fix(cause)}"
        ) from None
    except RecursionError:
        raise Problem(f"{path} is nested without end. Look for an alias inside its own anchor.") from None


def _fix(cause: str) -> str:
    if r"'\t'" in cause:
        return "Use spaces, not tabs."
    if "byte" in cause:
        return "Save it as UTF-8."
    if "another document" in cause:
        return "Remove the `---`."
    return "Check the indentation, and put quotes round a value that begins with a symbol or holds `: `."


class _Reader:
    """The library's all-strings loader ignores tags and `<<`, and its others would make `1.10` a number."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = count(1)

    def value(self, node: Node, keys: Keys) -> Any:
        if next(self._values) > MOST_VALUES:
            raise Problem(f"{self._path} has over {MOST_VALUES:,} values once its aliases are expanded. Use fewer.")
        if str(node.tag).startswith("!"):
            raise self._mistake(node, keys, f"tags such as {node.tag} are not read. Write the value itself, in quotes")
        if isinstance(node, MappingNode):
            return self._mapping(node, keys)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*keys, str(index))) for index, item in enumerate(node.value)]
        return self._string(node, keys)

    def _mapping(self, node: MappingNode, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        shared: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._mistake(key, keys, "a key must be a plain word. Fill in any {{ template }}")
            if key.value in lines:
                why = f"duplicate key, first given on line {lines[key.value]}. Keep one of them"
                raise self._mistake(key, (*keys, key.value), why)
            lines[key.value] = key.start_mark.line + 1
            if key.value != "<<":
                own[key.value] = self.value(value, (*keys, key.value))
                continue
            for source in value.value if isinstance(value, SequenceNode) else [value]:
                if not isinstance(source, MappingNode):
                    raise self._mistake(key, (*keys, "<<"), "it takes the alias of a map. Write it as `<<: *name`")
                shared = self.value(source, keys) | shared
        return shared | own

    def _string(self, node: Node, keys: Keys) -> str:
        text, bare = str(node.value), not getattr(node, "style", None)
        if keys[0] == "freezes" and keys[-1] == "reason":
            return text
        if bare and text.startswith(("“", "‘")):
            raise self._mistake(node, keys, "its quotes are curly. Use straight ones")
        # Left to pass, an empty `context` or `role_arn` would mean whatever cluster or role the worker has.
        for_terraform = len(keys) == 4 and keys[2] in ("env", "backend_config")
        if not for_terraform and (not text or (bare and text in _NOTHING)):
            # With no line: an empty node's is that of whatever comes next.
            raise Problem(f"{self._path}: {'.'.join(keys)}: has no value. Give it one, or remove it.")
        return text

    def _mistake(self, node: Node, keys: Keys, what: str) -> Problem:
        return Problem(f"{self._path}, line {node.start_mark.line + 1}: {'.'.join(keys) or 'top level'}: {what}.")
