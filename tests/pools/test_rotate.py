"""Rotations on the real control plane, judged by an independent watch."""

import pytest

from bot.model import Control, Problem
from bot.sandbox.kube.kubelet import running
from bot.sandbox.kube.manifests import bare_pod, deployment, node
from bot.sandbox.kube.servers import wait_until
from bot.sandbox.kube.witness import serving
from commands.rotate_pool import COMMAND
from tests.explain import plans
from tests.localjob import Crash, text_of
from tests.pools.clouds import SHOP, TARGET_GROUP
from tests.pools.hooks import crash, once, press
from tests.shipped import shipped_permissions

pytestmark = pytest.mark.xdist_group("pools")


def test_a_rotation_loses_no_replica_and_needs_only_the_shipped_rights(cloud, job_in):
    cloud.with_shop()
    shielded = []

    def note_shields():
        marked = [
            n for n in cloud.cluster.all("Node") if "scale-down-disabled" in str(n["metadata"].get("annotations"))
        ]
        shielded.extend(each["metadata"]["name"] for each in marked)

    job = job_in(cloud, on_report=once("Moving pods", note_shields))
    with cloud.cluster.witness() as witness:
        receipt = job.run(COMMAND, f"prod workers type={cloud.other}")
    assert receipt.text == f"Moved {SHOP} pods off `workers`. It is deleted, and `workers-v2` has taken its place."
    assert "shop/checkout  1 of 1" in text_of(receipt)
    assert (witness.dipped, list(cloud.pools), cloud.leftovers()) == ({}, ["workers-v2"], [])
    assert cloud.pools["workers-v2"].machines.kind == cloud.other
    assert set(cloud.nodes("workers-v2")) <= set(shielded)
    assert cloud.create in cloud.door.calls
    assert set(cloud.door.calls) <= shipped_permissions()


def test_creating_the_new_group_first_is_not_called_safe():
    before, after = {"instance_types": ["m5.large"]}, {"instance_types": ["m6i.large"]}
    change = plans.row("aws_eks_node_group.it", ["create", "delete"], before, after, replace_paths=[["instance_types"]])
    assert "Creating the new pool first does not make that safe" in " ".join(plans.text(change).split())


def test_pods_wait_for_ready_nodes_then_move_gradually_and_the_delete_comes_last(eks, job_in):
    """The cloud calls the new group active while only one of its nodes is Ready."""
    eks.with_shop()
    eks.fleet.ready_limit = 1
    original = {pod["metadata"]["uid"] for pod in eks.pods("workers")}
    polls, meanwhile = [], {}

    def watch(progress):
        polls.extend([progress] if (progress.done, progress.total) == (1, 3) else [])
        if len(polls) == 5 and not meanwhile:
            meanwhile["status"] = eks.pools["workers-v2"].described()["status"]
            meanwhile["pods"] = {pod["metadata"]["uid"] for pod in eks.pods("workers")}
            meanwhile["cordons"] = [each for each in eks.leftovers() if "cordon" in each]
            eks.fleet.ready_limit = None
        if progress.phase.startswith("Checking that `workers` can go"):
            serve = sum(map(serving, eks.pods("workers-v2")))
            meanwhile["at the last check"] = (eks.pods("workers"), serve, eks.delete in eks.door.calls)

    with eks.cluster.witness() as witness:
        receipt = job_in(eks, on_report=watch).run(COMMAND, "prod workers")
    assert meanwhile == {"status": "ACTIVE", "pods": original, "cordons": [], "at the last check": ([], SHOP, False)}
    assert all(witness.highest[app] <= desired + 1 for app, desired in witness.desired.items())  # one at a time
    assert (receipt.outcome, witness.dipped, list(eks.pools)) == ("done", {}, ["workers-v2"])


def test_a_rotation_that_failed_half_way_resumes_without_a_second_surge(eks, job_in):
    """One of three old nodes is emptied and retired. The next move fails, and the process is restarted."""
    eks.add_pool("workers")
    eks.cluster.run(deployment("heavy", 3, cpu="1500m"))  # one fills a node
    eks.cluster.kubelet.startup = lambda: 3600 if any(map(serving, eks.pods("workers-v2"))) else 0.05

    def restart(reason):
        if not (empty := [name for name in eks.nodes("workers") if not eks.cluster.pods_on([name])]):
            return Control.RUN  # the first move was only slow
        eks.cluster.kubelet.startup = 0.05
        machines = eks.pools["workers"].machines
        machines.nodes.sort(key=empty.__contains__)
        machines.resize(2)
        wait_until(lambda: machines.phase == "running", "the empty node to go")
        raise Crash

    job = job_in(eks, on_hold=restart, stall_seconds=2)
    with eks.cluster.witness() as witness:
        with pytest.raises(Crash):
            job.run(COMMAND, "prod workers pace=1")
        assert (len(eks.nodes("workers")), len(eks.pods("workers"))) == (2, 2)
        job.config = eks.config()
        assert job.execute().outcome == "done"
    assert (list(eks.pools), len(eks.nodes("workers-v2")), eks.limits("workers-v2")) == (["workers-v2"], 3, (1, 6))
    assert (eks.door.calls.count(eks.create), "eks:UpdateNodegroupConfig" in eks.door.calls) == (1, False)
    assert (witness.dipped, eks.leftovers()) == ({}, [])


def test_stop_deletes_nothing_and_the_same_command_carries_on(gke, job_in):
    gke.with_shop()
    with gke.cluster.witness() as witness:
        stopped = press(job_in(gke), Control.STOP, "Moving pods", done=2).run(COMMAND, "prod workers pace=1")
        assert (stopped.outcome, list(gke.pools), gke.leftovers()) == ("stopped", ["workers", "workers-v2"], [])
        assert stopped.offers[0].text == "prod workers-v2 to=workers"
        with pytest.raises(Problem, match="An earlier rotation left `workers-v2`, which has other settings"):
            job_in(gke).preview(COMMAND, "prod workers disk=200")
        again = job_in(gke)
        assert "REUSE `workers-v2`" in text_of(again.preview(COMMAND, "prod workers"))
        assert again.execute().outcome == "done"
    assert (list(gke.pools), witness.dipped) == (["workers-v2"], {})


@pytest.mark.parametrize(("phase", "done"), [("Waiting for the nodes", 0), ("Moving pods", 3), ("Checking that", 0)])
def test_roll_back_works_until_the_delete(gke, job_in, phase, done):
    gke.with_shop()
    with gke.cluster.witness() as witness:
        receipt = press(job_in(gke), Control.ROLL_BACK, phase, done).run(COMMAND, "prod workers")
    assert receipt.outcome == "rolled_back"
    assert (list(gke.pools), gke.leftovers(), witness.dipped) == (["workers"], [], {})


def test_a_roll_back_survives_a_crash_and_a_resume(eks, job_in):
    eks.with_shop()
    job = job_in(eks, soak_seconds=30)
    hooks = [press(job, Control.ROLL_BACK, "Soaking").on_report, once("Moving pods to `workers`", crash)]
    job.on_report = lambda progress: [hook(progress) for hook in hooks]
    with pytest.raises(Crash):
        job.run(COMMAND, "prod workers")
    job.pressed = Control.RUN
    assert job.execute().outcome == "rolled_back"
    assert (list(eks.pools), len(eks.pods("workers")), eks.leftovers()) == (["workers"], SHOP, [])


def test_roll_back_is_too_late_once_the_old_pool_is_going(eks, job_in):
    eks.add_pool("workers")
    eks.fleet.seconds = 1
    job = press(job_in(eks), Control.ROLL_BACK, "Deleting")
    assert job.run(COMMAND, "prod workers").outcome == "done"
    assert list(eks.pools) == ["workers-v2"]
    assert Control.ROLL_BACK not in job.reports[-1].controls


def test_a_pod_that_fails_during_the_soak_keeps_the_old_pool(eks, job_in):
    eks.add_pool("workers")
    eks.cluster.run(deployment("fragile", 1))
    fail = once("Soaking", lambda: eks.cluster.kubelet.report(eks.pods("workers-v2")[0], running(ready=False)))
    job = job_in(eks, on_report=fail, soak_seconds=1, stall_seconds=4)
    receipt = job.run(COMMAND, "prod workers")
    assert "`shop/fragile` has 0 of 1 Ready" in job.holds[0]
    assert (receipt.outcome, list(eks.pools)) == ("stopped", ["workers", "workers-v2"])


def test_pause_holds_the_delete(eks, job_in):
    eks.add_pool("workers")
    during = []
    job = job_in(eks, on_hold=lambda reason: during.append(eks.pools["workers"].machines.phase) or Control.RUN)
    assert press(job, Control.PAUSE, "Checking that").run(COMMAND, "prod workers").outcome == "done"
    assert during == ["running"]


def test_a_pause_at_the_last_moment_is_followed_by_a_fresh_reading(eks, job_in):
    eks.add_pool("workers")
    eks.cluster.run(deployment("web", 1))
    answers = iter([Control.RUN, Control.STOP])

    def on_hold(reason):
        if (answer := next(answers)) is Control.RUN:
            eks.cluster.run(bare_pod("debug", nodeName=eks.nodes("workers")[0]))
        return answer

    job = press(job_in(eks, on_hold=on_hold), Control.PAUSE, "Checking that", done=1)
    assert job.run(COMMAND, "prod workers").outcome == "stopped"
    assert "`shop/debug` is a bare pod" in job.holds[-1] and "workers" in eks.pools


def test_a_pool_that_cannot_be_created_pauses_and_rolls_back(cloud, job_in):
    cloud.with_shop()
    cloud.fleet.out_of_stock.add(cloud.other)
    job = job_in(cloud, on_hold=lambda reason: Control.ROLL_BACK)
    assert job.run(COMMAND, f"prod workers type={cloud.other}").outcome == "rolled_back"
    assert f"not enough {cloud.other} capacity" in job.holds[0]
    assert (list(cloud.pools), cloud.leftovers()) == (["workers"], [])


def test_a_pod_that_arrives_while_the_cloud_is_busy_moves_before_the_delete(gke, job_in):
    gke.add_pool("workers")
    gke.door.refuse(gke.create, 429, times=2)

    def late_arrival():
        gke.cluster.add_nodes(node("late", {gke.label: "workers"}))
        keen = {
            "weight": 100,
            "preference": {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["late"]}]},
        }
        gke.cluster.run(
            deployment(
                "late", 1, affinity={"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [keen]}}
            )
        )
        assert gke.cluster.pods_on(["late"])
        gke.door.refuse(gke.delete, 429, times=0)

    busy = once("Checking that", lambda: gke.door.refuse(gke.delete, 429))
    arrive = once("Checking that", late_arrival)
    job = job_in(gke, on_report=lambda progress: arrive(progress) if progress.in_flight else busy(progress))
    assert job.run(COMMAND, "prod workers").outcome == "done"
    assert (len(gke.pods("workers-v2")), job.holds) == (1, [])


def test_a_denied_delete_pauses_and_says_what_to_grant(eks, job_in):
    eks.add_pool("workers")
    eks.door.refuse(eks.delete, 403)
    job = job_in(eks)
    receipt = job.run(COMMAND, "prod workers")
    assert "config/aws-policy.json" in job.holds[0]
    assert (receipt.outcome, list(eks.pools), eks.leftovers()) == ("stopped", ["workers", "workers-v2"], [])


def test_a_delete_that_the_cloud_gave_up_on_is_not_waited_for(gke, job_in):
    gke.add_pool("workers", size=1)
    gke.managed.deletes_fail = "The instance group is in use by a backend service"
    answers = iter([Control.RUN, Control.STOP])
    job = job_in(gke, on_hold=lambda reason: next(answers))
    receipt = job.run(COMMAND, "prod workers")
    assert "in use by a backend service" in job.holds[0] and "Delete it by hand" in job.holds[1]
    assert (receipt.outcome, list(gke.pools), gke.leftovers()) == ("stopped", ["workers", "workers-v2"], [])


def test_the_old_pool_stays_if_someone_is_deleting_the_new_one(eks, job_in):
    eks.add_pool("workers", size=1)
    eks.cluster.run(deployment("web", 1))

    def delete_the_new_pool():
        eks.fleet.seconds = 3600  # its pods are Ready all the while
        eks.sdk.delete_nodegroup(clusterName="prod-1", nodegroupName="workers-v2")

    hooks = [once("Checking that", delete_the_new_pool, done=1), once("Deleting", crash)]
    job = job_in(eks, on_report=lambda progress: [hook(progress) for hook in hooks])
    assert job.run(COMMAND, "prod workers").outcome == "stopped"
    assert "Someone has deleted `workers-v2`" in job.holds[0]
    assert (eks.pools["workers"].machines.phase, eks.leftovers()) == ("running", [])


@pytest.mark.parametrize(("text", "new"), [("prod workers", "workers-v2"), ("prod workers to=spare", "spare")])
def test_no_pod_moves_until_the_old_pools_load_balancer_has_the_new_one_too(eks, job_in, text, new):
    eks.add_pool("workers", size=1)
    eks.cluster.run(deployment("web", 1))
    eks.add_pool("spare", size=1)
    eks.scaling_group("workers", TargetGroupARNs=[TARGET_GROUP])
    meanwhile = []

    def attach(reason):
        meanwhile.append(len(eks.pods("workers")))
        eks.scaling_group(new, TargetGroupARNs=[TARGET_GROUP])
        return Control.RUN

    job = job_in(eks, on_hold=attach)
    assert job.run(COMMAND, text).outcome == "done"
    news = f"Traffic from `targetgroup/shop/1` goes to `workers`, and not to `{new}`."
    assert news in text_of(job.card) and news in job.holds[0]
    assert meanwhile == [1]


def test_a_strangers_pool_of_the_same_name_is_neither_used_nor_deleted(eks, job_in):
    eks.add_pool("workers")
    job = job_in(eks, on_hold=lambda reason: Control.ROLL_BACK)
    job.preview(COMMAND, "prod workers")
    eks.add_pool("workers-v2")
    assert job.execute().outcome == "rolled_back"
    assert "Someone else has created" in job.holds[0]
    assert list(eks.pools) == ["workers", "workers-v2"]


def test_to_uses_an_existing_pool_and_roll_back_never_empties_it(gke, job_in):
    gke.with_shop()
    gke.add_pool("spare")
    gke.cluster.run(deployment("resident", 1, nodeSelector={gke.label: "spare"}))
    receipt = press(job_in(gke), Control.ROLL_BACK, "Checking that").run(COMMAND, "prod workers to=spare")
    assert (receipt.outcome, len(gke.pods("spare")), gke.leftovers()) == ("rolled_back", SHOP + 1, [])
    assert job_in(gke).run(COMMAND, "prod workers to=spare").outcome == "done"
    assert list(gke.pools) == ["spare"]


@pytest.mark.parametrize(("marks", "text"), [({}, "prod workers keep"), ({"crossplane-name": "pool"}, "prod workers")])
def test_a_pool_that_is_kept_or_someone_elses_is_drained_and_not_deleted(eks, job_in, marks, text):
    eks.with_shop(marks=marks)
    job = job_in(eks)
    receipt = job.run(COMMAND, text)
    assert ("bears the mark of Crossplane" in text_of(job.card)) == bool(marks)
    assert (receipt.outcome, list(eks.pools), eks.pods("workers")) == ("done", ["workers", "workers-v2"], [])
    assert all("cordon" in leftover for leftover in eks.leftovers()) and eks.leftovers()
    assert "crossplane-name" not in eks.pools["workers-v2"].settings["tags"]
