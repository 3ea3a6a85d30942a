"""What only Auto Scaling groups have."""

from collections import Counter

import pytest

from bot.config import Config
from bot.flows.follow_through import apply_and_follow, with_live_counts
from bot.model import Control, Preview, Problem, Receipt
from bot.terraform.reading.plan import Plan
from commands import stale
from tests.explain import plans
from tests.explain.test_findings import ASG, NEW_IMAGE, group
from tests.groups.clouds import SECRET
from tests.localjob import text_of
from tests.shipped import shipped_permissions

WEB = {"AutoScalingGroupName": "web"}


def alarm(aws, state):
    watch = aws.server.client("cloudwatch")
    if not watch.describe_alarms()["MetricAlarms"]:
        limits = {"Period": 60, "EvaluationPeriods": 1, "Threshold": 1, "ComparisonOperator": "GreaterThanThreshold"}
        watch.put_metric_alarm(AlarmName="errors", MetricName="5xx", Namespace="web", Statistic="Sum", **limits)
    watch.set_alarm_state(AlarmName="errors", StateValue=state, StateReason="set by hand")


def test_instances_left_behind_by_latest_are_reported_from_the_plan_until_they_are_replaced(aws, job_in):
    """A group on `$Latest` never changes, so nothing replaces instances on version 3 when version 4 appears."""
    aws.add_group(0)
    aws.release("image-2")
    aws.release("image-3")
    aws.resize(2)
    aws.group.settle()
    live = {"name": "web", "arn": aws.declared()["AutoScalingGroupARN"], "instance_refresh": [{"strategy": "Rolling"}]}
    rows = NEW_IMAGE, plans.row(ASG, "no-op", group("$Latest", **live))
    assert f"The instances running in `{ASG}` will keep the old launch template version" in plans.text(*rows)
    job = job_in(aws)
    job.config = Config.model_validate(aws.settings() | {"projects": {"web": {"repo": "infra"}}})
    card = with_live_counts(Preview(facts=()), Plan(plans.plan(*rows)), "web", job)
    receipt = apply_and_follow(card, job, lambda: aws.release("image-4") or Receipt("done", "Applied."))
    assert (receipt.text, aws.group.refreshes) == ("Applied. In `web`, 2 of 2 instances still run `web v3`.", [])
    assert job.preview(stale.COMMAND, "").sections[0].lines == ("web  2 of 2  web v3 -> web v4",)
    follow_default = {"LaunchTemplateName": "web", "Version": "$Default"}
    aws.scaling.update_auto_scaling_group(**WEB, LaunchTemplate=follow_default)
    assert job.preview(stale.COMMAND, "").sections[0].lines == ("web  2 of 2  web v3 -> web v1",)
    aws.scaling.update_auto_scaling_group(**WEB, LaunchTemplate=follow_default | {"Version": "$Latest"})
    assert "`web v3` → `web v1`" in text_of(job_in(aws).preview(aws.command, "main web version=default"))
    with pytest.raises(Problem, match="has no version `9`"):
        job_in(aws).preview(aws.command, "main web version=9")
    job = job_in(aws)
    assert "REPLACE 2 instances: `web v3` → `web v4`" in text_of(job.preview(aws.command, "main web surge=2"))
    assert "~ UserData  (value not shown)" in text_of(job.card)
    assert "All 2 instances run `web v4`" in job.execute().text
    assert (aws.group.refreshes[0].status, aws.images()) == ("Successful", ["image-4"] * 2)


def test_a_launch_configuration_is_refreshed_whole_and_has_no_way_back_once_deleted(aws, job_in):
    for number in (1, 2):
        settings = {"ImageId": f"image-{number}", "InstanceType": f"m{number}.large", "UserData": f"{SECRET}{number}"}
        aws.scaling.create_launch_configuration(LaunchConfigurationName=f"web-{number}", **settings)
    aws.add_group(1, LaunchConfigurationName="web-1")
    aws.scaling.update_auto_scaling_group(**WEB, LaunchConfigurationName="web-2", DesiredCapacity=2)
    aws.group.settle()
    card = job_in(aws).preview(aws.command, "main web")
    assert "REPLACE 1 instance already on `web-2`" in text_of(card)
    assert (Control.ROLL_BACK in card.controls, SECRET in repr(card)) == (True, False)
    with pytest.raises(Problem, match="has no versions"):
        job_in(aws).preview(aws.command, "main web version=2")
    aws.scaling.delete_launch_configuration(LaunchConfigurationName="web-1")
    job = job_in(aws)
    assert job.run(aws.command, "main web surge=2").outcome == "done"
    assert "m1.large -> m2.large" in text_of(job.card)
    assert ("has been deleted" in job.card.point_of_no_return, Control.ROLL_BACK in job.card.controls) == (True, False)
    assert (aws.images(), aws.lowest) == (["image-2"] * 2, 2)


def test_a_mixed_group_keeps_its_policy_and_sheds_a_type_that_it_no_longer_lists(aws, job_in):
    def policy(*kinds):
        template = {"LaunchTemplateName": "web", "Version": "1"}
        overrides = [{"InstanceType": kind} for kind in kinds]
        return {
            "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides},
            "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": 25},
        }

    aws.add_group(2, MixedInstancesPolicy=policy("m5.large", "m6i.large"))
    aws.scaling.update_auto_scaling_group(**WEB, MixedInstancesPolicy=policy("m6i.large", "m7i.large"))
    aws.release("image-2")
    card = job_in(aws).preview(aws.command, "main web")
    assert card.facts[0] == "1 of 2 instances stale"
    assert "- m5.large, no longer in the policy" in text_of(card)
    job = job_in(aws)
    assert job.run(aws.command, "main web version=2 surge=2").outcome == "done"
    assert job.card.sections[0].heading == "Terraform will see drift"
    saved = aws.declared()["MixedInstancesPolicy"]
    assert saved["LaunchTemplate"]["LaunchTemplateSpecification"]["Version"] == "2"
    assert saved["LaunchTemplate"]["Overrides"] == policy("m6i.large", "m7i.large")["LaunchTemplate"]["Overrides"]
    assert (saved["InstancesDistribution"], aws.images()) == (policy()["InstancesDistribution"], ["image-2"] * 2)


@pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])
def test_the_warm_pool_is_refreshed_too(aws, job_in, heeds):
    aws.add_group(1, heeds=heeds)
    aws.scaling.put_warm_pool(**WEB, MinSize=2)
    aws.group.settle()
    aws.release("image-2")
    job = job_in(aws)
    assert job.run(aws.command, "main web").outcome == "done"
    assert "2 of them warm" in text_of(job.card)
    assert ({item.image for item in aws.group.warm + aws.group.live}, aws.lowest) == ({"image-2"}, 1)


def test_a_new_image_behind_a_parameter_makes_instances_stale(aws, job_in):
    parameter = {"Name": "/web/image", "Type": "String", "Overwrite": True}
    aws.server.client("ssm").put_parameter(**parameter, Value="image-1")
    aws.add_group(1, image="resolve:ssm:/web/image")
    assert job_in(aws).preview(aws.command, "main web").nothing_to_do
    aws.server.client("ssm").put_parameter(**parameter, Value="image-2")
    aws.door.calls.clear()
    job = job_in(aws)
    assert (job.run(aws.command, "main web").outcome, aws.images()) == ("done", ["image-2"])
    assert "Systems Manager parameter" in job.card.point_of_no_return
    assert "ec2:DescribeInstances" in aws.door.calls
    assert set(aws.door.calls) <= shipped_permissions()


def test_overrides_that_name_no_type_are_each_judged_by_their_own_template(aws, job_in):
    aws.ec2.create_launch_template(LaunchTemplateName="arm", LaunchTemplateData=aws.data("image-arm"))
    needs = {"InstanceRequirements": {"VCpuCount": {"Min": 2}, "MemoryMiB": {"Min": 2048}}}
    web, arm = ({"LaunchTemplateSpecification": {"LaunchTemplateName": name}} for name in ("web", "arm"))
    aws.add_group(2, MixedInstancesPolicy={"LaunchTemplate": web | {"Overrides": [needs, needs | arm]}})
    assert aws.images() == ["image-1", "image-arm"]
    assert job_in(aws).preview(aws.command, "main web").nothing_to_do


@pytest.mark.parametrize("options", ["", "surge=0"], ids=["in batches", "in place"])
def test_nothing_goes_on_while_a_hook_holds_an_instance(aws, job_in, options):
    aws.stale_group(2, heeds=False)
    aws.add_hook("LAUNCHING")
    aws.add_hook("TERMINATING")
    looks, most = Counter(), []

    def answer_in_a_while(progress):
        most.append(len(aws.group.instances))
        for item in aws.held():
            looks[step := (item.name, "terminating" if item.left else "launching")] += 1
            if looks[step] == (5 if item.left else 2):
                action = {"LifecycleHookName": step[1], "LifecycleActionResult": "CONTINUE"}
                aws.scaling.complete_lifecycle_action(**WEB, InstanceId=item.name, **action)

    job = job_in(aws, on_report=answer_in_a_while)
    assert job.run(aws.command, f"main web {options}").outcome == "done"
    assert (aws.held(), len(looks), max(most), aws.lowest) == ([], 4, 3, 1 if options else 2)
    assert any("Pending:Wait" in str(progress) for progress in job.reports)


def test_a_target_group_that_cannot_tell_is_not_taken_to_say_healthy(aws, job_in):
    aws.stale_group(1, "image-bad", heeds=False)
    aws.server.scaling.checks_fail = True
    old = aws.names()
    assert job_in(aws, stall_seconds=1).run(aws.command, "main web").outcome == "failed"
    assert (aws.names(), aws.lowest) == (old, 1)


@pytest.mark.parametrize("options", ["", "surge=0"], ids=["in batches", "in place"])
def test_an_instance_protected_since_the_preview_is_not_terminated(aws, job_in, options):
    aws.stale_group(1, heeds=False)
    old, job = aws.names(), job_in(aws)
    job.preview(aws.command, f"main web {options}")
    aws.scaling.set_instance_protection(**WEB, InstanceIds=list(old), ProtectedFromScaleIn=True)
    assert "is now protected from scale-in" in job.execute().text
    assert aws.names() == old


def test_with_no_health_check_each_instance_warms_up_before_the_next_goes(aws, job_in):
    aws.stale_group(2, heeds=False, TargetGroupARNs=[], DefaultInstanceWarmup=1)
    old = list(aws.group.live)
    assert job_in(aws).run(aws.command, "main web surge=0").outcome == "done"
    assert max(item.left for item in old) >= min(item.born for item in aws.group.live) + 1


def test_resume_is_not_done_while_the_alarm_that_ended_the_baking_still_rings(aws, job_in):
    aws.stale_group(1)
    alarm(aws, "OK")
    job = job_in(
        aws,
        on_report=lambda progress: job.said and alarm(aws, "ALARM"),
        on_hold=lambda reason: Control.STOP if job.holds[1:] else Control.RUN,
    )
    receipt = job.run(aws.command, "main web alarms=errors bake=10m")
    assert (job.said, receipt.outcome) == (["The refresh is baking."], "failed")
    assert "The alarm `errors` went off" in receipt.text


def test_a_pause_while_baking_costs_neither_the_baking_nor_the_version(aws, job_in):
    aws.stale_group(1, version="1")

    def pause_once(progress):
        if aws.rolling and not job.holds:
            with aws.weather.lock:  # however slow the test, it is still baking
                aws.group.active.preferences["BakeTime"] = 600
            aws.let_launch()
            job.pressed = Control.PAUSE if job.said else Control.RUN

    aws.let_launch(0)
    job = job_in(aws, on_report=pause_once, on_hold=lambda reason: Control.RUN)
    assert job.run(aws.command, "main web version=2 bake=1s").outcome == "done"
    assert job.said == ["The refresh is baking.", "100% replaced. Waiting 1s."]
    assert (aws.group.refreshes[0].status, aws.declared()["LaunchTemplate"]["Version"]) == ("Cancelled", "2")


def test_refresh_the_rest_goes_on_to_the_version_that_was_asked_for(aws, job_in):
    aws.stale_group(2, version="1")
    job = job_in(aws, midway=lambda job: setattr(job, "pressed", Control.STOP))
    [offer] = job.run(aws.command, "main web version=2").offers
    assert "`web v1` → `web v2`" in text_of(job_in(aws).preview(aws.command, offer.text))


def test_all_that_would_stall_a_refresh_is_on_the_card_worst_first(aws, job_in):
    aws.stale_group(4, MaxSize=4, TargetGroupARNs=[], Tags=[{"Key": "kubernetes.io/cluster/old", "Value": "owned"}])
    first, second, *_ = sorted(aws.names())
    aws.scaling.set_instance_protection(**WEB, InstanceIds=[first], ProtectedFromScaleIn=True)
    aws.scaling.suspend_processes(**WEB, ScalingProcesses=["Launch", "AZRebalance"])
    aws.scaling.enter_standby(**WEB, InstanceIds=[second], ShouldDecrementDesiredCapacity=False)
    aws.add_hook("TERMINATING")
    card = job_in(aws).preview(aws.command, "main web")
    assert [section.heading for section in card.sections] == [
        "1 instance in Standby",
        "1 instance protected from scale-in",
        "Suspended processes: `Launch`",
        "These instances look like Kubernetes nodes",
        "No health check",
        "Lifecycle hooks hold each instance",
        "1 instance not serving",
        "No headroom",
        "REPLACE 4 instances: `web v1` → `web v2`",
    ]
    assert "protected from scale-in" in card.blocked


def test_a_full_group_has_its_maximum_put_back(aws, job_in):
    aws.stale_group(2, heeds=False, MinSize=2, MaxSize=2, TargetGroupARNs=[], LoadBalancerNames=["classic"])
    before = aws.declared()
    assert job_in(aws).run(aws.command, "main web").outcome == "done"
    assert (aws.declared(), aws.lowest) == (before, 2)
    assert "elasticloadbalancing:DescribeInstanceHealth" in aws.door.calls
    assert set(aws.door.calls) <= shipped_permissions()


@pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])
def test_checkpoints_and_baking_are_waited_out(aws, job_in, heeds):
    aws.stale_group(2, heeds=heeds)
    job = job_in(aws)
    assert job.run(aws.command, "main web surge=1 checkpoints=50 bake=1s").outcome == "done"
    assert "Wait 1s at 50%" in text_of(job.card)
    if heeds:
        [refresh] = aws.group.refreshes
        assert (refresh.passed, refresh.preferences["BakeTime"], refresh.status) == (50, 1, "Successful")
    else:
        assert job.said == ["50% replaced. Waiting 1s.", "100% replaced. Waiting 1s."]


def test_a_refresh_that_aws_rolled_back_is_a_failure(aws, job_in):
    aws.stale_group(2, version="1")
    alarm(aws, "ALARM")
    assert "1 alarm not OK" in job_in(aws).preview(aws.command, "main web version=2 alarms=errors").blocked
    alarm(aws, "OK")
    before, job = aws.declared(), job_in(aws, midway=lambda job: alarm(aws, "ALARM") or aws.let_launch())
    receipt = job.run(aws.command, "main web version=2 surge=1 alarms=errors bake=10m")
    assert "AWS does so by itself" in text_of(job.card)
    assert (receipt.outcome, aws.images(), aws.lowest, aws.declared()) == ("failed", ["image-1"] * 2, 2, before)
    assert "the cloud rolled it back: `The following alarms are in the ALARM state: errors.`" in receipt.text


@pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])
def test_after_an_apply_an_alarm_halts_and_roll_back_goes_past_the_saved_version(aws, job_in, heeds):
    aws.stale_group(2, heeds=heeds, version="1")
    aws.scaling.update_auto_scaling_group(**WEB, LaunchTemplate={"LaunchTemplateName": "web", "Version": "2"})
    alarm(aws, "OK")
    job = job_in(aws, midway=lambda job: alarm(aws, "ALARM"), on_hold=lambda reason: Control.ROLL_BACK)
    receipt = job.run(aws.command, "main web surge=1 alarms=errors bake=10m")
    assert "errors" in job.holds[0]
    assert (receipt.outcome, aws.images(), aws.lowest) == ("rolled_back", ["image-1"] * 2, 2)
    assert aws.declared()["LaunchTemplate"]["Version"] == "1"


def test_a_node_group_s_own_is_sent_to_rotate_pool(aws, job_in):
    aws.stale_group(
        Tags=[{"Key": "eks:nodegroup-name", "Value": "workers"}, {"Key": "eks:cluster-name", "Value": "p-1"}]
    )
    aws.clusters["prod"] = {"provider": "eks", "account": "main", "name": "p-1"}
    card = job_in(aws).preview(aws.command, "main web")
    assert "Use `/rotate-pool`" in card.blocked
    assert [(offer.command, offer.text) for offer in card.offers] == [("rotate-pool", "prod workers")]
