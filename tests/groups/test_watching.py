"""A refresh or rollout that Terraform itself starts is watched to its end."""

import pytest

from bot.config import Config
from bot.sandbox import scenes
from bot.sandbox.repository import Repository
from bot.sandbox.stack import offline_environment
from commands import plan
from tests.localjob import LocalJob, text_of

PROACTIVE = """update_policy {
    type                  = "PROACTIVE"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 3
    max_unavailable_fixed = 0
  }

  auto_healing_policies {"""


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Applies a sample with one edit, and gives a function that plans and applies another release through `/plan`."""

    def set_up(cloud, name, provider, edit, first):
        environment = offline_environment(tmp_path, provider) | cloud.server.environment
        for variable, value in environment.items():
            monkeypatch.setenv(variable, value)
        repo = Repository(tmp_path / "infra", environment)

        def commit(release):
            files = scenes.sample(name, tmp_path / "state", release=release)
            repo.commit({path: text.replace(*edit) for path, text in files.items()})

        def release(which, stall_seconds=60):
            commit(which)
            projects = {name: {"repo": str(repo.path), "dir": name}}
            job = LocalJob(Config.model_validate(cloud.settings(stall_seconds) | {"projects": projects}), tmp_path)
            receipt = job.run(plan.COMMAND, name)
            assert "I will watch the cloud replace them" in text_of(job.card)
            return receipt

        commit(first)
        repo.terraform(name, "init")
        repo.terraform(name, "apply", "-auto-approve")
        return release

    return set_up


def test_an_apply_whose_refresh_fails_is_not_a_success(aws, released):
    release = released(aws, "asg", "aws", ('= "$Latest"', "= aws_launch_template.backend.latest_version"), 1)
    group = aws.server.scaling.groups["backend"]
    group.patience = 4
    aws.weather.out_of_stock.add("t3.small")
    receipt = release(2)
    assert (receipt.outcome, group.refreshes[0].status, bool(receipt.memo["commit"])) == ("failed", "Failed", True)
    assert receipt.text.startswith("Applied the plan")
    assert "The refresh of `backend` failed. The cloud gave up" in receipt.text
    assert [offer.label for offer in receipt.offers] == ["Refresh now"]


def test_a_proactive_group_is_watched_past_its_quiet_start_or_reported_unfinished(google, released):
    release = released(google, "mig", "google", ("auto_healing_policies {", PROACTIVE), "v1")
    [group] = google.server.compute.groups.values()
    group.lag = 3
    receipt = release("v2")
    assert (receipt.outcome, [item.image for item in group.live]) == ("done", ["app-v2"] * 3)
    assert "The refresh of `app` has ended. All 3 instances run `app-v2`" in receipt.text

    group.lag = 600
    receipt = release("v1", stall_seconds=0.1)
    assert (receipt.outcome, group.settings["updatePolicy"]["type"]) == ("failed", "PROACTIVE")
    assert "is unfinished, and I have not halted it" in receipt.text
    assert all(f"{item.name}  app-v2  serving  to replace" in text_of(receipt) for item in group.live)
