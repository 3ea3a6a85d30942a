"""Each command, form and button that `serve` answers by itself, on a new installation and on a well-used one."""

import time
from statistics import median

from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import PAST, WELL_USED, age, fresh_bot, rested, timed, with_one_request
from tests.harness import APPROVER, REQUESTER

OVERVIEWS = ("Home tab", "`jobs`", "`history`")


def run():
    with fresh_bot() as bot:
        with_one_request(bot)
        new = answers(bot) | changes(bot)
        age(bot, projects=1, still_open=0)
        bot.press(APPROVER, bot.slack.messages()[-1], "Reject")
        wait_until(lambda: bot.slack.modal(APPROVER), "the form")
        bot.slack.submit(APPROVER, "Leave nothing open")
        old = answers(bot)
    for name in OVERVIEWS:
        yield Row(f"{name} with {PAST:,} past requests", old[name], new[name], "a new ledger", "ms", most_ratio=2)
    with fresh_bot() as bot:
        with_one_request(bot)
        age(bot)
        for name, milliseconds in (answers(bot) | changes(bot)).items():
            yield Row(f"{name} with {WELL_USED}", milliseconds, new[name], "a new installation", "ms", most=300)


def until_slack_gets(bot, method, action, *arguments):
    def act():
        calls = len(bot.slack.calls)
        action(*arguments)
        deadline = time.monotonic() + 30
        while not any(call.method == method for call in bot.slack.calls[calls:]):
            assert time.monotonic() < deadline, f"no {method} came"
            time.sleep(0.0005)

    return act


def answers(bot):
    """What changes nothing: the median of 15, in milliseconds."""
    slack = bot.slack
    actions = {"Home tab": until_slack_gets(bot, "views.publish", slack.open_home, APPROVER)}
    for verb in ("jobs", "history", "history web", "help"):
        actions[f"`{verb}`"] = until_slack_gets(bot, "response_url", slack.command, APPROVER, f"/secondkey {verb}")
    actions["A mistyped project"] = lambda: slack.command(APPROVER, "/plan servce-71")
    actions["Opening a form"] = until_slack_gets(bot, "views.open", slack.command, APPROVER, "/plan")
    actions["Searching in a form"] = lambda: slack.suggest(APPROVER, "e")
    time.sleep(3)
    return {name: median(timed(action) for _ in range(15)) * 1000 for name, action in actions.items()}


def changes(bot):
    """What posts or edits a message: the median of 3, in milliseconds."""
    slack = bot.slack

    def until(method, action, *arguments):
        return rested(until_slack_gets(bot, method, action, *arguments)) * 1000

    def once():
        took = {
            f"`{verb}`": until("response_url", slack.command, APPROVER, f"/secondkey {verb} web Sale")
            for verb in ("freeze", "thaw")
        }
        until_slack_gets(bot, "views.open", slack.command, REQUESTER, "/plan")()
        slack.suggest(REQUESTER, "web")
        took["Submitting a form"] = until("chat.postMessage", lambda: slack.submit(REQUESTER, "", choose="web"))
        card = bot.see(slack.messages()[-1], "Waiting for")
        took["Approve"] = until("chat.update", slack.click, REQUESTER, card, "Approve")
        took["Reject, to its form"] = until("views.open", slack.click, APPROVER, card, "Reject")
        took["Reject, to the card"] = until("chat.update", slack.submit, APPROVER, "Not today")
        return took

    rounds = [once() for _ in range(3)]
    return {name: median(each[name] for each in rounds) for name in rounds[0]}
