"""A refresh or rollout that Terraform itself starts is watched to its end."""

from bot.config import Config
from bot.flows.follow_through import GROUPS, apply_and_follow
from bot.model import Preview, Receipt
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


GROUP = """
resource "aws_autoscaling_group" "web" {
  name                      = "web"
  min_size                  = 2
  max_size                  = 4
  availability_zones        = ["us-east-1a"]
  health_check_grace_period = 0
  wait_for_capacity_timeout = "0"
  launch_template {
    name    = "web"
    version = var.release
  }
  instance_refresh {
    strategy = "Rolling"
  }
}
"""


def release(cloud, name, provider, edit, releases, tmp_path, monkeypatch):
    """Apply an edited sample by hand at its first release, and through `/plan` at its second."""
    environment = offline_environment(tmp_path, provider) | cloud.server.environment
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    repo = Repository(tmp_path / "infra", environment)
    for number in releases:
        files = scenes.sample(name, tmp_path / "state", release=number)
        repo.commit(files | {f"{name}/main.tf": edit(files[f"{name}/main.tf"])})
        if number == releases[0]:
            repo.terraform(name, "init")
            repo.terraform(name, "apply", "-auto-approve")
    projects = {name: {"repo": str(repo.path), "dir": name}}
    job = LocalJob(Config.model_validate(cloud.settings() | {"projects": projects}), tmp_path)
    assert "I will watch the cloud replace them" in text_of(job.preview(plan.COMMAND, name))
    return job


def test_an_apply_whose_refresh_fails_is_not_a_success(aws, tmp_path, monkeypatch):
    aws.ec2.create_launch_template(LaunchTemplateName="web", LaunchTemplateData=aws.data("image-1"))
    aws.release("image-2")
    job = release(aws, "asg", "aws", lambda code: code.partition("resource")[0] + GROUP, (1, 2), tmp_path, monkeypatch)
    aws.group.patience = 1
    aws.weather.out_of_stock.add(aws.kind)
    receipt = job.execute()
    assert (receipt.outcome, aws.group.refreshes[0].status, bool(receipt.memo["commit"])) == ("failed", "Failed", True)
    assert receipt.text.startswith("Applied the plan")
    assert "The refresh of `web` failed. The cloud gave up" in receipt.text
    assert [offer.label for offer in receipt.offers] == ["Refresh now"]


def test_a_proactive_group_is_watched_past_its_quiet_start(google, tmp_path, monkeypatch):
    def edit(code):
        return code.replace("auto_healing_policies {", PROACTIVE)

    job = release(google, "mig", "google", edit, ("v1", "v2"), tmp_path, monkeypatch)
    [group] = google.server.compute.groups.values()
    group.lag = 2
    receipt = job.execute()
    assert (receipt.outcome, [item.image for item in group.live]) == ("done", ["app-v2"] * 3)
    assert "The refresh of `app` has ended. All 3 instances run `app-v2`" in receipt.text


def test_at_the_deadline_a_rollout_is_called_unfinished_and_left_running(cloud, job_in):
    cloud.stale_group(2)
    approved = Preview(facts=(), payload={GROUPS: [{"account": "main", "name": "web", "rolls": True}]})

    def apply():
        cloud.roll_by_hand()
        return Receipt("done", "Applied.")

    receipt = apply_and_follow(approved, job_in(cloud, stall_seconds=0.3), apply)
    assert (receipt.outcome, cloud.rolling) == ("failed", True)
    assert "is unfinished, and I have not halted it" in receipt.text
    assert "to replace" in receipt.sections[0].lines[0]
