"""The shape of a finding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from bot.terraform.addresses import condense
from bot.terraform.reading.changes import Change
from bot.wording import names


@dataclass(frozen=True)
class Finding:
    code: str
    addresses: tuple[str, ...]
    text: str
    """The consequence, then the remedy."""
    lines: tuple[str, ...] = ()
    """An edit to make, ready to paste."""
    destructive: bool = False
    """The plan needs two keys on this account, whatever its actions say."""


def findings_for(
    code: str, changes: Iterable[Change], judge: Callable[[Change], str | None], destructive: bool = False
) -> Iterator[Finding]:
    """One finding for all the instances of a block that get the same verdict. `{it}` in a verdict names them."""
    alike = defaultdict(list)
    for change in changes:
        if verdict := judge(change):
            alike[change.block, verdict].append(change.address)
    for (_, verdict), addresses in alike.items():
        yield Finding(code, tuple(addresses), verdict.replace("{it}", named(addresses), 1), destructive=destructive)


def named(addresses: Iterable[str]) -> str:
    return names(condense(addresses, 3), most=4)
