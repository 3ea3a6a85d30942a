"""Where secondkey adds and terminates instances itself, nothing may cost capacity or leave the group larger."""

from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

from bot.model import Control
from bot.sandbox.stack import wait_until
from tests.localjob import Crash

TERMINATE = "autoscaling:TerminateInstanceInAutoScalingGroup"


def die_before_terminating(job, command, text):
    def die_once(key, value):
        if value and value.get("retiring"):
            job.on_remember = lambda key, value: None
            raise Crash

    job.on_remember = die_once
    with pytest.raises(Crash):
        job.run(command, text)


def test_a_scaling_policy_cannot_trade_an_old_instance_for_one_that_does_not_serve(aws, job_in):
    aws.stale_group(2, "image-bad", heeds=False)
    old, before = aws.names(), aws.declared()

    def scale_in(progress):
        if aws.names() > old:
            with suppress(ClientError):
                aws.scaling.set_desired_capacity(AutoScalingGroupName="web", DesiredCapacity=2)

    assert job_in(aws, on_report=scale_in, stall_seconds=1).run(aws.command, "main web").outcome == "failed"
    assert (aws.names(), aws.lowest, aws.declared()) == (old, 2, before)


def test_someone_who_keeps_shrinking_the_group_is_not_fed_more_bad_instances(google, job_in):
    google.stale_group(2, "image-bad", heeds=False)

    def shrink(progress):
        if len(live := google.group.live) > 2 and all(item.booted for item in live):
            google.resize(2)
            wait_until(lambda: len(google.names()) == 2, "the scale-in")

    assert job_in(google, on_report=shrink, stall_seconds=1).run(google.command, "main web").outcome == "failed"
    assert "image-1" in google.images()


def test_batches_that_replace_nothing_are_not_repeated_for_ever(google, job_in):
    google.stale_group(2, heeds=False)
    google.let_launch(0)

    def undo(progress):
        assert len(job.said) < 10
        if google.declared()["targetSize"] > 2:
            google.resize(2)

    job = job_in(google, on_report=undo)
    assert "3 batches have left as many instances to replace" in job.run(google.command, "main web").text


def test_a_group_shrunk_just_before_the_terminating_is_not_shrunk_again(aws, job_in):
    aws.stale_group(2, heeds=False)
    job = job_in(aws)
    die_before_terminating(job, aws.command, "main web")
    aws.group.suspended.add("Terminate")  # as if its scale-in were slow
    aws.resize(2)
    assert job.execute().outcome == "done"
    assert (aws.declared()["DesiredCapacity"], aws.lowest) == (2, 2)


def test_a_group_grown_just_before_the_terminating_keeps_that_size(cloud, job_in):
    cloud.stale_group(2, heeds=False)
    job = job_in(cloud)
    die_before_terminating(job, cloud.command, "main web surge=2")
    cloud.resize(5)
    assert job.execute().outcome == "done"
    assert cloud.images() == ["image-2"] * 5


@pytest.mark.parametrize("pressed", [Control.RUN, Control.STOP])
def test_an_old_instance_stays_if_its_successor_failed_while_the_worker_was_down(cloud, job_in, pressed):
    cloud.stale_group(1, heeds=False)
    old, before, job = cloud.names(), cloud.declared(), job_in(cloud, stall_seconds=1)
    job.on_hold = lambda reason: Control.STOP if "image-bad" in cloud.images() else Control.RUN
    die_before_terminating(job, cloud.command, "main web")
    cloud.group.live[-1].image, job.pressed = "image-bad", pressed
    assert job.execute().outcome != "done"
    assert (cloud.names(), cloud.lowest, cloud.declared()) == (old, 1, before)


def test_a_group_doubled_and_left_with_one_old_instance_gone_is_finished_without_another_surge(aws, job_in):
    aws.stale_group(3, heeds=False, MinSize=3, MaxSize=3)
    before = aws.declared()

    class Calls(list):
        def append(self, permission):
            super().append(permission)
            if permission == TERMINATE and self.count(TERMINATE) == 2:
                aws.door.refuse(TERMINATE, 403, times=1)

    def die(reason):
        raise Crash

    aws.door.calls, job = Calls(), job_in(aws, on_hold=die)
    with pytest.raises(Crash):
        job.run(aws.command, "main web surge=100%")
    assert aws.images() == ["image-1"] * 2 + ["image-2"] * 3
    five = aws.names()
    assert job.execute().outcome == "done"
    assert (aws.images(), aws.names() < five, aws.lowest, aws.declared()) == (["image-2"] * 3, True, 3, before)
