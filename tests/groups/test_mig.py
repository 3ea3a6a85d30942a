"""What only managed instance groups have."""

import pytest

from bot.model import Control, Problem
from tests.groups.clouds import SECRET
from tests.localjob import text_of

REGION = "regions/us-central1"
STATEFUL = {
    "statefulPolicy": {"preservedState": {"disks": {"data": {"autoDelete": "NEVER"}}}},
    "updatePolicy": {"replacementMethod": "RECREATE", "maxSurge": {"fixed": 0}},
}


@pytest.mark.parametrize(
    ("size", "limits"), [(3, {}), (12, {"maxSurge": {"percent": 10}, "maxUnavailable": {"percent": 20}})]
)
def test_a_regional_group_keeps_its_name_and_its_update_policy(google, job_in, size, limits):
    google.place = REGION
    google.stale_group(
        size, updatePolicy={"minimalAction": "RESTART", "mostDisruptiveAllowedAction": "RESTART"} | limits
    )
    before = google.declared()
    assert job_in(google).run(google.command, "main web").outcome == "done"
    assert (google.images(), google.lowest, google.declared()) == (["image-2"] * size, size, before)


def test_a_stateful_group_keeps_its_vms_names_and_loses_one_at_a_time(google, job_in):
    google.place = REGION
    google.stale_group(**STATEFUL)
    names, before, job = google.names(), google.declared(), job_in(google)
    assert job.run(google.command, "main web").outcome == "done"
    assert "because the group is stateful" in job.card.sections[0].text
    assert (google.images(), google.names(), google.lowest, google.declared()) == (["image-2"] * 3, names, 2, before)


def test_a_bad_image_takes_only_one_stateful_vm_and_roll_back_restores_it(google, job_in):
    google.stale_group(2, "image-bad", **STATEFUL)
    job = job_in(google, stall_seconds=1, on_hold=lambda why: Control.ROLL_BACK if not job.holds[1:] else Control.RUN)
    assert job.run(google.command, "main web").outcome == "rolled_back"
    assert "its health check says TIMEOUT" in job.holds[0]
    assert (google.images(), google.lowest) == (["image-1"] * 2, 1)


@pytest.mark.parametrize("heeds", [True, False], ids=["by the cloud", "in batches"])
def test_a_canary_gets_its_share_and_no_more(google, job_in, heeds):
    google.add_group(4, heeds=heeds)
    google.let_launch(2)
    canary = {"name": "canary", "instanceTemplate": google.template("image-2"), "targetSize": {"fixed": 1}}
    google.call("PATCH", google.path(), {"versions": [*google.group.settings["versions"], canary]})
    before, job = google.declared(), job_in(google, stall_seconds=10)
    assert job.run(google.command, "main web").outcome == "done"
    assert job.card.facts[0] == "1 of 4 instances stale"
    assert "3 VMs on `web-image-1` and 1 VM on `web-image-2`" in text_of(job.card)
    assert (google.images(), google.lowest, google.declared()) == (["image-1"] * 3 + ["image-2"], 4, before)


def test_a_group_that_is_stable_because_it_has_not_begun_is_not_finished(google, job_in):
    """The patch is done and nothing is under way, yet the one VM is still to be recreated."""
    google.stale_group(1)
    google.group.lag, old = 600, google.names()
    receipt = job_in(google, stall_seconds=0.5).run(google.command, "main web")
    assert (receipt.outcome, google.group.described()["status"]["isStable"]) == ("failed", True)
    assert "No instance has been replaced" in receipt.text
    assert f"{old.pop()}  web-image-1  serving  to replace" in text_of(receipt)
    google.group.lag = 0.5
    assert (job_in(google).run(google.command, "main web").outcome, google.images()) == ("done", ["image-2"])


@pytest.mark.parametrize("settings", [{}, {"heeds": False}, STATEFUL], ids=["by the cloud", "in batches", "in place"])
def test_the_standby_pool_is_refreshed_too_though_no_load_balancer_lists_it(google, job_in, settings):
    google.stale_group(1, targetStoppedSize=1, **settings)
    before, job = google.declared(), job_in(google, stall_seconds=10)
    assert job.run(google.command, "main web").outcome == "done"
    assert ("1 of them warm" in text_of(job.card), "not serving" in text_of(job.card)) == (True, False)
    assert ([item.image for item in google.group.live + google.group.standby], google.declared()) == (
        ["image-2"] * 2,
        before,
    )


def test_a_queued_vm_does_not_hide_its_group(google, job_in):
    google.stale_group(2)
    google.group.queued.append("web-queued")
    assert job_in(google).preview(google.command, "main web").facts[0] == "2 of 2 instances stale"


def test_putting_version_names_back_does_not_undo_someone_else_s_template(google, job_in):
    google.add_group(2)
    theirs = google.template("image-2")

    def change_template(job):
        [version] = google.group.settings["versions"]
        google.call("PATCH", google.path(), {"versions": [version | {"instanceTemplate": theirs}]})

    assert job_in(google, midway=change_template).run(google.command, "main web all").outcome == "failed"
    assert (google.group.settings["versions"][0]["instanceTemplate"], google.rolling) == (theirs, False)


def test_an_autoscaled_group_is_given_room_through_its_autoscaler(google, job_in):
    google.stale_group(2, heeds=False)
    policy = {"minNumReplicas": 1, "maxNumReplicas": 2, "mode": "ON"}
    scaler = {"name": "web", "target": google.group.settings["selfLink"], "autoscalingPolicy": policy}
    google.call("POST", f"{google.place}/autoscalers", scaler)
    assert job_in(google).run(google.command, "main web").outcome == "done"
    assert (google.images(), google.lowest, google.group.autoscaled) == (["image-2"] * 2, 2, policy)


def test_all_leaves_a_proactive_group_s_settings_untouched(google, job_in):
    google.add_group(2, updatePolicy={"type": "PROACTIVE"})
    old, before = google.names(), google.declared()
    assert job_in(google).run(google.command, "main web all").outcome == "done"
    assert (google.names() & old, google.lowest, google.declared()) == (set(), 2, before)


def test_a_deleted_template_is_compared_by_its_vms_and_cannot_be_gone_back_to(google, job_in):
    google.add_group(1)
    google.kind = "e2-medium"
    google.release("image-2")
    google.call("DELETE", "global/instanceTemplates/web-image-1")
    card = job_in(google).preview(google.command, "main web")
    assert card.sections[0].lines == (
        "~ machineType = e2-small -> e2-medium",
        "~ metadata.startup-script  (value not shown)",
    )
    assert "`web-image-1` has been deleted" in card.point_of_no_return
    assert (Control.ROLL_BACK in card.controls, SECRET in repr(card)) == (False, False)


def test_twins_are_told_apart_by_their_zones(google, job_in):
    google.stale_group()
    twin = {key: google.group.settings[key] for key in ("name", "baseInstanceName", "versions")}
    google.call("POST", "zones/us-central1-b/instanceGroupManagers", twin)
    with pytest.raises(Problem, match="`us-central1-a/web` or `us-central1-b/web`"):
        job_in(google).preview(google.command, "main web")
    assert job_in(google).preview(google.command, "main us-central1-a/web").facts[0] == "3 of 3 instances stale"


def test_a_gke_pool_s_own_is_sent_to_rotate_pool(google, job_in):
    google.add_group(name="gke-data-1-main-0a1b2c3d-grp")
    assert "Use `/rotate-pool`" in job_in(google).preview(google.command, "main gke-data-1-main-0a1b2c3d-grp").blocked


def test_a_vm_that_goes_between_two_pages_hides_no_other(google, job_in):
    google.stale_group(4)
    google.let_launch(0)
    google.weather.page, going = 2, google.group.instances[0]
    going.seconds = 600
    going.end()

    class Calls(list):
        def append(self, permission):
            super().append(permission)
            if self.count("compute.instanceGroupManagers.list") == 3:  # to find the group, then its second page
                with google.weather.lock:
                    going.seconds = 0
                    google.group.tick()

    google.door.calls = Calls()
    assert job_in(google).preview(google.command, "main web").facts[0] == "3 of 3 instances stale"
    assert going not in google.group.instances
