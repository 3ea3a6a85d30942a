"""`serve`, put together: three loops around the ledger, and a way in from Slack."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from dbos import DBOS

from bot.approvals.course import Course
from bot.approvals.ledger import Ledger
from bot.config import Config
from bot.jobs.relay import Relay
from bot.jobs.wire import local_job_store
from bot.model import Command
from bot.slack.desk import Desk
from bot.slack.groups import Groups
from bot.slack.listeners import make_app
from bot.slack.painter import Painter
from bot.slack.replies import Replies
from bot.slack.transport import Transport

log = logging.getLogger(__name__)


def start_serving(config: Config, commands: Mapping[str, Command], transport: Transport, data: Path) -> None:
    ledger = Ledger(data / "ledger.db")
    course = Course(ledger, config)
    job_store = local_job_store(data)
    DBOS.migrate(job_store)
    _keep_turning("relay", Relay(course, job_store).turn, ledger.store.watch())  # before anything that needs Slack
    replies = Replies(transport.client())
    painter = Painter(course, transport.client(), lambda ticket, why: replies.cannot_post(ledger.delivery(ticket), why))
    desk = Desk(course, commands, Groups(transport.client(timeout=2)), replies, transport.workspace())
    _keep_turning("painter", painter.turn, ledger.store.watch())
    _keep_turning("desk", desk.turn, ledger.store.watch())
    transport.open(make_app(ledger.inbox, transport.client(), transport.signing_secret))


def _keep_turning(name: str, turn: Callable[[], float], changed: threading.Event) -> None:
    """Call `turn` for ever: when the ledger changes, and otherwise as often as it asks."""

    def loop() -> None:
        while True:
            changed.clear()
            try:
                changed.wait(turn())
            except Exception:
                log.exception("the %s failed, and will try again", name)
                time.sleep(1)

    threading.Thread(target=loop, name=name, daemon=True).start()
