"""Refreshes that meet trouble. Each must end in a true report and a safe state."""

import pytest

from bot.model import Control
from bot.sandbox.stack import wait_until
from tests.localjob import Crash, text_of

either_way = pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])


def press(control):
    return lambda job: setattr(job, "pressed", control)


def crash(job):
    raise Crash


@either_way
def test_a_bad_image_takes_no_good_instance_and_is_a_failure(cloud, job_in, heeds):
    cloud.stale_group(2, "image-bad", heeds=heeds)
    old, before, job = cloud.names(), cloud.declared(), job_in(cloud, stall_seconds=1)
    receipt = job.run(cloud.command, "main web")
    assert "Nothing more is being replaced" in job.holds[0]
    assert receipt.outcome == "failed"
    assert "2 serving, of 2 wanted. New instances launch from" in receipt.text
    wait_until(lambda: cloud.names() == old, "the bad instance to go")
    assert (cloud.lowest, cloud.rolling, cloud.declared()) == (2, False, before)


def test_the_cloud_s_own_reason_for_a_failed_launch_reaches_the_thread(cloud, job_in):
    cloud.stale_group(1)
    cloud.weather.out_of_stock.add(cloud.kind)

    def restock(reason):
        cloud.weather.out_of_stock.clear()
        return Control.RUN

    job = job_in(cloud, on_hold=restock)
    assert job.run(cloud.command, "main web").outcome == "done"
    for heard in (job.said[0], job.holds[0]):
        assert "do not have sufficient t3.small capacity" in heard or "does not have enough resources" in heard
    assert (cloud.images(), cloud.lowest) == (["image-2"], 1)


@either_way
def test_roll_back_returns_to_what_the_instances_ran(cloud, job_in, heeds):
    cloud.stale_group(heeds=heeds)
    job = job_in(cloud, midway=press(Control.ROLL_BACK))
    receipt = job.run(cloud.command, "main web")
    assert (receipt.outcome, cloud.images(), cloud.lowest) == ("rolled_back", ["image-1"] * 3, 3)
    assert "Terraform would see that as drift" in text_of(job.card)
    assert "revert the change in Terraform" in receipt.text
    assert job_in(cloud).preview(cloud.command, "main web").nothing_to_do


def test_a_fault_while_going_back_leaves_nothing_rolling(google, job_in):
    google.stale_group()
    job = job_in(google, midway=press(Control.ROLL_BACK))
    watch = job.on_report

    def break_down(progress):
        if progress.phase.startswith("Going back") and google.rolling:
            raise RuntimeError
        watch(progress)

    job.on_report = break_down
    with pytest.raises(RuntimeError):
        job.run(google.command, "main web")
    assert not google.rolling


def test_stop_keeps_what_was_replaced_and_offers_the_rest(cloud, job_in):
    cloud.stale_group()
    before = cloud.declared()
    receipt = job_in(cloud, midway=press(Control.STOP)).run(cloud.command, "main web")
    assert (receipt.outcome, receipt.offers[0].text) == ("stopped", "main web")
    assert set(cloud.images()) == {"image-1", "image-2"}
    assert (cloud.lowest, cloud.rolling, cloud.declared()) == (3, False, before)


def test_nothing_rolls_while_paused(cloud, job_in):
    cloud.stale_group()
    rolling = []
    job = job_in(cloud, midway=press(Control.PAUSE), on_hold=lambda _: rolling.append(cloud.rolling) or Control.RUN)
    assert job.run(cloud.command, "main web").outcome == "done"
    assert (rolling, cloud.images(), cloud.lowest) == ([False], ["image-2"] * 3, 3)


def test_throttling_is_ridden_out(cloud, job_in):
    cloud.stale_group(2)
    job = job_in(cloud, midway=lambda job: cloud.door.refuse(cloud.describe, 429, times=2) or cloud.let_launch())
    assert (job.run(cloud.command, "main web").outcome, job.interfered, job.holds) == ("done", True, [])


def test_expired_credentials_pause_the_job_until_they_are_renewed(cloud, job_in):
    cloud.stale_group()
    job = job_in(
        cloud,
        midway=lambda job: cloud.door.refuse(cloud.describe, 401),
        on_hold=lambda reason: cloud.door.reset() or Control.RUN,
    )
    assert job.run(cloud.command, "main web").outcome == "done"
    assert "goes on, unwatched" in job.holds[0]
    assert "Renew the worker's credentials" in job.holds[0]


def test_a_refresh_that_cannot_be_halted_is_not_called_stopped(cloud, job_in):
    cloud.stale_group()

    def expire(job):
        job.pressed = Control.STOP
        for permission in (cloud.describe, "autoscaling:DescribeInstanceRefreshes"):
            cloud.door.refuse(permission, 401)

    receipt = job_in(cloud, midway=expire).run(cloud.command, "main web")
    assert receipt.outcome == "interrupted"
    assert "The cloud may still be replacing instances" in receipt.text


def test_someone_else_s_refresh_is_neither_joined_nor_cancelled(cloud, job_in):
    cloud.stale_group()
    job = job_in(cloud)
    job.preview(cloud.command, "main web")
    cloud.roll_by_hand()
    assert "a refresh is already running" in job_in(cloud).preview(cloud.command, "main web").blocked
    receipt = job.execute()
    assert (receipt.outcome, cloud.rolling) == ("failed", True)
    assert "Someone else started a refresh first" in receipt.text


def test_stop_spares_a_refresh_that_took_the_place_of_ours(cloud, job_in):
    cloud.stale_group()

    def take_over(job):
        if cloud.account["provider"] == "aws":
            cloud.scaling.cancel_instance_refresh(AutoScalingGroupName="web")
            wait_until(lambda: not cloud.rolling, "the cancellation")
        cloud.roll_by_hand()
        job.pressed = Control.STOP

    assert job_in(cloud, midway=take_over).run(cloud.command, "main web").outcome != "done"
    assert cloud.rolling
    assert cloud.door.calls.count("autoscaling:CancelInstanceRefresh") <= 1, "only the other person's"


@pytest.mark.parametrize(("heeds", "size"), [(True, 6), (False, 2), (False, 6)])
def test_someone_else_s_new_size_stands(cloud, job_in, heeds, size):
    cloud.stale_group(heeds=heeds)

    def resize_during_a_surge(progress):
        if not cloud.group.launches_left:
            # Someone who overrides the minimum any sooner causes a dip of their own.
            wait_until(lambda: all(item.serving for item in cloud.group.live), "the newcomer to serve")
            cloud.resize(size)
            cloud.let_launch()

    cloud.let_launch(1)
    job = job_in(cloud, on_report=resize_during_a_surge)
    assert job.run(cloud.command, "main web surge=2").outcome == "done"
    assert cloud.images() == ["image-2"] * size
    assert cloud.lowest == min(3, size)


def test_a_template_that_nobody_approved_ends_the_refresh(cloud, job_in):
    cloud.stale_group()
    receipt = job_in(cloud, midway=lambda job: cloud.release("image-3")).run(cloud.command, "main web")
    assert (receipt.outcome, cloud.rolling, cloud.lowest) == ("failed", False, 3)
    assert "The group's template changed from" in receipt.text


@either_way
def test_a_crash_at_every_durable_step_replaces_each_instance_once(cloud, job_in, heeds):
    cloud.stale_group(2, heeds=heeds)
    before, job, seen, crashed = cloud.declared(), job_in(cloud), set(), set()
    remember = job.remember

    def remember_or_die(key, value):
        """Dies once before storing each fact, which is just after the cloud has acted, and once after."""
        seen.update(cloud.names())
        for moment in ("before", "after"):
            if moment == "after":
                remember(key, value)
            if (
                step := (key, repr(value).count("True"), "'id': None" in repr(value), not value, moment)
            ) not in crashed:
                crashed.add(step)
                raise Crash

    job.remember = remember_or_die
    job.preview(cloud.command, "main web")
    receipt = job.execute_through_crashes()
    assert len(crashed) >= 8
    assert (receipt.outcome, cloud.images(), cloud.lowest, len(seen)) == ("done", ["image-2"] * 2, 2, 4)
    assert cloud.declared() == before
    assert cloud.door.calls.count("autoscaling:StartInstanceRefresh") <= 1


def test_a_restart_is_not_taken_for_resume(aws, job_in):
    aws.stale_group(1, "image-bad")
    job = job_in(aws, on_hold=crash)
    with pytest.raises(Crash):
        job.run(aws.command, "main web")
    job.on_hold = lambda reason: Control.ROLL_BACK
    receipt = job.execute()
    assert job.holds[0] == job.holds[1]
    assert (receipt.outcome, len(aws.group.refreshes), aws.images()) == ("rolled_back", 1, ["image-1"])
    assert "ELB system health check failure" in receipt.text
