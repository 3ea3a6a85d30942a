"""`serve`, put together: a few loops around the ledger, and a way in from Slack."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from bot.approvals.course import Course
from bot.approvals.ledger import Ledger
from bot.config import Config
from bot.health import Health
from bot.jobs.chores import Chores
from bot.jobs.relay import Relay
from bot.jobs.store import JobStore, job_store_url
from bot.model import Command
from bot.slack.desk import Desk
from bot.slack.groups import Groups
from bot.slack.listeners import make_app
from bot.slack.painter import Painter
from bot.slack.replies import Replies
from bot.slack.transport import Transport

log = logging.getLogger(__name__)

_LEAST_GAP_SECONDS = 0.02


def start_serving(config: Config, commands: Mapping[str, Command], transport: Transport, data: Path) -> None:
    ledger = Ledger(data / "ledger.db")
    course = Course(ledger, config)
    health = Health(ledger)

    def keep_turning(name: str, turn: Callable[[], float]) -> None:
        threading.Thread(target=_loop, args=(name, turn, ledger.store.watch(), health), name=name, daemon=True).start()

    jobs = JobStore(job_store_url(data))
    keep_turning("relay", Relay(course, jobs).turn)  # before anything that needs Slack
    keep_turning("chores", Chores(course, jobs).turn)
    replies = Replies(transport.client())
    painter = Painter(course, transport.client(), lambda ticket, why: replies.cannot_post(ledger.delivery(ticket), why))
    desk = Desk(course, commands, Groups(transport.client(timeout=2)), replies, transport.workspace())
    keep_turning("painter", painter.turn)
    keep_turning("desk", desk.turn)
    transport.open(
        make_app(ledger.inbox, transport.client(), transport.signing_secret, desk.options), health.in_front_of
    )


def _loop(name: str, turn: Callable[[], float], changed: threading.Event, health: Health) -> None:
    """Call `turn` for ever: when the ledger changes, and otherwise as often as it asks."""
    health.turned(name)
    gap = 0 if name == "desk" else _LEAST_GAP_SECONDS
    while True:
        changed.clear()
        began = time.monotonic()
        try:
            rest = turn()
        except Exception as failure:
            storage = isinstance(failure, sqlite3.Error | SQLAlchemyError)
            log.error(
                "the %s failed, and will try again: %s", name, getattr(failure, "orig", failure), exc_info=not storage
            )
            time.sleep(1)
        else:
            health.turned(name)
            # In a burst of commits, let them gather, so that the loops do not crowd out the acknowledgements.
            if changed.wait(rest) and rest:
                time.sleep(max(0, began + gap - time.monotonic()))
