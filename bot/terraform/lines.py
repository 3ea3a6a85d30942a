"""Differences as lines, in Terraform's own notation."""

import difflib
import json
import re
from functools import lru_cache
from json.encoder import encode_basestring
from os.path import commonprefix
from typing import Any

from bot.terraform.reading.differences import Difference
from bot.terraform.reading.edits import Edit
from bot.terraform.reading.secrets import MASK
from bot.terraform.reading.values import UNKNOWN, Hidden, Path, is_empty

_FORCES = "   # forces replacement"
_LONG = 72
_CONTEXT = 24
_MOST_LINES_TO_ALIGN = 2000


@lru_cache(maxsize=1024)
def edit_lines(edit: Edit) -> tuple[str, ...]:
    """What forces replacement comes first."""
    forcing = [line for item in edit.forcing for line in lines_for(item, _FORCES)]
    return (*forcing, *[line for item in edit.others for line in lines_for(item)])


def lines_for(difference: Difference, note: str = "") -> list[str]:
    path, old, new = path_text(difference.path), difference.old, difference.new
    if isinstance(old, str) and isinstance(new, str):
        if "\n" in old + new and ("\n" in old.strip() or "\n" in new.strip()):
            return [f"~ {path} = (text){note}", *_changed_lines(old, new)]
        old, new = _around_the_change(old, new)
    if old is None and new is not None:
        return [f"+ {path} = {value_text(new)}{note}"]
    if new is None and old is not None and not note:
        return [f"- {path} = {value_text(old)}"]
    if isinstance(old, Hidden) and isinstance(new, Hidden):
        return [f"~ {path} = {MASK}{note}"]
    return [f"~ {path} = {value_text(old)} -> {value_text(new)}{note}"]


@lru_cache(maxsize=4096)
def path_text(path: Path) -> str:
    steps = (
        f".{step}" if isinstance(step, str) and re.fullmatch(r"[\w-]+|\*", step) else f"[{value_text(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def value_text(value: Any) -> str:
    if type(value) is str:
        return encode_basestring(value)
    if isinstance(value, Hidden):
        return MASK
    if value is UNKNOWN:
        return repr(value)
    if isinstance(value, dict):
        pairs = [f"{path_text((key,))} = {value_text(item)}" for key, item in value.items() if not is_empty(item)]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    return json.dumps(value)


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    """Drop what two long strings share at either end, so that the difference is what shows."""
    if max(len(old), len(new)) <= _LONG:
        return old, new
    if (start := len(commonprefix((old, new))) - _CONTEXT) > 1:
        old, new = "…" + old[start:], "…" + new[start:]
    if (end := len(commonprefix((old[::-1], new[::-1]))) - _CONTEXT) > 1:
        old, new = old[:-end] + "…", new[:-end] + "…"
    return old, new


def _changed_lines(old: str, new: str) -> list[str]:
    before, after = old.splitlines(), new.splitlines()
    if len(before) + len(after) > _MOST_LINES_TO_ALIGN:  # aligning can take quadratic time
        kept = set(before) & set(after)
        found = [sign + line for sign, side in (("-", before), ("+", after)) for line in side if line not in kept]
    else:
        found = [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if line[0] != "@"]
    return [f"    {line[0]} {line[1:]}" for line in found] or ["    (only line endings or order differ)"]
