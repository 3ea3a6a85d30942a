"""Repairing a shifted `count`, on resources that need no provider."""

from commands import repair
from tests.harness import REQUESTER

CODE = 'resource "terraform_data" "node" {\n  count = %d\n  triggers_replace = %s\n}\n'


def repair_card(bot, argument):
    bot.project(CODE % (2, argument), applied=CODE % (4, argument))
    bot.repo.terraform("web", "state", "rm", "terraform_data.node[0]", "terraform_data.node[1]")
    bot.launch()
    bad = bot.ask("/plan web")
    return bot.next_card(lambda: bot.slack.click(REQUESTER, bad, "Repair state"))


def test_an_argument_that_follows_the_index_is_pointed_out_before_any_key(bot):
    card = repair_card(bot, "count.index")
    assert "2 resources would still be replaced" in card.content
    assert "~ triggers_replace = 2 -> 0   # forces replacement" in card.content
    ids = [node["id"] for node in bot.state()["node"]]
    assert bot.approve(card).buttons == ["Plan again"]
    assert [node["id"] for node in bot.state()["node"]] == ids


def test_a_state_written_since_the_preview_is_not_overwritten(bot):
    card = repair_card(bot, '"same"')
    bot.repo.terraform("web", "taint", "terraform_data.node[3]")
    written = bot.state_file().read_text()
    assert "The state has changed since this preview" in bot.approve(card, until="*Failed.*").content
    assert bot.state_file().read_text() == written


def test_a_state_that_records_checks_can_be_repaired(bot, new_job):
    """Terraform lists their results in another order each time it prints the state."""
    validation = 'validation {\n    condition = var.NAME > 0\n    error_message = "No."\n  }'
    variable = f'variable "NAME" {{\n  default = 1\n  {validation}\n}}\n'
    checks = "".join(variable.replace("NAME", f"v{number}") for number in range(30))
    bot.project(CODE % (1, 0) + checks, applied=CODE % (2, 0) + checks)
    bot.repo.terraform("web", "state", "rm", "terraform_data.node[0]")
    job = new_job()
    assert job.preview(repair.COMMAND, "web").digest == job.preview(repair.COMMAND, "web").digest
    assert "A new plan says: No changes" in job.execute().text
