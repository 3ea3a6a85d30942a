"""Times when a change takes one more key: freezes that people declare, and windows in the config."""

from collections.abc import Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.approvals.store import Store
from bot.approvals.tickets import Ticket
from bot.config import Config, Window

EVERYTHING = "all"
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = 24 * 60


class Freeze(NamedTuple):
    target: str
    reason: str
    actor: str
    at: float


class Freezes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Freeze]:
        return [Freeze(*row) for row in self._store.rows("SELECT * FROM freezes ORDER BY at")]

    def add(self, freeze: Freeze) -> None:
        self._store.write("REPLACE INTO freezes VALUES (?, ?, ?, ?)", *freeze)

    def remove(self, target: str) -> None:
        self._store.write("DELETE FROM freezes WHERE target = ?", target)


def freeze_on(ticket: Ticket, config: Config, declared: Sequence[Freeze], now: float) -> str:
    """Why this ticket needs one more key, or nothing. Freezing an account or a glob freezes what is in it."""
    if not (declared or config.freezes):
        return ""
    touched = {EVERYTHING, *(name for target in ticket.targets for name in _with_parents(target, config))}
    for freeze in declared:
        if freeze.target in touched:
            return freeze.reason
    for window in config.freezes:
        targets = {target for name in window.targets for target in config.called(name)} or {EVERYTHING}
        serious = window.every_change or ticket.terms is None or ticket.terms.destructive
        if serious and targets & touched and is_open(window, now):
            return f"{window.reason or 'a change window'} ({window.start} to {window.until}, {window.timezone})"
    return ""


def is_open(window: Window, now: float) -> bool:
    """By the wall clock in its zone, so that it follows daylight saving."""
    local = datetime.fromtimestamp(now, ZoneInfo(window.timezone))
    period = _DAY if window.start[0].isdigit() else 7 * _DAY
    start, end = _minutes(window.start), _minutes(window.until)
    return (local.weekday() * _DAY + local.hour * 60 + local.minute - start) % period < (end - start) % period


def _minutes(moment: str) -> int:
    *day, clock = moment.lower().split()
    hours, minutes = map(int, clock.split(":"))
    return (_DAYS.index(day[0][:3]) * _DAY if day else 0) + hours * 60 + minutes


def _with_parents(target: str, config: Config) -> list[str]:
    whole = target.partition("/")[0]
    account = getattr(config.find(whole), "account", None)
    globs = [glob for glob in config.globs if fnmatchcase(whole, glob)]
    return [whole, *globs, *([f"account:{account}"] if account else [])]
