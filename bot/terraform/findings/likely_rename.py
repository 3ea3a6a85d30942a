"""One resource is destroyed and an identical one created: a rename that lacks its `moved` block."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from bot.terraform.addresses import KEY
from bot.terraform.findings.finding import Finding, named
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.differences import signature
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import UNKNOWN, is_empty

CODE = "likely-rename"
_SHARED_BY_ALL = {"region", "project", "zone", "location", "deletion_policy", "tags_all", "effective_labels"}


def find(plan: Plan) -> Iterator[Finding]:
    by_type: dict[str, tuple[list[Change], list[Change]]] = defaultdict(lambda: ([], []))
    for change in plan.changes:
        if change.action is Action.CREATE:
            by_type[change.type][1].append(change)
        elif change.action is Action.DELETE and not change.deposed and change.reason != "delete_because_count_index":
            by_type[change.type][0].append(change)
    renames: dict[tuple[str, str], list[tuple[Change, Change]]] = defaultdict(list)
    for gone, come in by_type.values():
        for old, new in _twins(gone, come) if gone and come else ():
            renames[old.block, new.block].append((old, new))
    for pairs in renames.values():
        olds, news = [old.address for old, _ in pairs], [new.address for _, new in pairs]
        text = (
            f"{named(olds)} would be destroyed and {named(news)} created with the same arguments. "
            "If that is a rename, add the block below to keep what exists."
        )
        blocks = (("moved {", f"  from = {old}", f"  to   = {new}", "}") for old, new in _moves(olds, news))
        yield Finding(CODE, (*olds, *news), text, tuple(line for block in blocks for line in block))


def _twins(gone: list[Change], come: list[Change]) -> Iterator[tuple[Change, Change]]:
    """Pairs that match each other and nothing else. Identical instances are told apart by their keys."""
    by_arguments: dict[tuple[str, ...], list[Change]] = defaultdict(list)
    for new in come:
        known = tuple(sorted(key for key, value in new.after.items() if _is_settled(value) and not is_empty(value)))
        if any(key not in _SHARED_BY_ALL and not isinstance(new.after[key], bool) for key in known):
            by_arguments[known].append(new)
    pairs = []
    for known, candidates in by_arguments.items():
        sides: dict[Any, tuple[list[Change], list[Change]]] = defaultdict(lambda: ([], []))
        for old in gone:
            sides[signature([old.before.get(key) for key in known])][0].append(old)
        for new in candidates:
            sides[signature([new.after[key] for key in known])][1].append(new)
        for olds, news in sides.values():
            if len(olds) == len(news) == 1:
                pairs.append((olds[0], news[0]))
            elif len({old.block for old in olds}) == len({new.block for new in news}) == 1:
                keyed = {_keys(old.address): old for old in olds}
                pairs += [(keyed[_keys(new.address)], new) for new in news if _keys(new.address) in keyed]
    pairs = [(old, new) for old, new in pairs if _agrees(old.before, new.after) and not _is_shift(old, new)]
    claims = Counter(old.address for old, _ in pairs)
    return (pair for pair in pairs if claims[pair[0].address] == 1)


def _is_settled(value: Any) -> bool:
    """Known, and free of blocks, whose defaults differ between a live object and a planned one."""
    if isinstance(value, list):
        return all(not isinstance(item, dict) and _is_settled(item) for item in value)
    return all(map(_is_settled, value.values())) if isinstance(value, dict) else value is not UNKNOWN


def _agrees(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_agrees(old.get(key), new.get(key)) for key in old.keys() | new.keys())
    if isinstance(old, list) and isinstance(new, list) and old and new:
        return len(old) == len(new) and all(map(_agrees, old, new))
    return new is UNKNOWN or bool(old == new) or not (old or new)


def _is_shift(old: Change, new: Change) -> bool:
    """Another index of the same counted block: that is `count-shift`."""
    keys = (_keys(old.address), _keys(new.address))
    return old.block == new.block and len(keys[0]) == len(keys[1]) and '"' not in "".join(keys[0] + keys[1])


def _keys(address: str) -> tuple[str, ...]:
    return tuple(KEY.findall(address))


def _moves(olds: list[str], news: list[str]) -> list[tuple[str, str]]:
    """One block moves every instance, where each keeps its key."""
    moves = list(zip(olds, news, strict=True))
    whole = {(old.removesuffix(key), new.removesuffix(key)) for old, new in moves for key in _keys(old)[-1:]}
    kept = all(old.endswith("]") and new.endswith(_keys(old)[-1]) for old, new in moves)
    return sorted(whole) if kept else moves
