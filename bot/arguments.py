"""Reading a command's arguments as people type them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.model import Problem
from bot.typography import QUOTED, unformatted, with_hyphens
from bot.wording import code, did_you_mean, names, shorten

_WORD = re.compile(rf"""(?:{QUOTED}|[^\s"'])+|(?P<unclosed>["'])""")
_YES, _NO = {"yes", "true", "on", "1"}, {"no", "false", "off", "0"}


@dataclass(frozen=True)
class Syntax:
    positionals: tuple[str, ...]
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    repeatable: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    """Positionals that may be left off the end."""

    def __str__(self) -> str:
        return " ".join(
            [f"<{name}>" for name in self.positionals]
            + [f"[<{name}>]" for name in self.optional]
            + [f"[{name}=]" for name in self.options]
            + [f"[{name}]" for name in self.flags]
        )


@dataclass(frozen=True)
class Arguments:
    positionals: tuple[str, ...]
    options: Mapping[str, list[str]] = field(default_factory=dict)

    def all(self, name: str) -> list[str]:
        return self.options.get(name, [])

    def get(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.get(name)
        if value is not None and value.lower() not in _YES | _NO:
            raise Problem(f"{code(name)} is `yes` or `no`, not {code(value)}.")
        return default if value is None else value.lower() in _YES


def read_arguments(text: str, syntax: Syntax) -> Arguments:
    """Accepts `key=value`, `--key value` and `--key=value`, with keywords in any letter case."""
    positionals: list[str] = []
    options: dict[str, list[str]] = {}
    words = map(_unquoted, _words(text, syntax))
    for word in words:
        key, equals, value = word.lstrip("-").partition("=")
        key = key.lower()
        dashed = word.startswith("-")
        wanted = len(positionals) < len(syntax.positionals)
        if key in syntax.flags and (dashed or equals or not wanted):
            value = value if equals else "yes"
        elif key in syntax.options and (dashed or equals):
            if not equals and (value := next(words, "")).startswith("--"):
                value = ""
        elif (
            len(positionals) < len(syntax.positionals + syntax.optional) and not dashed and (positionals or not equals)
        ):  # a label selector has an `=` of its own
            positionals.append(re.sub(r"""(?<==)(["'])([\w.-]+)\1""", r"\2", word))
            continue
        else:
            hint = f" Write {code(key + '=…')}." if key in syntax.options else ""
            hint = hint or did_you_mean(key, syntax.options + syntax.flags)
            hint = hint or ("" if dashed or equals else " A value with spaces in it needs quotes.")
            raise Problem(f"I don't understand {code(shorten(word, 80))}.{hint}")
        if not (value := _unquoted(value)):
            raise Problem(f"{code(key + '=')} needs a value.")
        if value not in options.setdefault(key, []):
            options[key].append(value)
        if len(options[key]) > 1 and key not in syntax.repeatable:
            raise Problem(f"{code(key)} is given twice, as {names(options[key])}.")
    if missing := syntax.positionals[len(positionals) :]:
        raise Problem(f"Which {missing[0]}?")
    return Arguments(tuple(positionals), options)


def _words(text: str, syntax: Syntax) -> list[str]:
    """`pace = 3` and `a, b` are one word each. Quotes inside a word stay, because `web["a b"]` needs them."""
    words: list[str] = []
    for match in _WORD.finditer(with_hyphens(unformatted(text))):
        if match["unclosed"]:
            raise Problem(f"A {code(match[0])} is opened and never closed.")
        word = match[0].rstrip(".")  # a phone turns two spaces into a full stop
        is_keyword = word.startswith("-") or word.partition("=")[0].lower() in syntax.options + syntax.flags
        if words and is_keyword:
            words[-1:] = [words[-1].removesuffix(","), word]
        elif words and (words[-1].endswith(("=", ",")) or word.startswith(("=", "!=", ","))):
            words[-1] += word
        elif word:
            words.append(word)
    return words


def _unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'":
        return word[1:-1].replace('\\"', '"') if word[0] == '"' else word[1:-1]
    return word


def choose(kind: str, name: str, known: Mapping[str, object]) -> str:
    """The configured name that `name` means. Phones capitalise, so letter case decides only between twins."""
    matches = [name] if name in known else [other for other in known if other.lower() == name.lower()]
    if len(matches) == 1:
        return matches[0]
    rest = f" I know {names(known, most=12)}." if known else f" No {kind} is configured."
    raise Problem(f"There is no {kind} called {code(shorten(name, 80))}.{did_you_mean(name, known) or rest}")
