"""How quickly the bot answers in Slack, idle and under load."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

import psutil

from bot.approvals.tickets import State
from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import fresh_bot, timed
from tests.bench._measure import best_run
from tests.harness import APPROVER, REQUESTER
from tests.terraform_code import held_until, pool, running


def run():
    yield from starting_and_idling()
    yield from acknowledging()
    yield from one_job()


def starting_and_idling():
    python, _ = best_run([sys.executable, "-c", ""])
    yield Row(
        "`secondkey --help`", best_run([sys.executable, "-m", "bot", "--help"])[0], python, "bare Python", most=0.2
    )
    seconds, memory = best_run([sys.executable, "-c", "import dbos, slack_bolt, sqlite_utils"])
    with fresh_bot() as bot:
        bot.project(pool("a"))
        bot.configure(bot.config)
        yield Row("`serve` ready", timed(lambda: bot.start("serve")), seconds, "importing its libraries", most=2)
        bot.start("worker")
        bot.ask("/plan web")
        time.sleep(3)
        processes = {name: psutil.Process(process.pid) for name, process in bot.processes.items()}
        for process in processes.values():
            process.cpu_percent()
        time.sleep(10)
        for name, process in processes.items():
            yield Row(
                f"`{name}` idle, memory", process.memory_info().rss / 2**20, memory, "its libraries", "MB", most=125
            )
            yield Row(f"`{name}` idle, CPU", process.cpu_percent(), 100, "one core", "%", most=5)


def acknowledging():
    for transport, http in (("Socket Mode", False), ("HTTP", True)):
        p99, quiet = max(burst(http) for _ in range(5))
        what = f"p99 acknowledgement of 200 commands from 20 callers, both cores busy, {transport}, worst of 5"
        yield Row(what, p99 * 1000, quiet * 1000, "one alone", "ms", most=300)


def burst(http):
    busy = 'resource "terraform_data" "a" { count = 60000 }'  # keeps a core busy for longer than this takes
    with fresh_bot(http=http) as bot:
        for name in ("web", "one", "two"):
            bot.project(pool("a") if name == "web" else busy, name)
        bot.launch()
        quiet = median(bot.slack.command(REQUESTER, "/secondkey help").seconds for _ in range(10))
        for name in ("one", "two"):
            bot.ask(f"/plan {name}", "Planning")
        with ThreadPoolExecutor(20) as callers:
            acks = list(callers.map(lambda _: bot.slack.command(REQUESTER, "/plan web"), range(200)))
        wait_until(lambda: len(bot.ledger.latest(999)) == 202, "every command to become a request")
        assert all(ack.acked for ack in acks)
        assert [bot.ledger.ticket(id).state for id in (1, 2)] == [State.PREVIEWING] * 2
        return quantiles([ack.seconds for ack in acks], n=100)[98], quiet


def one_job():
    with fresh_bot() as bot:
        gate, log = bot.directory / "gate", bot.directory / "starts"
        bot.project(held_until(gate, log) + running("sleep 3", "last", "depends_on = [terraform_data.job]"))
        bot.launch()

        def once():
            gate.unlink(missing_ok=True)
            card = bot.ask("/plan web replace=terraform_data.job replace=terraform_data.last")
            if "needs 2 keys" in card.content:
                bot.press(REQUESTER, card, "Approve")
            time.sleep(3)
            seen, pressed = bot.log.read_text().count("-execute started"), time.perf_counter()
            bot.press(APPROVER, card, "Approve")
            wait_until(lambda: bot.log.read_text().count("-execute started") > seen, "the job to start")
            start = time.perf_counter() - pressed
            bot.hear(card, "creating terraform_data.job")
            gate.touch()
            line = timed(lambda: bot.hear(card, "creating terraform_data.last"))
            bot.see(card, "*Done*")
            return start, line

        starts, lines = zip(*(once() for _ in range(5)), strict=True)
        yield Row("Last key to the job's start", max(starts) * 1000, 100, "the queue's polling", "ms", most=300)
        yield Row("An event to its line in the thread", max(lines), 1.2, "Slack's gap between edits", most=1.5)
