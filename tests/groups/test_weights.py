"""A group that counts in weights overshoots its size, and AWS then ends whichever instance fits the surplus."""

import pytest

from bot.model import Control
from tests.localjob import Crash
from tests.shipped import shipped_permissions


def weights(family, *each):
    overrides = [{"InstanceType": f"{family}.{n}xlarge", "WeightedCapacity": str(w)} for n, w in enumerate(each)]
    template = {"LaunchTemplateName": "web", "Version": "$Latest"}
    return {
        "MixedInstancesPolicy": {"LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides}}
    }


def switch_to(aws, *new):
    aws.scaling.update_auto_scaling_group(AutoScalingGroupName="web", **weights("m6i", *new))
    aws.group.activities.clear()


def reweigh(aws, size, old, new, image="image-2"):
    aws.stale_group(size, image, heeds=False, MaxSize=size, **weights("m5", old))
    switch_to(aws, *new)


def taken_by_aws(aws):
    """Those that it chose to end, but for a batch's own newcomers. Nothing would have moved their pods."""
    newcomers, taken = set(), []
    with aws.weather.lock:
        aws.group.steer()
        for activity in reversed(aws.group.activities):
            verb, *_, name = activity["Description"].split()
            if verb == "Launching":
                newcomers.add(name)
            elif "user request" in activity["Cause"]:
                newcomers.clear()
            elif name not in newcomers:
                taken.append(name)
    return taken


def protected(aws):
    return {item.name for item in aws.group.live if item.protected}


@pytest.mark.parametrize(
    ("size", "old", "new"),
    [(5, 4, [2]), (3, 2, [4]), (5, 2, [5]), (10, 1, [5, 3, 3]), (12, 2, [1, 4, 8]), (7, 1, [2, 3]), (60, 1, [16, 9])],
    ids=str,
)
def test_a_weighted_group_keeps_its_capacity_and_size_and_aws_chooses_no_instance(aws, job_in, size, old, new):
    reweigh(aws, size, old, new)
    before = aws.declared()
    assert job_in(aws, stall_seconds=10).run(aws.command, "main web").outcome == "done"
    assert (set(aws.images()), aws.lowest >= size, aws.declared()) == ({"image-2"}, True, before)
    assert (taken_by_aws(aws), protected(aws)) == ([], set())
    assert set(aws.door.calls) <= shipped_permissions()


@pytest.mark.parametrize(
    ("old", "new"), [(1, [5]), (5, [5, 3, 3]), (1, [4, 4, 5])], ids=["one heavier", "two that overshoot", "light old"]
)
def test_giving_back_weighted_newcomers_costs_no_old_instance(aws, job_in, old, new):
    reweigh(aws, 5, old, new, "image-bad")
    names, before = aws.names(), aws.declared()
    job = job_in(aws, on_report=lambda progress: aws.names() - names and setattr(job, "pressed", Control.STOP))
    assert job.run(aws.command, "main web").outcome == "stopped"
    assert (aws.names(), aws.lowest, aws.declared(), protected(aws)) == (names, 5, before, set())


def test_stop_while_old_instances_are_terminating_gives_back_all_that_the_batch_added(aws, job_in):
    reweigh(aws, 6, 2, [5])
    old, job = aws.names(), job_in(aws)

    def stop_once_chosen(key, value):
        if value and value.get("retiring"):
            job.pressed = Control.STOP

    job.on_remember = stop_once_chosen
    assert job.run(aws.command, "main web").outcome == "stopped"
    assert (len(old - aws.names()), aws.declared()["DesiredCapacity"], taken_by_aws(aws)) == (2, 6, [])


def test_a_worker_that_dies_after_every_step_still_ends_with_the_same_size_and_no_protection(aws, job_in):
    reweigh(aws, 10, 1, [5, 3, 3])
    before, job, steps = aws.declared(), job_in(aws, stall_seconds=10), []

    def die_once(*step):
        if step not in steps:
            steps.append(step)
            raise Crash

    job.preview(aws.command, "main web")
    job.on_remember = die_once
    receipt = job.execute_through_crashes()
    assert (receipt.outcome, set(aws.images()), aws.lowest, aws.declared()) == ("done", {"image-2"}, 10, before)
    assert (taken_by_aws(aws), protected(aws)) == ([], set())


def test_an_instance_that_its_owner_protected_stays_protected(aws, job_in):
    aws.add_group(1, heeds=False, MaxSize=20, **weights("m5", 1, 3, 3, 5))
    aws.release("image-2")
    [old] = aws.names()
    aws.resize(4)
    aws.group.settle()
    aws.group.activities.clear()
    theirs = aws.names() - {old}
    aws.scaling.set_instance_protection(AutoScalingGroupName="web", InstanceIds=[*theirs], ProtectedFromScaleIn=True)
    assert job_in(aws, stall_seconds=10).run(aws.command, "main web").outcome == "done"
    assert (protected(aws), old in aws.names(), taken_by_aws(aws)) == (theirs, False, [])


def test_replacing_in_place_is_refused_where_a_successor_could_push_out_a_lighter_instance(aws, job_in):
    reweigh(aws, 5, 1, [5])
    assert "`surge=0` is unsafe with these weights" in job_in(aws).preview(aws.command, "main web surge=0").blocked
