"""What differs between two cleaned values."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from bot.terraform.reading.values import UNKNOWN, Hidden, Path, is_empty, same

_SHORT_LIST = 4


class Difference(NamedTuple):
    path: Path
    """For reading: a lone block has no `[0]`."""
    old: Any
    new: Any


def difference(path: Path, old: Any, new: Any) -> Difference:
    """Where only one side is known to be secret, the other almost surely is."""
    return Difference(path, _masked(old, new), _masked(new, old))


def differences(old: Any, new: Any, path: Path = ()) -> Iterator[Difference]:
    if same(old, new):
        return
    if _both(dict, old, new):
        old, new = old or {}, new or {}
        for key in sorted(old.keys() | new.keys()):
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif _both(list, old, new):
        yield from _in_lists(old or [], new or [], path)
    else:
        yield difference(path, old, new)


def _both(kind: type, old: Any, new: Any) -> bool:
    return all(isinstance(side, kind) or is_empty(side) for side in (old, new))


def _masked(value: Any, other: Any) -> Any:
    if value is UNKNOWN or is_empty(value) or isinstance(value, Hidden):
        return value
    if isinstance(value, dict) and isinstance(other, dict):
        return {key: _masked(item, other.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(other, list):
        return [_masked(item, twin) for item, twin in zip_longest(value, other[: len(value)])]
    return Hidden(0) if isinstance(other, Hidden) else value


def _in_lists(old: list[Any], new: list[Any], path: Path) -> Iterator[Difference]:
    blocks = any(isinstance(item, dict) for item in old + new)
    if len(old) <= 1 and len(new) <= 1 and (blocks or any(isinstance(item, Hidden) for item in old + new)):
        yield from differences(old[0] if old else None, new[0] if new else None, path)
        return
    # JSON cannot tell a set from a list, so match equal items wherever they stand.
    gone, come = _unmatched(old, new), _unmatched(new, old)
    secret = any(isinstance(item, Hidden) for _, item in gone + come)
    if not (gone or come) or not (blocks or secret or max(len(old), len(new)) > _SHORT_LIST):
        yield difference(path, old, new)
    elif secret or (blocks and len(gone) == len(come)):
        for (index, before), (place, after) in zip_longest(gone, come, fillvalue=(0, None)):
            yield from differences(before, after, (*path, index if after is None else place))
    else:
        yield from (Difference((*path, index), item, None) for index, item in gone)
        yield from (Difference((*path, index), None, item) for index, item in come)


def _unmatched(items: list[Any], others: list[Any]) -> list[tuple[Any, Any]]:
    spare = Counter(map(signature, others))
    result = []
    for index, item in enumerate(items):
        spare[key := signature(item)] -= 1
        if spare[key] < 0:
            result.append((index, item))
    return result


def signature(value: Any) -> Any:
    """Hashable, and equal for values that are the `same`."""
    if is_empty(value):
        return None
    if isinstance(value, dict):
        return frozenset((key, signature(item)) for key, item in value.items() if not is_empty(item))
    return tuple(map(signature, value)) if isinstance(value, list) else value
