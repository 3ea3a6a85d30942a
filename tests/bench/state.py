"""Everything that runs Terraform, on a small and a large project with no provider, beside Terraform by hand."""

import re
import time

from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.bench._bots import fresh_bot, rested, timed
from tests.harness import APPROVER, REQUESTER
from tests.terraform_code import held_until

NODES = 'resource "terraform_data" "node" {\n  count = %d\n  triggers_replace = "same"\n}\n'
POOL = 'resource "terraform_data" "pool" {\n  count = %d\n  triggers_replace = "%s-${count.index}"\n}\n'


def run():
    for size in (10, 1000):
        with fresh_bot() as bot:
            yield from compare(bot, size)
    with fresh_bot() as bot:
        yield stopping(bot)


def compare(bot, size):
    """A tenth of the resources are replaced. `twin` is the same project, run by hand."""
    before, after = (NODES % (size - size // 10) + POOL % (size // 10, word) for word in ("small", "large"))
    for name in ("web", "twin"):
        bot.project(after, name, applied=before)
    bot.launch()
    bot.ask("/plan web")

    def by_hand(*commands):
        return timed(lambda: [bot.repo.terraform("twin", *command.split()) for command in commands])

    def row(what, action, *commands):
        peer = " + ".join(dict.fromkeys(re.match(r"[a-z ]*[a-z](?= )", command)[0] for command in commands))
        return Row(f"{what}, {size:,} resources", rested(action), by_hand(*commands), peer)

    def latest():
        return bot.slack.messages()[-1]

    def last_key():
        bot.press(APPROVER, card := latest(), "Approve")
        bot.see(card, "*Done*")

    plan = ("plan -out=../../plan", "show -json ../../plan")
    yield row("`/secondkey drift`", lambda: bot.ask("/secondkey drift web", "differs from the code"), *plan)
    yield row("`/secondkey unlock`", lambda: bot.ask("/secondkey unlock web", "not locked"), "plan -refresh=false")
    yield row("`/plan`", lambda: bot.ask("/plan web"), *plan)
    bot.press(REQUESTER, latest(), "Approve")
    yield row("Last key to Done", last_key, "apply ../../plan")

    shift, kept = 3, size - size // 10 - 3
    for name in ("web", "twin"):
        bot.repo.terraform(name, "state", "rm", *(f"terraform_data.node[{index}]" for index in range(shift)))
        bot.repo.commit({f"{name}/main.tf": NODES % kept + POOL % (size // 10, "large")})
    bad = bot.ask("/plan web")
    yield row("Repair state, to its card", lambda: bot.next_card(lambda: press(bot, bad)), *plan)
    bot.press(REQUESTER, latest(), "Approve")
    moves = [f"state mv terraform_data.node[{kept + index}] terraform_data.node[{index}]" for index in range(shift)]
    yield row("Repair state, last key to Done", last_key, *moves)


def press(bot, card):
    return bot.slack.click(REQUESTER, card, "Repair state")


def stopping(bot):
    bot.project(held_until(bot.directory / "gate", starts := bot.directory / "starts"))
    bot.launch()
    card = bot.approve(bot.ask("/plan web"), until="*Running.*")
    wait_until(starts.exists, "the apply to begin")
    time.sleep(2.5)
    seconds = timed(lambda: (bot.press(REQUESTER, card, "Stop"), bot.see(card, "*Stopped*")))
    return Row("Stop during an apply, to Stopped on the card", seconds, 1.2, "Slack's gap between edits")
