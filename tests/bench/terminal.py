"""The terminal commands, on a new installation and on a well-used one. `explain` has a benchmark of its own."""

import subprocess
import sys

from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import AUDIT_ROWS, WELL_USED, age, fresh_bot, timed, with_one_request
from tests.bench._measure import best_run
from tests.terraform_code import held_until
from tests.test_demo import demo

DUMP = """
import csv, sqlite3, sys
csv.writer(sys.stdout).writerows(sqlite3.connect(sys.argv[1]).execute("SELECT * FROM audit"))
"""
AUDITS = ("audit", "audit --format csv", "audit --format jsonl", "audit verify", "audit --request 1")


def run():
    libraries = best_run([sys.executable, "-c", "import dbos, slack_bolt, sqlite_utils"])[0]
    with fresh_bot() as bot:
        with_one_request(bot)
        yield from rows(bot, "new", libraries)
        yield checking(bot)
        age(bot)
        yield from rows(bot, WELL_USED, libraries)
        dump = best_run([sys.executable, "-c", DUMP, bot.data / "ledger.db"])[0]
        for words in AUDITS:
            yield Row(f"`{words}`, {AUDIT_ROWS:,} rows", seconds(bot, words), dump, "Python copying the table to CSV")
        yield retiring(bot, libraries)
    yield Row("`demo --no-clouds` ready", timed(start_demo), libraries, "importing its libraries")


def seconds(bot, words):
    return best_run([*bot.program, *words.split()], env=bot.environment, cwd=bot.directory)[0]


def succeeding(bot, *words):
    return timed(lambda: bot.cli(*words).check_returncode())


def rows(bot, size, libraries):
    took = {words: seconds(bot, words) for words in ("manifest", "check slack", "stop")}
    bot.ask("/plan web")
    took["stop NUMBER"] = succeeding(bot, "stop", bot.ledger.latest(1)[0].id)
    bot.kill()
    took["run"] = timed(lambda: bot.start("run"))
    bot.lose_machine("run")
    bot.start("serve", "worker")
    for words, value in took.items():
        yield Row(f"`{words}`, {size}", value, libraries, "importing its libraries")


def checking(bot):
    def by_hand():
        subprocess.run(["git", "clone", "-q", bot.repo.path, bot.directory / "clone"], check=True)
        where = {"cwd": bot.directory / "clone" / "web", "env": bot.environment}
        subprocess.run(["terraform", "init"], check=True, capture_output=True, **where)

    return Row("`check`, one project", succeeding(bot, "check"), timed(by_hand), "clone + init")


def retiring(bot, libraries):
    """Most of it is the wait for an answer that would show the worker to be alive."""
    bot.repo.commit({"web/main.tf": held_until(bot.directory / "gate", starts := bot.directory / "starts")})
    card = bot.approve(bot.ask("/plan web"), until="*Running.*")
    wait_until(starts.exists, "the apply to begin")
    worker = (bot.data / "workers" / "1" / "id").read_text()
    bot.lose_machine("worker")
    bot.see(card, "secondkey retire")
    return Row(f"`retire`, {WELL_USED}", succeeding(bot, "retire", worker), libraries, "importing its libraries")


def start_demo():
    with demo("--no-clouds"):
        pass
