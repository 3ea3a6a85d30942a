"""Refreshes that go well, in both clouds."""

import pytest

from bot.sandbox.stack import wait_until
from tests.groups.clouds import SECRET
from tests.localjob import text_of
from tests.shipped import shipped_permissions


@pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])
def test_every_instance_is_replaced_with_no_dip_no_drift_and_only_the_shipped_rights(cloud, job_in, heeds):
    cloud.stale_group(heeds=heeds)
    cloud.weather.page = 2
    before, job = cloud.declared(), job_in(cloud)
    card = job.preview(cloud.command, "main web surge=2")
    assert card.facts[:3] == ("3 of 3 instances stale", "2 batches", "at least 3 of 3 serving")
    assert "image-1 -> " in text_of(card)
    assert ("I do this myself" in text_of(card)) is not heeds
    receipt = job.execute()
    assert (receipt.outcome, cloud.images(), cloud.lowest) == ("done", ["image-2"] * 3, 3)
    assert receipt.text.startswith("Replaced 3 instances. All 3 instances run")
    assert max(cloud.group.served) <= 5
    assert cloud.declared() == before
    assert set(cloud.door.calls) <= shipped_permissions()
    assert SECRET not in repr([card, receipt, job.said, job.reports, job.remembered])


def test_a_group_of_one_never_goes_down(cloud, job_in):
    cloud.stale_group(1)
    assert job_in(cloud).run(cloud.command, "main web").outcome == "done"
    assert (cloud.images(), cloud.lowest) == (["image-2"], 1)


def test_the_stand_in_s_own_defaults_do_take_a_group_of_one_down(cloud):
    cloud.stale_group(1)
    if cloud.account["provider"] == "aws":
        cloud.scaling.start_instance_refresh(AutoScalingGroupName="web")
    else:
        cloud.call("PATCH", cloud.path(), {"updatePolicy": {"type": "PROACTIVE"}})
    wait_until(lambda: cloud.images() == ["image-2"], "the replacement")
    assert cloud.lowest == 0


def test_a_current_group_has_nothing_to_approve_unless_all_is_given(cloud, job_in):
    cloud.add_group(2)
    old, before, job = cloud.names(), cloud.declared(), job_in(cloud)
    assert job.preview(cloud.command, "main web").nothing_to_do
    assert job.run(cloud.command, "main web all surge=100%").outcome == "done"
    assert "the template does not change" in job.card.point_of_no_return
    assert (cloud.names() & old, cloud.lowest, cloud.declared()) == (set(), 2, before)


def test_instances_that_are_current_already_are_left_alone(cloud, job_in):
    cloud.stale_group(1)
    old = cloud.names()
    cloud.resize(2)
    cloud.group.settle()
    current = cloud.names() - old
    assert job_in(cloud).run(cloud.command, "main web").text.startswith("Replaced 1 instance.")
    assert current < cloud.names()


def test_without_a_surge_the_card_says_what_dips_and_no_more_does(cloud, job_in):
    cloud.stale_group(2)
    job = job_in(cloud)
    card = job.preview(cloud.command, "main web surge=0")
    assert (card.sections[0].heading, card.facts[2]) == (
        "Capacity dips by one instance at a time",
        "at least 1 of 2 serving",
    )
    assert job.execute().outcome == "done"
    assert (cloud.images(), cloud.lowest, max(cloud.group.served)) == (["image-2"] * 2, 1, 2)


def test_keys_outlive_scaling_but_not_a_new_template(cloud, job_in):
    cloud.stale_group(2)
    digest = lambda: job_in(cloud).preview(cloud.command, "main web").digest  # noqa: E731
    approved = digest()
    cloud.resize(4)
    cloud.group.settle()
    assert digest() == approved
    cloud.release("image-3")
    assert digest() != approved
