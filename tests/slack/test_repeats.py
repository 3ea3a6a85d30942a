"""Slack sends the same thing again while a rotation runs on the real control plane."""

import pytest

from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER
from tests.kube.fixtures import cluster, control_plane  # noqa: F401
from tests.pools.conftest import eks, fleet  # noqa: F401


@pytest.mark.xdist_group("kube")
def test_a_rotation_delivered_three_times_runs_once_though_its_first_copy_was_lost(bot, eks):  # noqa: F811
    eks.add_pool("workers", size=1)
    bot.environment |= eks.server.environment
    bot.configure(bot.config | eks.settings())
    lost = bot.slack.command(REQUESTER, "/rotate-pool prod workers")
    assert not lost.acked
    bot.start("serve")  # with no worker, the acknowledgement cannot have waited for the work
    card = bot.next_card(lambda: bot.slack.deliver(lost.payload), "asked by")
    event = bot.slack.open_home(REQUESTER)
    wait_until(lambda: bot.slack.home(REQUESTER), "the Home tab")

    bot.start("worker")
    card = bot.see(card, "Waiting for")
    eks.fleet.seconds = 3600  # the new pool's machines hold the rotation open
    bot.press(REQUESTER, card, "Approve")
    last_key = bot.slack.click(APPROVER, card, "Approve")
    wait_until(lambda: "workers-v2" in eks.pools, "the rotation to begin")
    assert all(bot.slack.deliver(again.payload).acked for again in (lost, last_key, event))
    bot.kill("serve")
    bot.start("serve")
    assert all(bot.slack.deliver(again.payload).acked for again in (lost, last_key, event))
    eks.fleet.seconds = 0.1

    bot.see(card, "*Done*")
    assert (list(eks.pools), eks.door.calls.count(eks.create)) == (["workers-v2"], 1)
    assert [bot.log.read_text().count(f"-{job} started") for job in ("preview", "execute")] == [1, 1]
    assert (len(bot.slack.messages()), bot.slack.ephemerals(APPROVER)) == (1, [])
    assert [call.method for call in bot.slack.calls].count("views.publish") == 1
