"""A refresh or rollout that Terraform itself starts is watched to its end."""

from bot.config import Config
from bot.flows.follow_through import GROUPS, apply_and_follow, with_live_counts
from bot.model import Preview, Receipt
from bot.sandbox import scenes
from bot.sandbox.repository import Repository
from bot.sandbox.stack import offline_environment
from bot.terraform.reading.plan import Plan
from commands import plan
from tests.explain.plans import PLANS
from tests.localjob import LocalJob, text_of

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


def planned(aws, tmp_path, monkeypatch):
    """The group is applied by hand on version 1, and version 2 goes through `/plan`."""
    environment = offline_environment(tmp_path, "aws") | aws.server.environment
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    repo = Repository(tmp_path / "infra", environment)
    files = scenes.sample("asg", tmp_path / "state", release=2)
    repo.commit(files | {"asg/main.tf": files["asg/main.tf"].partition("resource")[0] + GROUP})
    repo.terraform("asg", "init")
    repo.terraform("asg", "apply", "-auto-approve", "-var=release=1")
    projects = {"asg": {"repo": str(repo.path), "dir": "asg"}}
    job = LocalJob(Config.model_validate(aws.settings() | {"projects": projects}), tmp_path)
    assert "I will watch the cloud replace them" in text_of(job.preview(plan.COMMAND, "asg"))
    return job


def test_an_apply_whose_refresh_fails_is_not_a_success(aws, tmp_path, monkeypatch):
    aws.ec2.create_launch_template(LaunchTemplateName="web", LaunchTemplateData=aws.data("image-1"))
    aws.release("image-2")
    job = planned(aws, tmp_path, monkeypatch)
    aws.group.patience = 1
    aws.weather.out_of_stock.add(aws.kind)
    receipt = job.execute()
    assert (receipt.outcome, aws.group.refreshes[0].status, bool(receipt.memo["commit"])) == ("failed", "Failed", True)
    assert receipt.text.startswith("Applied the plan")
    assert "The refresh of `web` failed. The cloud gave up" in receipt.text
    assert [offer.label for offer in receipt.offers] == ["Refresh now"]


def test_a_proactive_group_is_watched_past_its_quiet_start(google, tmp_path):
    """The plan is one that the real provider wrote."""
    google.project, google.account["project"] = "projects/demo-project", "demo-project"
    google.add_group(name="app", updatePolicy={"type": "PROACTIVE"})
    [group] = google.server.compute.groups.values()
    group.lag = 1
    job = LocalJob(Config.model_validate(google.settings() | {"projects": {"app": {"repo": "infra"}}}), tmp_path)
    saved = Plan((PLANS / "cases" / "mig-template-proactive.json").read_bytes())
    card = with_live_counts(Preview(facts=()), saved, "app", job)
    assert "Live: 3 instances in `app`. After the apply, I will watch" in text_of(card)
    receipt = apply_and_follow(card, job, lambda: google.release("image-2", "app") or Receipt("done", "Applied."))
    assert (receipt.outcome, [item.image for item in group.live]) == ("done", ["image-2"] * 3)
    assert "The refresh of `app` has ended. All 3 instances run `app-image-2`" in receipt.text


def test_a_stable_group_that_has_not_begun_is_watched_until_its_one_vm_is_recreated_and_verified(google, job_in):
    recreating = {"type": "PROACTIVE", "replacementMethod": "RECREATE", "maxSurge": {"fixed": 0}}
    google.add_group(1, updatePolicy=recreating)
    group, [name] = google.group, google.names()
    approved = Preview(facts=(), payload={GROUPS: [{"account": "main", "name": "web", "rolls": True}]})
    group.lag = google.weather.seconds = 600

    def apply(image):
        google.release(image)
        assert (group.described()["status"]["isStable"], group.listed()[0]["currentAction"]) == (True, "NONE")
        assert group.described()["status"]["versionTarget"] == {"isReached": False}
        return Receipt("done", "Applied.")

    late = apply_and_follow(approved, job_in(google, stall_seconds=0.3), lambda: apply("image-2"))
    assert (late.outcome, "The refresh of `web` is unfinished" in late.text) == ("failed", True)
    assert late.sections[0].lines == (f"{name}  web-image-1  serving  to replace",)
    seen = []

    def advance(progress):
        """One stage for each look."""
        with google.weather.lock:
            seen.append(group.listed()[0]["currentAction"])
            if group.lag:
                group.lag = 0
            else:
                group.instances[0].born -= 600
            group.tick()

    receipt = apply_and_follow(approved, job_in(google, on_report=advance), lambda: apply("image-3"))
    assert seen[:3] == ["NONE", "RECREATING", "VERIFYING"]
    assert (receipt.outcome, google.images(), group.instances[0].serving) == ("done", ["image-3"], True)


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
