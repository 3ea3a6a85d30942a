"""From a typed command to an applied change, and every way that must apply nothing."""

import fcntl
import time
from concurrent.futures import ThreadPoolExecutor

from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, CROWD, OUTSIDER, REQUESTER, STRANGER, Bot
from tests.terraform_code import pool, running


def size(bot):
    return bot.state()["pool"][0]["triggers_replace"]["value"]


def test_only_two_different_people_with_access_apply_a_replacement(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    assert "not on secondkey's `access` list" in bot.answer("/plan web", STRANGER)
    assert "not taken in this channel. Use <#C0OPS>" in bot.answer("/plan web", channel="C0RANDOM")
    card = bot.ask("/plan web")
    assert "1 to add, 0 to change, 1 to destroy · needs 2 keys" in card.content
    assert '~ triggers_replace = "small" -> "large"   # forces replacement' in card.content
    assert APPROVER in bot.hear(card, "your key is wanted").notified

    assert "Who can approve: <!subteam^S0SRE>" in bot.refusal(STRANGER, card)
    assert "hold no key" in bot.refusal(STRANGER, card, "Reject")
    assert "Only members of this workspace" in bot.refusal(OUTSIDER, card)
    bot.press(REQUESTER, card, "Approve")
    bot.see(card, f"*1 of 2 keys* (<@{REQUESTER}>)")
    assert "must come from someone else" in bot.refusal(REQUESTER, card)
    assert size(bot) == "small"

    bot.press(APPROVER, card, "Approve")
    assert bot.see(card, "*Done*").buttons == []
    assert size(bot) == "large"
    assert REQUESTER in bot.hear(card, "1 added, 0 changed, 1 destroyed").notified
    assert len(bot.slack.messages()) == 1
    assert not [call for call in bot.slack.calls if call.error]


def test_eight_racing_approvals_apply_once(bot_on_each_transport, tmp_path):
    bot = bot_on_each_transport
    bot.project(pool("large") + running(f"echo once >> {tmp_path}/applies"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    with ThreadPoolExecutor(8) as crowd:
        list(crowd.map(lambda user: bot.press(user, card, "Approve"), CROWD))
    bot.see(card, "*Done*")
    wait_until(lambda: sum(len(bot.slack.ephemerals(user)) for user in CROWD) == 6, "six refusals")
    assert (tmp_path / "applies").read_text() == "once\n"
    assert bot.log.read_text().count("-execute started") == 1


def test_a_rejected_or_superseded_card_applies_nothing(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    old = bot.ask("/plan web")
    bot.press(REQUESTER, old, "Approve")
    new = bot.ask("/plan web")
    assert "0 of 2 keys" in new.content
    assert bot.see(old, "*Superseded*").buttons == []
    assert "superseded" in bot.refusal(APPROVER, old)

    bot.press(REQUESTER, new, "Approve")
    bot.press(APPROVER, new, "Reject")
    wait_until(lambda: bot.slack.modal(APPROVER), "the form that asks for a reason")
    bot.slack.submit(APPROVER, "Not on a Friday <!channel> @here")
    rejected = bot.see(new, f"*Rejected* by <@{APPROVER}>")
    assert "Not on a Friday" in rejected.content
    assert bot.hear(new, "Not on a Friday").pings == {REQUESTER, APPROVER}
    assert "was rejected" in bot.refusal(APPROVER, new)
    assert size(bot) == "small"
    wait_until(lambda: not list(bot.data.rglob("tfplan")), "the saved plans to be removed")


def test_a_lapsed_card_applies_nothing_and_offers_to_plan_again(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("large"), applied=pool("small"))
    bot.launch(lapse_seconds=3)
    card = bot.ask("/plan web")
    bot.press(REQUESTER, card, "Approve")
    lapsed = bot.see(card, "*Lapsed*")
    assert "has lapsed" in bot.refusal(APPROVER, card)
    assert size(bot) == "small"
    wait_until(lambda: not list(bot.data.rglob("tfplan")), "the saved plan to be removed")
    assert "0 of 2 keys" in bot.next_card(lambda: bot.slack.click(REQUESTER, lapsed, "Plan again")).content


def test_a_withdrawn_commit_is_not_applied(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.repo.git("revert", "--no-edit", "HEAD")
    bot.approve(card, until="*Out of date:*")
    assert "No changes" in bot.see(wait_until(lambda: bot.slack.messages()[1:], "a new card")[0], "#1").content
    assert size(bot) == "small"


def test_a_bad_or_stale_signature_turns_no_key(tmp_path):
    with Bot(tmp_path, http=True) as bot:
        bot.project(pool("large"), applied=pool("small"))
        bot.launch()
        card = bot.ask("/plan web")
        click = bot.slack.click(REQUESTER, card, "Approve").payload
        forged = click | {"user": click["user"] | {"id": APPROVER}, "trigger_id": "forged"}
        assert bot.slack.deliver(forged, signing_secret="wrong").status == 401
        assert bot.slack.deliver(forged, timestamp=int(time.time()) - 400).status == 401
        bot.refusal(REQUESTER, card)  # by now, all that came before has been dealt with
        assert "1 of 2 keys" in bot.see(card, "1 of 2 keys").content
        assert size(bot) == "small"
        assert bot.slack.deliver(forged).acked  # so the signature was all that was wrong with it
        bot.see(card, "*Done*")


def test_read_only_previews_and_offers_no_button(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch(read_only=True, commands={"plan": "tf-plan"})
    card = bot.ask("/tf-plan web", "Preview only")
    assert "# forces replacement" in card.content
    assert card.buttons == []
    assert "`/tf-plan <project>" in bot.answer("/secondkey help")


def test_advice_names_a_renamed_command_as_it_is_typed(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch(commands={"secondkey": "sk"})
    card = bot.ask("/plan web")
    with bot.state_file().open("r+") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        assert "use `/sk unlock`" in bot.approve(card, until="*Failed.*").content
