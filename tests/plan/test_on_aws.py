"""The real AWS provider, against moto."""

import pytest

from bot.sandbox import scenes
from bot.sandbox.aws.server import Aws
from tests.harness import REQUESTER, Bot
from tests.terraform_code import pool

pytestmark = pytest.mark.xdist_group("aws")


@pytest.fixture
def aws():
    with Aws() as aws:
        yield aws


@pytest.fixture
def bot(tmp_path, aws):
    with Bot(tmp_path, providers=["aws"]) as bot:
        bot.environment |= aws.environment
        yield bot


def test_an_account_s_role_is_the_one_that_plans_and_its_state_lives_in_s3(bot, aws):
    aws.client("s3").create_bucket(Bucket="state")
    code = 'data "aws_caller_identity" "me" {}\noutput "me" { value = data.aws_caller_identity.me.arn }\n'
    backend = 'terraform {\n  backend "s3" {}\n}\n'
    bot.repo.commit({"main.tf": code + backend})
    settings = {"bucket": "state", "key": "web", "use_lockfile": "true", "use_path_style": "true"}
    bot.launch(
        projects={"web": {"repo": str(bot.repo.path), "account": "prod", "backend_config": settings}},
        accounts={
            "prod": {"provider": "aws", "region": "us-east-1", "role_arn": "arn:aws:iam::123456789012:role/deploy"}
        },
    )
    card = bot.ask("/plan web")
    assert "assumed-role/deploy/secondkey" in card.content
    bot.approve(card)
    assert b"assumed-role/deploy" in aws.client("s3").get_object(Bucket="state", Key="web")["Body"].read()


def test_an_apply_that_fails_in_an_action_does_not_claim_that_nothing_changed(bot):
    action = 'action "aws_sns_publish" "tell" {\n  config {\n    topic_arn = "%s"\n    message = "Hello"\n  }\n}\n'
    trigger = "lifecycle {\naction_trigger {\nevents = [before_create]\nactions = [action.aws_sns_publish.tell]\n}\n}"
    bot.project(action % "arn:aws:sns:us-east-1:123456789012:missing" + pool("a", trigger))
    bot.launch()
    card = bot.approve(bot.ask("/plan web"), until="*Failed.*")
    assert "Its actions may have run" in card.content
    assert "Nothing was changed" not in card.content


def test_a_shifted_count_is_repaired_with_every_live_machine_kept(bot, aws):
    def running():
        found = aws.client("ec2").describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
        return {instance["InstanceId"] for group in found["Reservations"] for instance in group["Instances"]}

    scenes.masters(bot.repo, bot.state_file("masters"), aws)
    live, original = running(), bot.state("masters")
    bot.launch(projects={"masters": {"repo": str(bot.repo.path), "dir": "masters"}})
    bad = bot.ask("/plan masters")
    assert "destroys the live `aws_instance.master[3..5]`" in bad.content
    repair = bot.next_card(lambda: bot.slack.click(REQUESTER, bad, "Repair state"), seconds=150)
    assert "3 to drop, 3 to move · needs 2 keys" in repair.content
    assert "the plan afterwards says No changes" in repair.content
    assert bot.state("masters") == original
    assert "A new plan says: No changes" in bot.approve(repair).content
    assert {instance["id"] for instance in bot.state("masters")["master"]} == running() == live
    [backup] = bot.data.rglob("before-repair.tfstate")
    assert all(instance["id"] in backup.read_text() for instance in original["master"])
    bot.approve(bad, until="*Out of date:*")
    assert running() == live
