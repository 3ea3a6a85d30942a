"""From `/plan` to the last instance, with the real bot, the real providers and the slash commands."""

from contextlib import contextmanager

from bot.sandbox import scenes
from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER, Bot


@contextmanager
def bot_for(cloud, tmp_path, scene, provider):
    with Bot(tmp_path, providers=[provider]) as bot:
        bot.environment |= cloud.server.environment
        bot.config["projects"][scene.__name__] = {"repo": str(bot.repo.path), "dir": scene.__name__}
        bot.launch(**cloud.settings())
        scene(bot.repo, bot.state_file(scene.__name__), cloud.server.environment)
        yield bot


def test_new_user_data_reaches_every_instance_though_the_worker_is_killed(aws, tmp_path):
    with bot_for(aws, tmp_path, scenes.asg, "aws") as bot:
        group = aws.server.scaling.groups["backend"]
        group.settle()
        card = bot.ask("/plan asg")
        assert "will keep the old launch template version" in card.content
        assert "Its `instance_refresh` will not start" in card.content
        assert "Live: 3 instances in `backend`" in card.content
        card = bot.approve(card)
        assert "In `backend`, 3 of 3 instances still run `backend v1`" in card.content
        assert not group.refreshes

        refresh = bot.next_card(lambda: bot.slack.click(REQUESTER, card, "Refresh now"))
        assert "3 of 3 instances stale · 3 batches · at least 3 of 3 serving" in refresh.content
        bot.press(REQUESTER, refresh, "Approve")
        bot.press(APPROVER, refresh, "Approve")
        wait_until(lambda: group.refreshes, "the refresh")
        bot.kill("worker")
        bot.start("worker")
        assert "All 3 instances run `backend v2`" in bot.see(refresh, "*Done*").content
        assert [item.source["LaunchTemplate"]["Version"] for item in group.live] == ["2"] * 3
        assert (min(group.served), len(group.refreshes)) == (3, 1)
        assert "No changes" in bot.ask("/plan asg", until="Nothing to do").content
        assert "demo-secret" not in bot.everything_said_or_stored()


def test_a_new_template_reaches_every_vm_and_the_group_keeps_its_name(google, tmp_path):
    with bot_for(google, tmp_path, scenes.mig, "google") as bot:
        [group] = google.server.compute.groups.values()
        group.settle()
        card = bot.ask("/plan mig")
        assert "will keep the old template" in card.content
        assert "names its template by a literal URL" in card.content
        assert "Live: 3 instances in `app`" in card.content
        card = bot.approve(card)
        assert "3 of 3 instances still run `app-v1`" in card.content
        assert "Refresh now" in card.content

        listed = bot.ask("/secondkey stale", until="1 of 1 group stale")
        refresh = bot.next_card(lambda: bot.slack.click(REQUESTER, listed, "Refresh app"))
        assert "e2-small -> e2-medium" in refresh.content
        assert "All 3 instances run `app-v2`" in bot.approve(refresh).content
        assert ([item.image for item in group.live], min(group.served)) == (["app-v2"] * 3, 3)
        assert "No changes" in bot.ask("/plan mig", until="Nothing to do").content
        assert "demo-secret" not in bot.everything_said_or_stored()
