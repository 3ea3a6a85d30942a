"""Typing the commands, and `/secondkey stale`."""

import subprocess
import sys

import pytest

from bot.arguments import read_arguments
from bot.config import Config
from bot.model import Problem
from commands import refresh, stale
from tests.localjob import LocalJob, text_of

ACCOUNTS = {"prod": {"provider": "aws", "region": "us-east-1"}, "data": {"provider": "gcp", "project": "acme-data"}}


@pytest.mark.parametrize(
    ("command", "text", "complaint"),
    [
        (refresh.ASG, "data web", "other cloud. Use `/refresh-mig`"),
        (refresh.ASG, "prod web surge=-1", "how many extra instances"),
        (refresh.ASG, "prod web surge=101%", "how many extra instances"),
        (refresh.ASG, "prod web version=0", "a number, `$Latest` or `$Default`"),
        (refresh.ASG, "prod web checkpoints=0,150", "percentages"),
        (refresh.ASG, "prod web bake=49h", "48 hours at most"),
        (refresh.MIG, "data web version=2", "I don't understand `version=2`"),
        (refresh.MIG, "data 'web OR name=*'", "is not the name of a group"),
    ],
)
def test_a_mistake_is_answered_before_any_cloud_is_asked(command, text, complaint):
    with pytest.raises(Problem) as raised:
        command.parse(read_arguments(text, command.syntax), Config.model_validate({"accounts": ACCOUNTS}))
    assert complaint in raised.value.text


def test_a_mistyped_group_is_not_a_current_one(cloud, job_in):
    cloud.stale_group()
    with pytest.raises(Problem, match="Did you mean `web`"):
        job_in(cloud).preview(cloud.command, "main webb")


def test_neither_the_commands_nor_a_plan_without_groups_loads_an_sdk():
    script = """
import sys, commands
from bot.flows.follow_through import with_live_counts
from bot.terraform.reading.plan import Plan
assert with_live_counts("card", Plan(b'{"format_version": "1.2", "planned_values": {}}'), "web", None) == "card"
print([name for name in sys.modules if name.startswith(("boto", "google.cloud.", "kubernetes"))])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_stale_lists_both_clouds_by_the_page_with_a_button_for_each_group(aws, google, tmp_path):
    for cloud in (aws, google):
        for name, size in (("web", 3), ("api", 4), ("idle", 2), ("jobs", 2), ("mail", 2)):
            cloud.add_group(size, name)
        cloud.release("image-2", "web")
        cloud.release("image-2", "api")
        cloud.weather.page = 4
        cloud.door.calls.clear()
    job = LocalJob(Config.model_validate({"accounts": {"prod": aws.account, "data": google.account}}), tmp_path)
    card = job.preview(stale.COMMAND, "")
    assert (card.facts, card.nothing_to_do) == (("4 of 10 groups stale", "14 instances to replace"), True)
    assert card.sections[0].lines == ("api  4 of 4  api v1 -> api v2", "web  3 of 3  web v1 -> web v2")
    assert [(offer.label, offer.command, offer.text) for offer in card.offers[:2]] == [
        ("Refresh prod api", "refresh-asg", "prod api"),
        ("Refresh data api", "refresh-mig", "data api"),
    ]
    assert (len(aws.door.calls), len(google.door.calls)) == (2 + 2, 2 + 2)
    assert refresh.ASG.listing("prod", job)[:3] == ["prod api", "prod web", "prod idle"]
    assert refresh.ASG.listing("data", job) == []
    assert [check.run().partition(";")[0] for check in stale.COMMAND.checks(job)] == ["read 5 groups"] * 2

    aws.door.refuse(aws.describe, 403)
    card = job.preview(stale.COMMAND, "")
    assert (card.sections[0].heading, len(card.offers)) == ("I could not read `prod`", 2)
    assert "incomplete" in card.verdict
    assert "prod" not in text_of(job.preview(stale.COMMAND, "data"))
