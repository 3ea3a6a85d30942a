"""What differs between two cleaned values."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from bot.terraform.reading.values import UNKNOWN, Hidden, Path, at, is_empty, same

_PLAIN = {str, int, float, bool, type(UNKNOWN)}
_SHORT_LIST = 4
_LABELS = ("name", "key", "Sid", "device_name")


class Difference(NamedTuple):
    path: Path
    """For reading: a lone block has no `[0]`."""
    old: Any
    new: Any


def difference(path: Path, old: Any, new: Any) -> Difference:
    """Where only one side is known to be secret, the other almost surely is."""
    if type(old) in _PLAIN and type(new) in _PLAIN:
        return Difference(path, old, new)
    return Difference(path, _masked(old, new), _masked(new, old))


def differences(old: Any, new: Any, path: Path = ()) -> Iterator[Difference]:
    if type(old) in _PLAIN and type(new) in _PLAIN:  # most are, and need none of the rest
        if old != new:
            yield Difference(path, old, new)
    elif same(old, new):
        return
    elif _both(dict, old, new):
        old, new = old or {}, new or {}
        for key in sorted(old.keys() | new.keys()):
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif _both(list, old, new):
        yield from _in_lists(old, new, path)
    else:
        yield difference(path, old, new)


def _both(kind: type, old: Any, new: Any) -> bool:
    return (type(old) is kind or is_empty(old)) and (type(new) is kind or is_empty(new))


def _masked(value: Any, other: Any) -> Any:
    if value is UNKNOWN or is_empty(value) or isinstance(value, Hidden):
        return value
    if isinstance(value, dict) and isinstance(other, dict):
        return {key: _masked(item, other.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(other, list):
        return [_masked(item, twin) for item, twin in zip_longest(value, other[: len(value)])]
    return Hidden(0) if isinstance(other, Hidden) else value


def _in_lists(old: Any, new: Any, path: Path) -> Iterator[Difference]:
    before, after = old or [], new or []
    intricate = any(isinstance(item, dict | list | Hidden) for item in before + after)
    if intricate and len(before) <= 1 and len(after) <= 1:
        yield from _in_items(before[0] if before else None, after[0] if after else None, path)
        return
    # JSON cannot tell a set from a list, so match equal items wherever they stand.
    gone, come = _unmatched(before, after), _unmatched(after, before)
    kept = [
        [signature(item) for index, item in enumerate(items) if index not in out]
        for items, out in ((before, gone), (after, come))
    ]
    reordered = kept[0] != kept[1]  # never so in a set, which is always written in the same order
    if not intricate and (reordered or max(len(before), len(after)) <= _SHORT_LIST):
        yield difference(path, old, new)
        return
    if reordered:
        for index, (was, now) in enumerate(zip_longest(before, after)):
            yield from _in_items(was, now, (*path, index))
        return
    pairs = _pair(gone, come)
    for index, place in pairs.items():
        yield from differences(gone.pop(index), come.pop(place), (*path, place))
    yield from (Difference((*path, index), item, None) for index, item in gone.items())
    yield from (Difference((*path, index), None, item) for index, item in come.items())


def _in_items(old: Any, new: Any, path: Path) -> list[Difference]:
    """An empty block means something by being there: `allow {}` is not `block {}`."""
    found = list(differences(old, new, path))
    return found or ([Difference(path, old, new)] if (old is None) != (new is None) else [])


def _pair(gone: dict[int, Any], come: dict[int, Any]) -> dict[int, int]:
    """Which old item became which new one: by name where blocks have names, and otherwise in order."""
    items = [*gone.values(), *come.values()]
    for label in _LABELS:
        old, new = ({signature(at(item, label)): index for index, item in side.items()} for side in (gone, come))
        if None not in old | new and len(old) + len(new) == len(items) and old.keys() & new.keys():
            return {index: new[name] for name, index in old.items() if name in new}
    blocks = len(gone) == len(come) and all(isinstance(item, dict | list) for item in items)
    return dict(zip(gone, come, strict=False)) if blocks or any(isinstance(item, Hidden) for item in items) else {}


def _unmatched(items: list[Any], others: list[Any]) -> dict[int, Any]:
    spare = Counter(map(signature, others))
    result = {}
    for index, item in enumerate(items):
        spare[key := signature(item)] -= 1
        if spare[key] < 0:
            result[index] = item
    return result


def signature(value: Any) -> Any:
    """Hashable, and equal for values that are the `same`."""
    if is_empty(value):
        return None
    if isinstance(value, dict):
        return frozenset((key, signature(item)) for key, item in value.items() if not is_empty(item))
    return tuple(map(signature, value)) if isinstance(value, list) else value
