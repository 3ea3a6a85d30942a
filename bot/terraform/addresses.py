"""Terraform's resource addresses."""

import re
from collections import defaultdict
from collections.abc import Iterable

_NAME = r"[^\W\d][\w-]*"
_MOST_DIGITS = 18  # `int` refuses thousands of them
_KEY = rf'\[(?:\d{{1,{_MOST_DIGITS}}}|"(?:[^"\\\n]|\\.)*")\]'
_MODULE = rf"module\.{_NAME}(?:{_KEY})?"
_RESOURCE = rf"(?!module\.)(?:data\.)?{_NAME}\.{_NAME}(?:{_KEY})?"

KEY = re.compile(_KEY)
RESOURCE = re.compile(rf"(?:{_MODULE}\.)*{_RESOURCE}")
RESOURCE_OR_MODULE = re.compile(rf"(?:{_MODULE}\.)*(?:{_RESOURCE}|{_MODULE})")


def without_keys(address: str) -> str:
    """The block in the configuration that an instance comes from."""
    return KEY.sub("", address) if "[" in address else address


def is_within(address: str, scope: str) -> bool:
    return address == scope or address.startswith((scope + ".", scope + "["))


def condense(addresses: Iterable[str], many: int) -> list[str]:
    """Where a block has `many` counted instances, they become `web[0..99]`. Nothing is dropped."""
    indexes: dict[str, list[int]] = defaultdict(list)
    for address in addresses:
        stem, _, index = address.rpartition("[")
        if index.endswith("]") and index[:-1].isdecimal() and len(index[:-1]) <= _MOST_DIGITS:
            indexes[stem + "["].append(int(index[:-1]))
        else:
            indexes[address] = []
    return [name for stem, found in indexes.items() for name in (_runs(stem, sorted(found), many) if found else [stem])]


def _runs(stem: str, indexes: list[int], many: int) -> list[str]:
    if len(indexes) < many:
        return [f"{stem}{index}]" for index in indexes]
    runs = [[indexes[0], indexes[0]]]
    for index in indexes[1:]:
        if index == runs[-1][1] + 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    parts = [str(first) if first == last else f"{first}..{last}" for first, last in runs]
    return [f"{stem}{', '.join(parts[start : start + 12])}]" for start in range(0, len(parts), 12)]
