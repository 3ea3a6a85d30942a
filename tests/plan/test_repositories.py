"""Terragrunt, pinned versions, remote backends, untrusted refs and stuck locks."""

import os

import pytest

from bot.sandbox.aws.server import Aws
from bot.sandbox.programs import installed
from bot.sandbox.stack import wait_until
from tests.harness import REQUESTER
from tests.terraform_code import held_until, pool

UNIT = """terraform { source = "../../module" }
inputs = { size = "%s" }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "%s" }
}
"""


def test_a_terragrunt_unit_is_planned_applied_and_stopped(bot, tmp_path):
    module = 'variable "size" {}\n' + pool("${var.size}")
    units = {
        "live/web/terragrunt.hcl": UNIT % ("small", bot.state_file()),
        "live/stateless/terragrunt.hcl": UNIT % ("small", "here.tfstate"),
        "live/broken/terragrunt.hcl": 'inputs = { a = local.nope, b = "CANARY" }',
    }
    bot.repo.commit(units | {"module/main.tf": module})
    bot.environment["PATH"] += os.pathsep + str(installed("terragrunt") / "bin")
    bot.launch(projects={"*": {"repo": str(bot.repo.path), "dir": "live/*", "binary": "terragrunt"}})
    bot.approve(bot.ask("/plan web"))
    assert bot.state()["pool"][0]["triggers_replace"]["value"] == "small"

    slow = module + held_until(tmp_path / "gate", tmp_path / "starts")
    bot.repo.commit({"live/web/terragrunt.hcl": UNIT % ("large", bot.state_file()), "module/main.tf": slow})
    card = bot.ask("/plan web")
    assert '"small" -> "large"   # forces replacement' in card.content
    card = bot.approve(card, until="*Running.*")
    wait_until((tmp_path / "starts").exists, "the apply to begin")
    bot.press(REQUESTER, card, "Stop")
    assert "Not finished: `terraform_data.job`" in bot.see(card, "*Stopped*", seconds=12).content
    assert "Give it a `remote_state` block" in bot.ask("/plan stateless", "*Failed.*").content
    broken = bot.ask("/plan broken", "*Failed.*").content
    assert "Error: Unsupported attribute" in broken
    assert "CANARY" not in broken


def test_a_wrong_version_or_a_remote_backend_is_refused_by_name(bot):
    bot.project('terraform { required_version = "< 1.0" }', "old")
    bot.project(pool("a"), "pinned")
    bot.project(pool("a"), "remote")
    bot.project(pool("a"), "generated")
    remote_in_json = '{"terraform": {"backend": {"remote": {"hostname": "127.0.0.1:9"}}}}'
    bot.repo.commit({"generated/backend.tf": "", "generated/cdk.tf.json": remote_in_json})
    remote = 'terraform {\n  cloud {\n    hostname = "127.0.0.1:9"\n  }\n}'
    bot.repo.commit({"pinned/.terraform-version": "1.5.7\n", "remote/backend.tf": remote})
    bot.launch()
    assert "does not support Terraform version 1.15.5" in " ".join(bot.ask("/plan old", "*Failed.*").content.split())
    assert "asks for 1.5.7, and the worker's `terraform` is 1.15.5" in bot.ask("/plan pinned", "*Failed.*").content
    assert "`backend.tf` has a `cloud` block" in bot.ask("/plan remote", "*Failed.*").content
    assert '`cdk.tf.json` has a `backend "remote"` block' in bot.ask("/plan generated", "*Failed.*").content


def test_a_ref_outside_refs_is_not_planned_until_two_people_agree_to_its_commit(bot):
    bot.project(pool("main"))
    bot.repo.git("switch", "--create", "stranger")
    bot.repo.commit({"web/main.tf": pool("first"), "web/extra.tf": 'output "a" { value = 1 }'})
    bot.launch()
    card = bot.ask("/plan web ref=stranger")
    assert "needs 2 keys" in card.content
    assert "web/extra.tf" in card.content
    bot.repo.commit({"web/main.tf": pool("slipped in")})
    bot.approve(card, until="*Out of date:*")
    assert not list(bot.data.rglob(".terraform"))
    card = bot.see(wait_until(lambda: bot.slack.messages()[1:], "a new card")[0], "Waiting for")
    assert "*CREATE* `terraform_data.pool`" in bot.hear(bot.approve(card), "Planned, and not applied").content
    assert bot.state() == {}


@pytest.mark.xdist_group("aws")
def test_a_lock_left_by_a_killed_apply_is_shown_and_released_behind_two_keys(bot, tmp_path):
    with Aws() as aws:
        aws.client("s3").create_bucket(Bucket="state")
        bot.environment |= aws.environment
        settings = {"bucket": "state", "key": "web", "use_lockfile": "true", "use_path_style": "true"}
        bot.project(held_until(tmp_path / "gate", tmp_path / "starts"), backend_config=settings)
        bot.repo.commit({"web/backend.tf": 'terraform {\n  backend "s3" {}\n}'})
        bot.launch()
        card = bot.approve(bot.ask("/plan web"), until="*Running.*")
        wait_until((tmp_path / "starts").exists, "the apply to begin")
        bot.lose_machine("worker")
        bot.start("worker")
        assert "/secondkey unlock" in bot.hear(card, "*Interrupted.*").content
        assert bot.see(card, "*Interrupted.*").buttons == ["Plan again"]
        unlock = bot.ask("/secondkey unlock web")
        assert "OperationTypeApply" in unlock.content
        assert "needs 2 keys" in unlock.content
        assert [item["Key"] for item in aws.client("s3").list_objects(Bucket="state")["Contents"]] == ["web.tflock"]
        released = bot.approve(unlock)
        bot.next_card(lambda: bot.slack.click(REQUESTER, released, "Plan again"))
        bot.ask("/secondkey unlock web", "the state is not locked")
