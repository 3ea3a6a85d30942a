from bot.sandbox.kube.manifests import deployment, shop, stateful_set
from bot.sandbox.kube.servers import wait_until
from tests.harness import REQUESTER
from tests.kube.site import OLD, shares_the_control_plane

pytestmark = shares_the_control_plane


def test_drain_needs_two_keys_survives_a_killed_worker_and_offers_to_uncordon(site, bot):
    site.build(*shop(), stateful_set("db", 2))
    site.cluster.kubelet.startup = 1
    bot.launch(clusters={"prod": site.settings()})

    card = bot.ask("/drain prod pool=old")
    assert "10 pods to move" in card.content and "needs 2 keys" in card.content
    assert site.cordoned() == []
    with site.cluster.witness() as witness:
        bot.approve(card, until="Stop")
        wait_until(site.released, "a handover")
        bot.kill("worker")
        site.cluster.kubelet.startup = 0.1
        bot.start("worker")
        card = bot.see(card, "*Done*")

    assert (site.left(), site.cordoned(), witness.dipped) == ([], OLD, {"shop/db": 1})
    assert "moved 10 pods" in card.content

    bot.approve(bot.next_card(lambda: bot.slack.click(REQUESTER, card, "Uncordon")))
    assert site.cordoned() == site.traces() == []


def test_stall_reaches_the_card_and_stop_puts_everything_back(site, bot):
    site.build(deployment("web", 2))
    site.cluster.kubelet.broken = {"new-1", "new-2"}
    bot.launch(clusters={"prod": site.settings(stall_seconds=2)})

    card = bot.approve(bot.ask("/drain prod old-1,old-2"), until="ImagePullBackOff")
    bot.press(REQUESTER, card, "Stop")

    bot.see(card, "Uncordoned `old-1` and `old-2`")
    assert site.cordoned() == site.traces() == []
