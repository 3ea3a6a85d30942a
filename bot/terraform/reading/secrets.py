"""The second layer: knowing a secret's value, find its copies."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

import ahocorasick
import msgspec

from bot.terraform.reading.suspects import secret_spans

MASK = "(sensitive)"
# Short text turns up by chance. Under 8 characters a copy must stand as a word, and under 4 be the whole value.
DISTINCT = 8
_WORD = 4
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}={0,2}")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = frozenset(values) - {"", "true", "false"}
        self._names: dict[str, str] = {}

    def plus(self, values: "Iterable[str] | Secrets") -> "Secrets":
        return Secrets((*self._values, *(values._values if isinstance(values, Secrets) else values)))

    def __repr__(self) -> str:
        return f"Secrets({len(self._values)})"

    def found_in(self, text: str) -> bool:
        """Whether `text` is, holds or encodes a secret."""
        if text in self._values or secret_spans(text) or (self._finder and self._copies(text)):
            return True
        inner = _decoded(text)
        return inner is not None and (inner in self._values or bool(self._spans(inner)))

    def copied_in(self, text: str) -> bool:
        """Whether `text` holds a known secret, as opposed to something that only looks like one."""
        return text in self._values or bool(self._copies(text))

    def is_number(self, number: float) -> bool:
        return len(text := str(number)) >= _WORD and text in self._values

    def scrub(self, text: str) -> str:
        spans = self._spans(text)
        spans += [blob.span() for blob in _BASE64.finditer(text) if self._spans(_decoded(blob[0]) or "")]
        pieces, position = [], 0
        for start, end in sorted(spans):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join(pieces) + text[position:] if spans else text

    def scrub_name(self, name: str) -> str:
        """The same few attributes come up in every resource, so each is scrubbed once."""
        if name not in self._names:
            self._names[name] = self.scrub(name)
        return self._names[name]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return secret_spans(text) + self._copies(text)

    def _copies(self, text: str) -> list[tuple[int, int]]:
        spans = []
        for last, length in self._finder.iter(text) if self._finder else ():
            start, end = last + 1 - length, last + 1
            if length >= DISTINCT or not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                spans.append((start, end))
        return spans

    @cached_property
    def _finder(self) -> Any:
        """One pass over a text, however many secrets there are."""
        finder = ahocorasick.Automaton()
        for value in self._values:
            for form in _forms(value):
                if len(form) >= _WORD:
                    finder.add_word(form, len(form))
        finder.make_automaton()
        return finder if len(finder) else None


def _forms(value: str) -> set[str]:
    """The ways a value gets written down again: whole, escaped, or in its telling parts."""
    parts = {value, value.strip()}
    if len(value) >= DISTINCT:
        parts.add(_decoded(value) or value)
        for whole in list(parts):
            parts.update(leaf for leaf in leaves(embedded_json(whole)) if len(leaf) >= DISTINCT)
            parts.update(whole[start:end].strip("\"'") for start, end in secret_spans(whole))
            if "\n" in whole:
                parts.update(line for line in map(str.strip, whole.splitlines()) if len(line) >= 2 * DISTINCT)
    for part in [part for part in parts if not part.replace("-", "").replace("_", "").isalnum() or not part.isascii()]:
        escaped = json.dumps(part, ensure_ascii=False)[1:-1]
        by_go = re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", escaped)
        parts |= {escaped, by_go, json.dumps(part)[1:-1], quote(part, safe=""), quote_plus(part)}
    return parts


def _decoded(text: str) -> str | None:
    if len(text) % 4 or not _BASE64.fullmatch(text):
        return None
    try:
        return base64.b64decode(text).decode()
    except ValueError:
        return None


def embedded_json(text: str) -> Any:
    """The object or list that `text` spells, if it spells one."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def marked(value: Any, mask: Any) -> Iterator[str]:
    """The first layer: what Terraform marks. A mask of `true` covers everything beneath it."""
    if mask is True:
        yield from leaves(value)
    elif isinstance(mask, dict) and isinstance(value, dict):
        for key, inner in mask.items():
            if inner:
                yield from marked(value.get(key), inner)
    elif isinstance(mask, list) and isinstance(value, list):
        for item, inner in zip(value, mask, strict=False):
            yield from marked(item, inner)
    elif has_mark(mask):  # a mask of the wrong shape still says that something here is secret
        yield from leaves(value)


def has_mark(mask: Any) -> bool:
    if isinstance(mask, dict | list):
        return any(map(has_mark, mask.values() if isinstance(mask, dict) else mask))
    return mask is True
