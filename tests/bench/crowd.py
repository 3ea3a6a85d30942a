"""Fifty applies reporting at once, against Slack's rate limits. Those limits make this take about five minutes."""

import time

from bot.approvals.tickets import State
from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import fresh_bot
from tests.harness import REQUESTER
from tests.terraform_code import running

JOBS = 50
EDITS_A_MINUTE = 50


def run():
    channels = [f"C0TEAM{number}" for number in range(10)]
    with fresh_bot(channels=channels) as bot:
        gate = bot.directory / "gate"
        for number in range(JOBS):
            bot.project(running(f"while [ ! -e {gate} ]; do sleep 1; done"), f"p{number}")
        bot.config["access"]["channels"] = channels
        bot.launch()
        for number in range(JOBS):
            bot.slack.command(REQUESTER, f"/plan p{number}", channel=channels[number % len(channels)])
        wait_until(lambda: len(bot.ledger.in_state(State.WAITING)) == JOBS, "every preview", 120)
        for ticket in bot.ledger.in_state(State.WAITING):
            bot.approve_unseen(REQUESTER, ticket)

        def all_say(words):
            return sum(words in card.content for card in bot.slack.messages()) == JOBS

        wait_until(lambda: all_say("*Running.*"), "every card to be running", 400)
        time.sleep(65)  # progress edits, which each job's clock asks for, fill the window
        gate.touch()
        wait_until(lambda: not bot.ledger.in_state(State.RUNNING), "every apply to end")
        ended = time.time()
        wait_until(lambda: all_say("*Done*"), "every card to be done", 400)
        late = time.time() - ended
        edits = [
            call
            for call in bot.slack.calls
            if call.method == "chat.update" and ended + 0.5 < call.at < ended + late - 0.5
        ]
        assert all("*Done*" in call.body for call in edits), "progress was drawn while a card was out of date"
        assert not [call for call in bot.slack.calls if call.error], "Slack refused a call"
    yield Row(
        "50 jobs end at once: every card current, with no 429",
        late,
        60 * JOBS / EDITS_A_MINUTE,
        "50 edits a minute",
        most_ratio=1.2,
    )
