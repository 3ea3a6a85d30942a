"""`python -m tests.operating.keep_release NAME` stores a ledger and a job store that later releases must open."""

import sqlite3
import sys
import tempfile
from pathlib import Path

from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, Bot
from tests.terraform_code import held_until, pool

release = Path(__file__).parent / "releases" / sys.argv[1]
release.mkdir(parents=True)
with tempfile.TemporaryDirectory() as directory, Bot(Path(directory)) as bot:
    bot.project(pool("large"), applied=pool("small"))
    bot.project(pool("a"), "api")
    bot.launch()
    bot.approve(bot.ask("/plan web"))
    card = bot.ask("/plan api")
    bot.press(APPROVER, card, "Reject")
    wait_until(lambda: bot.slack.modal(APPROVER), "the form")
    bot.slack.submit(APPROVER, "Not today")
    bot.see(card, "*Rejected*")
    bot.repo.commit({"web/more.tf": held_until("gate", "starts")})
    bot.hear(bot.approve(bot.ask("/plan web"), until="*Running.*"), "in flight")
    bot.lose_machine("worker")
    bot.ask("/plan api", "Starting")
    wait_until(lambda: all(errand.presses is not None for errand in bot.ledger.errands()), "the job to be enqueued")
    bot.kill()
    (release / "anchor").write_text(bot.ledger.audit.verify()[1] + "\n")
    (release / "worker-id").write_text((bot.data / "workers" / "1" / "id").read_text())
    for name in ("ledger", "jobs"):
        (release / f"{name}.sql").write_text("\n".join(sqlite3.connect(bot.data / f"{name}.db").iterdump()) + "\n")
