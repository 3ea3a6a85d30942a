"""Forms, the Home tab, history, reminders, freezes and drift."""

import fcntl
import time

from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, OTHER_APPROVER, REQUESTER, STRANGER
from tests.terraform_code import pool


def home(bot, user, words):
    bot.slack.open_home(user)
    return wait_until(
        lambda: words in (text := bot.slack.home(user) or "") and text, f"the Home tab to say {words!r}", 20
    )


def test_a_form_lists_only_what_its_user_may_ask_for_globs_included(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("a"), "web")
    bot.project(pool("a"), "vault", access={"requesters": [APPROVER]})
    bot.repo.commit({f"envs/{name}/main.tf": pool(name) for name in ("prod", "test")} | {"envs/notes/a.md": ""})
    bot.config["projects"]["env-*"] = {"repo": str(bot.repo.path), "dir": "envs/*"}
    bot.launch()
    bot.slack.command(REQUESTER, "/plan")
    wait_until(lambda: bot.slack.modal(REQUESTER), "the form")
    wait_until(lambda: bot.slack.suggest(REQUESTER, "") == ["web", "env-prod", "env-test"], "the worker's list", 30)
    assert bot.slack.suggest(REQUESTER, "PRO") == ["env-prod"]
    card = bot.next_card(lambda: bot.slack.submit(REQUESTER, "", choose="env-prod"))
    assert "`/plan env-prod`" in card.content
    assert "Did you mean `envs/test`?" in bot.ask("/plan env-tset", "*Failed.*").content
    assert "*env-test*" in bot.ask("/plan Env-test").content
    assert "no project called" in bot.answer("/plan env-../web")


def test_the_home_tab_and_history_show_each_person_what_is_theirs(bot, applying):
    bot.ask("/plan web", "behind")
    shown = home(bot, APPROVER, "*Running* (1)")
    assert "*Queued* (1)" in shown
    assert f"archives/C0OPS/p{applying.ts.replace('.', '')}|#1>" in shown
    assert "/plan" not in home(bot, STRANGER, "Nothing is running")
    bot.press(REQUESTER, applying, "Stop")
    bot.press(REQUESTER, bot.see(bot.slack.messages()[1], "Waiting for"), "Approve")
    assert "*Waiting for your key* (1)" in home(bot, OTHER_APPROVER, "1 of 2 keys")
    assert "Nothing needs you" in home(bot, REQUESTER, "*Waiting for someone else* (1)")
    history = bot.answer("/secondkey history web")
    assert history.index("|#2>") < history.index("|#1>") < history.index("*Stopped*")
    assert "Did you mean `history`?" in bot.answer("/secondkey histroy")


def test_approvers_are_reminded_once_before_a_card_lapses(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch(lapse_seconds=12)
    card = bot.see(bot.ask("/plan web"), "*Lapsed*")
    [reminder] = [reply for reply in bot.slack.thread(card.ts) if "still wants a key" in reply.content]
    assert APPROVER in reminder.notified


def test_a_freeze_is_announced_and_takes_one_more_key(bot):
    bot.project(pool("a"))
    bot.launch()
    card = bot.ask("/plan web")
    assert "and why" in bot.answer("/secondkey freeze web")
    said = bot.next_card(
        lambda: bot.slack.command(REQUESTER, "/secondkey Freeze web Sale <!channel>"), "froze `project:web`"
    )
    assert said.pings == {REQUESTER}
    card = bot.see(card, "needs 2 keys")
    assert "*Frozen:* `Sale <!channel>`" in card.content
    assert "is frozen by" in bot.answer("/secondkey jobs")
    assert "Only an approver" in bot.answer("/secondkey thaw web Done")
    bot.approve(card)
    assert APPROVER in bot.cli("audit", "--action", "override").stdout
    bot.next_card(lambda: bot.slack.command(APPROVER, "/secondkey thaw web Done"), "thawed")


def test_a_drift_check_takes_no_lock_and_posts_only_when_its_result_changes(bot):
    def checks():
        return bot.log.read_text().count("started: drift")

    def posts_after_more_checks():
        seen = checks()
        wait_until(lambda: checks() >= seen + 2, "two more checks")
        time.sleep(2.5)
        return [message.content for message in bot.slack.messages()]

    bot.project(pool("a"), applied=pool("a"), drift_check="*/2 * * * * *")
    bot.launch()
    assert posts_after_more_checks() == []
    bot.repo.commit({"web/main.tf": pool("b")})
    with bot.state_file().open("r+") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        card = bot.see(wait_until(bot.slack.messages, "a post")[0], "differs from the code")
        assert "drift: 1 to add" in card.content
        assert len(posts_after_more_checks()) == 1
    assert card.buttons == ["Plan"]
    bot.repo.commit({"web/main.tf": pool("a")})
    bot.see(wait_until(lambda: bot.slack.messages()[1:], "a second post")[0], "no drift")
