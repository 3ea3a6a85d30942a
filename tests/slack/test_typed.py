"""Commands as Slack and phones deliver them."""

from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER
from tests.terraform_code import pool


def test_links_marks_and_punctuation_change_no_command_s_meaning(bot):
    bot.project(pool("a"), "Web.app")
    bot.config["projects"]["env-*"] = {"repo": str(bot.repo.path), "dir": "envs/*"}
    bot.configure(bot.config)
    bot.start("serve")

    card = bot.ask('/Plan web.app target=a.b["ops@example.com & <co>"].', "asked by")
    assert bot.ledger.ticket(1).request.arguments["target"] == ['a.b["ops@example.com & <co>"]']
    assert "*Web.app*" in card.content
    for typed in (
        "/secondkey Jobs.",
        "/secondkey _jobs_",
        "/secondkey *history web.app*",
        "/secondkey `History`\u200b",
    ):
        assert "#1" in bot.answer(typed)
    for typed in ("/secondkey —help", "/plan Help.", "/secondkey unlock `help`"):
        assert "<project>" in bot.answer(typed)
    assert "the limit is 4,000" in bot.answer("/secondkey freeze all " + "x" * 4000)

    said = bot.next_card(
        lambda: bot.slack.command(REQUESTER, "/secondkey freeze env-prod. It’s a sale — ask @u0app1 in #ops"), "froze"
    )
    assert "froze `project:env-prod`." in said.content
    assert "It's a sale — ask @u0app1 in #ops" in said.content
    bot.next_card(lambda: bot.slack.command(APPROVER, "/secondkey thaw “Env-prod”, done"), "thawed `project:env-prod`")

    bot.slack.command(REQUESTER, "/plan \u200b")
    wait_until(lambda: bot.slack.modal(REQUESTER), "the form")
    assert bot.slack.suggest(REQUESTER, "`web.app`.") == ["Web.app"]
