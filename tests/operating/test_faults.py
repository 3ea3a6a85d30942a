"""SIGKILL of `serve` or the worker at seeded random moments, across every command."""

import itertools
import os
import random
import time

import pytest

from bot.approvals.tickets import OPEN, State
from bot.sandbox.stack import wait_until
from tests.groups.clouds import AwsCloud, GoogleCloud
from tests.harness import APPROVER, REQUESTER, Bot
from tests.kube.fixtures import cluster, control_plane  # noqa: F401
from tests.pools.conftest import eks, fleet, google  # noqa: F401
from tests.terraform_code import running

KILLS = 150 if os.environ.get("SECONDKEY_FULL") else 10
KILLS_A_REQUEST = 3 if os.environ.get("SECONDKEY_FULL") else 2
ENDINGS = {State.DONE: "*Done*", State.INTERRUPTED: "*Interrupted.*"}


class Storm:
    """Sees requests through as people would, pressing again when Slack says that a press failed."""

    def __init__(self, bot):
        self.bot = bot
        self.random = random.Random(2)
        self.kills = []
        self.tickets = []

    def see_through(self, text, kills=KILLS_A_REQUEST):
        """Each kill comes a random time after the request reaches a state chosen at random."""
        ambushes = self.random.choices([State.PREVIEWING, State.WAITING, State.RUNNING], [2, 1, 5], k=kills)
        ticket = self._ask(text)
        while (ticket := self.bot.ledger.ticket(ticket.id)).state in OPEN:
            assert not ticket.held, ticket.held
            if ticket.state is State.WAITING:
                self._turn_next_key(ticket)
            if ticket.state in ambushes:
                ambushes.remove(ticket.state)
                self._kill(ticket, 1.5 if ticket.state is State.RUNNING else 0.2)
            time.sleep(0.02)
        for _ in ambushes:  # while the receipt is on its way
            self._kill(ticket, 0.1)
        assert ticket.state in ENDINGS, (ticket, self.kills)
        self.tickets.append(ticket)
        return ticket

    def _ask(self, text):
        before = self.bot.ledger.latest(1)
        assert self.bot.slack.command(REQUESTER, text).acked
        if self.random.random() < 0.25:
            self._kill(None, 0.005, "serve")
        return wait_until(lambda: (now := self.bot.ledger.latest(1)) != before and now[0], "the request")

    def _turn_next_key(self, ticket):
        assert len(ticket.keys) < 2
        user = APPROVER if ticket.keys else REQUESTER
        told = len(self.bot.slack.ephemerals(user))
        assert self.bot.approve_unseen(user, ticket).acked
        if self.random.random() < 0.15:
            self._kill(ticket, 0.005, "serve")

        def turned():
            return len(self.bot.ledger.ticket(ticket.id).keys) > len(ticket.keys)

        def must_try_again():
            """Each new `serve` lists the approvers' group afresh, and Slack allows that 20 times a minute."""
            return any("Slack would not list" in each.content for each in self.bot.slack.ephemerals(user)[told:])

        wait_until(lambda: turned() or must_try_again(), "the acknowledged key")
        if not turned():
            time.sleep(3)

    def _kill(self, ticket, within, name=None):
        time.sleep(self.random.uniform(0, within))
        name = name or self.random.choice(["serve", "worker", "worker"])
        self.kills.append((ticket and ticket.request.command, ticket and self.bot.ledger.ticket(ticket.id).state, name))
        self.bot.kill(name)
        self.bot.start(name)


@pytest.mark.timeout(3600)
@pytest.mark.xdist_group("pools")
def test_no_kill_loses_a_request_repeats_an_apply_or_leaves_a_false_card(tmp_path, eks, google):  # noqa: F811
    groups = {"/refresh-asg main": AwsCloud(eks.server), "/refresh-mig data": GoogleCloud(google)}
    eks.with_shop()
    for cloud in groups.values():
        cloud.add_group()
        cloud.weather.seconds = 0.7  # slow enough for a kill to land in the middle
    eks.fleet.seconds = eks.cluster.kubelet.startup = 0.7
    applies = tmp_path / "applies"

    def plan(number):
        applies.write_text("")
        ticket = storm.see_through("/plan web replace=terraform_data.job")
        assert applies.read_text() in ("once\n", "" if ticket.state is State.INTERRUPTED else "once\n")

    def drain(number):
        [pool] = eks.pools
        node = max(eks.nodes(pool), key=lambda name: len(eks.cluster.pods_on([name])))
        assert storm.see_through(f"/drain prod {node}").state is State.DONE
        assert not eks.cluster.pods_on([node])
        assert storm.see_through(f"/secondkey uncordon prod {node}", kills=0).state is State.DONE

    def rotate(number):
        [old], made = eks.pools, eks.door.calls.count(eks.create)
        assert storm.see_through(f"/rotate-pool prod {old}").state is State.DONE
        assert (len(eks.pools), old in eks.pools, eks.door.calls.count(eks.create)) == (1, False, made + 1)

    def refresh(command):
        def once(number):
            groups[command].release(f"image-{number + 2}")
            assert storm.see_through(f"{command} web").state is State.DONE
            assert (groups[command].images(), groups[command].lowest) == ([f"image-{number + 2}"] * 3, 3)

        return once

    with Bot(tmp_path, quiet=True) as bot, eks.cluster.witness() as witness:
        bot.config |= eks.settings()
        bot.config["accounts"]["data"] = groups["/refresh-mig data"].account
        bot.environment |= eks.server.environment
        code = running(f"echo once >> {applies}; sleep 1")
        bot.project(code, applied=code)
        bot.launch()
        storm = Storm(bot)
        for number in itertools.count():
            for step in (plan, drain, rotate, *map(refresh, groups)):
                step(number)
                assert eks.leftovers() == []
            if len(storm.kills) >= KILLS:
                break

        assert [ticket.id for ticket in storm.tickets] == [ticket.id for ticket in reversed(bot.ledger.latest(999))]
        wait_until(lambda: not bot.ledger.outbox.due(), "Slack to catch up", 300)
        for ticket in storm.tickets:
            record = [(entry.action, entry.actor) for entry in bot.ledger.audit.entries(ticket=ticket.id)]
            [start] = [index for index, (action, _) in enumerate(record) if action == "running"]
            keys = {actor for action, actor in record[:start] if action == "key"}
            assert keys == ({REQUESTER, APPROVER} if ticket.terms.destructive else {REQUESTER})
            card = bot.slack.message(bot.ledger.outbox.card_ts(ticket.id))
            assert ENDINGS[ticket.state] in card.content
            bot.hear(card, ENDINGS[ticket.state], seconds=1)
        cards = {bot.ledger.outbox.card_ts(ticket.id) for ticket in storm.tickets}
        assert all(len(twin.blocks) == 2 and not twin.buttons for twin in bot.slack.messages() if twin.ts not in cards)
        bot.ledger.audit.verify()
    assert (witness.dipped, witness.broken) == ({}, [])
    during = sum(state is State.RUNNING for _, state, _ in storm.kills)
    print(f"{len(storm.kills)} kills over {len(storm.tickets)} requests, {during} of them while executing")
